import itertools
import random

import pytest

from apps.comparisons.dimensions import ordered, positions
from apps.comparisons.figures.view import CHARTS, SHOWS
from tests.comparisons.figures import add_csv, figure, points, rows
from tests.support import studies
from tests.support.logs import REAL_PGBENCH, iibench_log, rates, sysbench_log
from tests.support.programs import ROOT

pytestmark = pytest.mark.any_database

FIXTURES = ROOT / "tests/fixtures"
VIEWS = 60


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (studies.published("pgbench-ebs.csv"), ("boxes", "concurrency", "variant", "none")),
        (studies.published("flush-method.csv"), ("bars", "innodb_flush_method", "storage", "none")),
        (studies.published("zfs-compression.csv"), ("bars", "workload", "variant", "none")),
        (studies.simulated_page_sizes(), ("lines", "working_set", "variant", "none")),
        (studies.simulated_queries(), ("bars", "measure", "nodes", "none")),
        (studies.simulated_versions(), ("lines", "concurrency", "variant", "workload")),
    ],
    ids=["ebs", "flush", "zfs", "pages", "queries", "versions"],
)
def test_the_default_view_shows_what_varies(api, files, expected):
    api.add_runs(files)
    drawn = figure(api)
    assert (drawn["chart"], *(drawn["view"][role][0] for role in ("x", "series", "facet"))) == expected


def test_values_are_in_the_order_of_their_numbers_sizes_and_versions():
    for key, expected in {
        "ratio": ["0.25", "0.5", "2", "10"],
        "pool": ["512M", "1G", "16G", "not stated"],
        "variant": ["8.0.9", "8.0.10-rc1", "8.0.10", "8.4", "17beta2", "17", "17.1"],
        "version": ["8.9", "8.10"],
    }.items():
        assert ordered(key, reversed(expected)) == expected
    assert positions("variant", ["1 node", "4 nodes"]) == {"1 node": 1, "4 nodes": 4}
    assert positions("variant", ["5.7", "8.0"]) is None


def test_a_figure_has_the_values_of_the_boxes_route(api):
    for variant, warmup_s in {"cold": 20, "warm": 0}.items():
        api.add_run(sysbench_log(rates(1000, 120, warmup_s=warmup_s, stalls=[(5, 8)])), variant=variant)
    for over in ("runs", "intervals"):
        boxes = api.get("experiments/study/boxes/", over=over).json()["boxes"]
        (trace,) = figure(api, chart="boxes", over=over)["panels"][0]["traces"]
        for point, box in zip(trace["points"], boxes, strict=True):
            drawn = box | {"outliers": sorted(set(box["outliers"]))}
            assert point["box"] == {name: drawn[name] for name in point["box"]}
    whole = [run["throughput"] for run in api.get("runs/").json()["results"]]
    assert list(points(figure(api, measure="whole_run_throughput"))["all runs"].values()) == whole


@pytest.mark.parametrize("chart", ["lines", "bars", "boxes", "table", "time"])
def test_unlike_units_never_share_an_axis(api, chart):
    api.add_runs({"a.txt": sysbench_log(rates(100)), "b.txt": iibench_log(rates(9000))})
    drawn = figure(api, chart=chart, facet="none", series="tool", runs=",".join(map(str, run_ids(api))))
    assert sorted(panel["y"]["title"] for panel in drawn["panels"]) == [
        "throughput (rows/s)",
        "throughput (tps)",
    ]
    assert len({panel["y"]["shared"] for panel in drawn["panels"]}) == 2
    assert "different units (rows/s and tps)" in " ".join(drawn["warnings"])


def run_ids(api):
    return [run["id"] for run in api.get("runs/").json()["results"]]


def test_unlike_setups_are_split_and_warned_of_unless_they_are_the_axis(api):
    for size, level in {10: 100, 1000: 50}.items():
        log = sysbench_log(rates(level), command=f"sysbench oltp_x --table-size={size} run")
        api.add_run(log, variant="a", label=f"repeat={size}")
    split = figure(api)
    assert list(points(split)) == ["table-size=10", "table-size=1000"]
    assert split["warnings"] == [
        "These runs differ in table-size (10 and 1000), so they may not be comparable."
    ]
    swept = figure(api, x="option.table-size")
    assert (list(points(swept)["a"]), swept["warnings"]) == (["10", "1000"], [])


@pytest.mark.parametrize(
    ("other", "warning"),
    [
        ((REAL_PGBENCH / "blocking_8.txt").read_text(), "different tools (pgbench and sysbench)"),
        (sysbench_log(rates(90)).replace("95", "99"), "different latency percentiles (p95 and p99)"),
        (sysbench_log(rates(90), finished=False), "1 run of “b” is incomplete"),
        (
            sysbench_log(rates(90), header="Target transaction rate: 200/sec\n"),
            "1 run of “b” missed the rate target",
        ),
    ],
    ids=["tool", "percentile", "incomplete", "rate"],
)
def test_runs_that_are_not_comparable_are_warned_of(api, other, warning):
    api.add_run(sysbench_log(rates(100)), variant="a")
    assert figure(api)["warnings"] == []
    api.add_runs({"b.txt": other}, variant="b")
    assert warning in " ".join(figure(api)["warnings"])
    assert warning in " ".join(api.get("experiments/study/differences/").json()["warnings"])


def test_pooling_unlike_mixes_is_warned_of(api):
    add_csv(api, "variant,threads,tps", "a,1,10", "a,64,500", "b,1,10")
    drawn = figure(api, x="variant", facet="none")
    assert "Those runs differ in concurrency." in drawn["caption"]
    assert "pool different values of concurrency" in drawn["warnings"][0]


def test_a_geometric_mean_covers_only_what_every_side_has(api):
    add_csv(
        api,
        "variant,threads,tps",
        "a,1,10",
        "a,2,10",
        "a,4,10",
        "a,16,0",
        "b,1,20",
        "b,2,80",
        "b,8,5",
        "b,16,5",
    )
    drawn = figure(api, chart="table", show="ratio")
    assert points(drawn)["b"] == {"1": 2, "2": 8, "geometric mean": pytest.approx(4)}
    assert "“b, concurrency 8”" in drawn["warnings"][0]
    assert points(figure(api, chart="table", show="ratio", baseline="b"))["a"]["2"] == 1 / 8


def test_a_speed_up_knows_which_way_is_better(api):
    add_csv(api, "variant,nodes,time_s,tps", "a,2,60,100", "a,4,40,150", "a,8,30,200", layout="runs")
    for measure in ("time_s", "throughput"):
        assert points(figure(api, measure=measure, show="speedup"))["a"] == {"2": 1, "4": 1.5, "8": 2}
        assert points(figure(api, measure=measure, show="efficiency"))["a"] == {"2": 1, "4": 0.75, "8": 0.5}
    assert points(figure(api, measure="time_s", show="ratio"))["a"]["8"] == 0.5


@pytest.mark.parametrize(
    ("values", "cliff"),
    [
        ([100, 99, 98, 40, 35, 30], [4, 8]),
        ([100, 30, 29, 28, 28, 27], [1, 2]),
        ([100, 99, 98, 0, 0, 0], [4, 8]),
        ([640, 320, 160, 80, 40, 20], None),  # a steady slope
        ([100, 99, 40, 98, 97, 96], None),  # a hole
        ([100, 100, 200, 100, 99, 98], None),  # a spike
        ([100, 70, 105, 72, 100, 65], None),  # noise
    ],
)
def test_a_cliff_is_a_lasting_step_that_stands_out(api, values, cliff):
    add_csv(api, "variant,gb,tps", *(("a", 2**at, value) for at, value in enumerate(values)))
    (trace,) = figure(api)["panels"][0]["traces"]
    assert [[span["start"], span["end"]] for span in trace["spans"]] == ([cliff] if cliff else [])


def test_a_target_is_met_only_where_it_was_measured(api):
    lines = {"a": [90, 40, 80, 10], "b": [9, 8, 7, 6], "c": [70, 60, 50, 50]}
    add_csv(api, "variant,gb,tps,p99_ms", *((v, 2**at, y, y) for v in lines for at, y in enumerate(lines[v])))
    assert rows(figure(api, target=50), "target") == [
        ["a", "4", 80, "misses it at 2"],
        ["b", None, None, "never meets it"],
        ["c", "8", 50, "no larger one was measured"],
    ]
    assert [row[1] for row in rows(figure(api, target=9, measure="latency_p99_ms"), "target")] == [
        None,
        "8",
        None,
    ]


def test_histograms_of_repeats_add_up(api):
    for seed, counts in enumerate([{1.007: 90, 10.091: 10}, {1.007: 800, 101.132: 100}]):
        api.add_run(studies.with_histogram(sysbench_log(rates(100, seed=seed)), counts), variant="a")
    drawn = figure(api, chart="distribution")
    assert rows(drawn, "percentiles") == [["a", 1000, 1.007, 10.091, 101.132, 101.132, 101.132, 101.132]]
    assert [row[-1] for row in rows(drawn, "numbers")] == [0.89, 0.01, 0.1]


def test_pgbench_logs_and_iibench_buckets_have_distributions(api):
    logs = {file.name: file.read_text() for file in (FIXTURES / "pgbench/15-transaction-log").iterdir()}
    api.add_runs(logs, variant="pg")
    latencies_us = sorted(
        int(line.split()[2]) for name in logs if "log" in name for line in logs[name].splitlines()
    )
    _, events, p50, *_, slowest = rows(figure(api, chart="distribution"), "percentiles")[0]
    assert events == len(latencies_us)
    assert [p50, slowest] == pytest.approx(
        [latencies_us[events // 2 - 1] / 1000, latencies_us[-1] / 1000], rel=0.012
    )

    api.add_run((FIXTURES / "iibench/py-12-columns.txt").read_text(), variant="ii")
    shares = points(figure(api, chart="distribution", filter="variant=ii"))["ii"]
    assert {label: round(30 * share) for label, share in shares.items() if share} == {
        "≤ 4": 20,
        "≤ 16": 7,
        "≤ 64": 2,
        "≤ 1,000": 1,
    }


def test_an_excluded_run_is_in_no_view_and_says_why(api):
    logs = {"a": rates(100), "b": rates(200), "b2": rates(20, stalls=[(20, 30)])}
    *_, odd = (api.add_run(sysbench_log(log), variant=name[0]) for name, log in logs.items())
    api.patch(f"runs/{odd['id']}/", {"excluded": "a backup ran"})
    for chart in set(CHARTS) - {"distribution"}:
        drawn = figure(api, chart=chart, runs=",".join(map(str, run_ids(api))))
        traces = [trace for panel in drawn["panels"] for trace in panel["traces"]]
        used = {id_ for trace in traces for part in (trace, *trace["points"]) for id_ in part["run_ids"]}
        assert used == set(run_ids(api)) - {odd["id"]}
        assert drawn["remarks"] == [f"Left out: run {odd['id']} (excluded: a backup ran)."]
    assert "No stall shows in the 2 runs" in api.page("/experiments/study/").text
    assert api.get("experiments/study/").json()["stalled_run_count"] == 0
    assert api.get("audit/", action="run.excluded").json()["results"][0]["details"] == {
        "reason": "a backup ran"
    }


@pytest.mark.parametrize(
    ("view", "reason"),
    [
        ({"filter": "variant=c"}, "No run passes the filter"),
        ({"measure": "speed"}, "No run has the measure “speed”. They have throughput"),
        ({"x": "nodes"}, "None of these runs has “nodes”"),
        ({"chart": "time"}, "No run has interval reports"),
        ({"chart": "tradeoff"}, "both a throughput and a latency"),
        ({"chart": "distribution"}, "--histogram"),
        ({"measure": "each:statement"}, "-r"),
        ({"show": "efficiency"}, "an x of positive numbers"),
        ({"show": "ratio", "base": "variant=c"}, "No run has c"),
        ({"show": "ratio", "filter": "variant=b"}, "only one result"),
        ({"show": "ratio"}, "The baseline is zero"),
    ],
)
def test_a_view_with_nothing_to_draw_says_why(api, view, reason):
    add_csv(api, "variant,threads,tps", "a,8,0", "b,8,5")
    drawn = figure(api, **view)
    assert (reason in drawn["empty"], drawn["panels"]) == (True, [])


def test_any_view_of_untidy_runs_is_drawn_or_explained(api):
    cells = itertools.product("ab", ("r", "w"), (1, 4, ""), (0, "1G", "x"))
    add_csv(
        api,
        "variant,workload,threads,pool,tps,p99_ms,time_s",
        *((*cell, at % 5, at % 3, at % 4) for at, cell in enumerate(cells) if at % 7),
    )
    add_csv(api, "nodes,Q1,Q2", "1,4,0", "2,2,1", "4,1,1", label="measure=m")
    api.add_runs({"a.txt": sysbench_log(rates(100)), "b.txt": iibench_log(rates(900, stalls=[(9, 12)]))})
    api.add_runs(
        {
            name: (FIXTURES / name).read_text()
            for name in ("pgbench/18-scripts.txt", "sysbench/1.0-histogram.txt")
        }
    )
    keys = [
        "",
        "",
        "none",
        "variant",
        "workload",
        "concurrency",
        "pool",
        "nodes",
        "measure",
        "label.measure",
        "tool",
        "run",
    ]
    options = {
        "chart": ["", *CHARTS],
        "show": ["", *SHOWS],
        "measure": [
            [],
            ["each:s"],
            ["each:latency"],
            ["each:statement"],
            ["throughput", "time_s"],
            ["latency_p95_ms"],
        ],
        "filter": [[], [], ["tool=table"], ["variant=t"], ["variant=a", "pool=0"]],
        "base": [[], [], ["variant=b"], ["concurrency=4", "variant=a"], ["measure=Q2"]],
        "over": ["", "", "intervals"],
        "target": ["", 2],
        "limit_ms": ["", 1],
        **dict.fromkeys(("x_scale", "y_scale"), ("", "log")),
        **dict.fromkeys(("x", "series"), keys),
        "facet": [[], [], *([key] for key in keys if key)],
    }
    chance = random.Random(0)
    figures = [figure(api, **{name: chance.choice(options[name]) for name in options}) for _ in range(VIEWS)]
    assert all(bool(drawn["panels"]) != bool(drawn["empty"]) for drawn in figures)
    assert sum(bool(drawn["panels"]) for drawn in figures) > VIEWS / 10
