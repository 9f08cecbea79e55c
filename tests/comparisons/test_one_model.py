"""Charts, boxes, tables, verdicts, history and exports say the same of one experiment."""

import html
import json
import random
from itertools import product
from statistics import geometric_mean

import pytest

from tests.comparisons.figures import add_csv, exported, figure, points
from tests.support.logs import rates, sysbench_log
from tests.support.results import Results, night

pytestmark = pytest.mark.any_database


def ask(api, route, **query):
    reply = api.get(f"experiments/study/{route}/", **query)
    assert reply.status_code == 200, reply.content
    return reply.json()


def main_cells(api, **query):
    return [cell for cell in ask(api, "verdict", **query)["cells"] if cell["main"]]


def results_of(api, **query):
    return {box["variant"]: box["result"] for box in ask(api, "boxes", **query)["boxes"]}


def drawn_runs(drawn):
    traces = (trace for panel in drawn["panels"] for trace in panel["traces"])
    return {run_id for trace in traces for point in trace["points"] for run_id in point["run_ids"]}


def test_the_chart_shows_the_commit_that_is_judged(api):
    results = Results(noise=0)
    results.add("base", started_at=night(0))
    for number, level in enumerate((1500, 1500, 800)):
        results.add("new", level, labels={"commit": f"c{number}"}, started_at=night(number))
    assert main_cells(api)[0]["ratio"] == pytest.approx(0.8)
    assert points(figure(api, chart="bars"))["all runs"] == pytest.approx({"base": 1000, "new": 800})
    assert results_of(api) == pytest.approx({"base": 1000, "new": 800})
    assert [box["n"] for box in ask(api, "boxes", commits="all")["boxes"]] == [3, 9]


def test_comparing_two_commits_draws_those_two(api):
    Results().nightly([1000] * 10 + [800] * 10)
    sides = {"baseline": "main", "contender": "main", "baseline_commit": "c009", "contender_commit": "c010"}
    (cell,) = main_cells(api, **sides)
    drawn = figure(api, chart="bars", **sides)
    assert drawn_runs(drawn) == {*cell["baseline_run_ids"], *cell["contender_run_ids"]}
    assert points(drawn)["all runs"] == {"main at c009": cell["baseline"], "main at c010": cell["contender"]}


def test_a_cell_has_one_ratio(api):
    add_csv(api, "variant,threads,tps", *(("new", 8, tps) for tps in (1040, 1030, 700)), ("main", 8, 1000))
    (cell,) = main_cells(api)
    assert cell["ratio"] == pytest.approx(0.9085, abs=1e-4)
    drawn = figure(api, chart="bars", show="ratio")
    assert points(drawn)["all runs"] == pytest.approx({"main": 1, "new": cell["ratio"]})


def test_a_third_variant_and_a_filter_move_no_other_value(api):
    fading = [rate * (1 - second / 1500) for second, rate in enumerate(rates(1000, 300))]
    api.add_run(sysbench_log(fading), variant="main")
    api.add_run(sysbench_log(rates(900, 300, seed=1)), variant="new")
    before, (cell,) = results_of(api), main_cells(api)
    api.add_run(sysbench_log(rates(950, 300, warmup_s=120, seed=2)), variant="cold")
    assert results_of(api).items() >= before.items()
    assert results_of(api, filter="variant=main") == {"main": before["main"]}
    assert main_cells(api, contender="new")[0]["ratio"] == cell["ratio"]
    assert {run["variant"]: run["steady_throughput"] for run in api.get("runs/").json()["results"]} == (
        pytest.approx(results_of(api))
    )


def test_a_sweep_in_other_cells_changes_no_ratio_here(api):
    results = Results(noise=0)
    for variant, level, only in (("base", 1000, "1G"), ("new", 800, "2G")):
        results.add(variant, level, workload="x", labels={"bp": only})
    alone = main_cells(api)[0]["ratio"]
    for variant, size in product(("base", "new"), ("1G", "2G")):
        results.add(variant, 1000, workload="y", labels={"bp": size})
    assert main_cells(api)[0]["ratio"] == main_cells(api, workload="x")[0]["ratio"] == alone
    assert "The sides differ in bp." in ask(api, "verdict")["sentence"]
    assert ask(api, "boxes")["boxes"][1]["from_best"] == pytest.approx(alone - 1)


def test_a_variant_that_is_paired_with_undrawn_runs_says_so(api):
    results = Results(noise=0)
    for day, (name, level) in enumerate({"new": 1000, "third": 2000}.items()):
        job = {"batch": f"j{day}", "labels": {"commit": f"c{day}"}, "started_at": night(day)}
        results.add("base", level, **job)
        results.add(name, 1.1 * level, **job)
    warning = "The ratios of new use runs of base that are not drawn here."
    assert warning in figure(api, chart="table")["warnings"]


def test_a_filter_that_leads_to_an_earlier_commit_says_so(api):
    results = Results()
    for workload in "xy":
        results.add("base", workload=workload)
        results.add("new", workload=workload, labels={"commit": "c1"}, started_at=night(1))
    results.add("new", workload="x", labels={"commit": "c2"}, started_at=night(2))
    note = "No run of the contender's later commit, c2, passes the filters."
    assert note in ask(api, "verdict", workload="y")["notes"]
    assert note not in ask(api, "verdict", workload="x")["notes"]


def test_a_variant_whose_last_commit_leapt_is_the_same_as_baseline_and_as_contender(api):
    results = Results(noise=0)
    results.add("base", started_at=night(0))
    for number, level in enumerate((1500, 1500, 800)):
        results.add("new", level, labels={"commit": f"c{number}"}, started_at=night(number))
    assert main_cells(api, baseline="new", contender="base")[0]["ratio"] == pytest.approx(1 / 0.8)


@pytest.mark.parametrize(("label", "cells"), [("io", 5), ("version", 1)])
def test_a_setting_tried_at_one_value_a_day_is_swept_and_a_version_is_history(api, label, cells):
    results = Results()
    for day in range(5):
        results.add("base", labels={label: str(day)}, started_at=night(day))
    assert len(ask(api, "boxes", commits="all")["boxes"]) == cells


def test_a_baseline_that_did_no_work_is_named_as_the_reason_for_no_ranking(api):
    add_csv(api, "variant,threads,tps", ("base", 8, 0), ("a", 8, 100), ("b", 8, 200))
    assert "throughput of base is zero" in ask(api, "conclusion")["sentence"]


def test_a_lead_that_the_cut_makes_is_not_called(api):
    for seed in range(3):
        falling = rates(1200, 150, seed=seed) + rates(800, 150, seed=seed + 3)
        api.add_run(sysbench_log(falling), variant="main", label=f"round={seed}")
        api.add_run(sysbench_log(rates(900, 300, seed=seed + 6)), variant="new", label=f"round={seed}")
    for run in api.get("runs/").json()["results"]:
        api.patch(f"runs/{run['id']}/", {"steady_start_s": 150 if run["variant"] == "new" else 0})
    reply = ask(api, "verdict")
    cell = reply["cells"][0]
    assert (cell["verdict"], reply["overall"]["verdict"]) == ("inconclusive", "inconclusive")
    assert cell["ci_low"] < 0.91 < 1.1 < cell["ci_high"]
    assert "depends on where the warm-up is cut" in reply["sentence"]


@pytest.mark.parametrize(("cold_s", "is_noted"), [(180, True), (30, False)])
def test_a_verdict_says_when_one_side_is_slow_for_much_of_the_run(api, cold_s, is_noted):
    api.add_run(sysbench_log(rates(1000, 300)), variant="main")
    cold = rates(300, cold_s, seed=1) + rates(1000, 300 - cold_s, seed=2)
    api.add_run(sysbench_log(cold), variant="new")
    note = "new takes 180 s to warm up, and main needs none. The result leaves that time out."
    assert [one for one in ask(api, "verdict")["notes"] if "to warm up" in one] == [note] * is_noted


def test_a_cut_that_the_user_moved_is_not_called_a_slow_start(api):
    for variant in ("main", "new"):
        api.add_run(sysbench_log(rates(1000, 300, seed=len(variant))), variant=variant)
    api.patch(f"runs/{api.get('runs/').json()['results'][0]['id']}/", {"steady_start_s": 120})
    assert not any("to warm up" in note for note in ask(api, "verdict")["notes"])


@pytest.mark.parametrize(("label", "setups"), [("round", [""]), ("nodes", ["nodes=1", "nodes=2", "nodes=3"])])
def test_a_label_is_a_repeat_everywhere_or_an_axis_everywhere(api, label, setups):
    results = Results()
    for value in "123":
        for variant in ("main", "new"):
            results.add(variant, repeats=1, labels={label: value})
    assert [cell["setup"] for cell in main_cells(api)] == setups
    assert [box["setup"] for box in ask(api, "boxes")["boxes"] if box["variant"] == "new"] == setups
    marks = [point for trace in figure(api, over="runs")["panels"][0]["traces"] for point in trace["points"]]
    assert len(marks) == 2 * len(setups)
    assert [box["n"] for box in ask(api, "boxes", pool=label)["boxes"]] == [3, 3]


@pytest.mark.parametrize(
    ("measure", "field", "factor"),
    [
        ("stall_time", "stalled_share", 100),
        ("cv", "cv", 100),
        ("worst_1pct", "p1", 1),
        ("worst_5pct", "p5", 1),
    ],
)
def test_steadiness_is_plotted_against_a_label(api, measure, field, factor):
    expected = {}
    for instances, stall_s in {"8": 12, "32": 3}.items():
        log = sysbench_log(rates(1000, 200, stalls=[(100, 100 + stall_s)], seed=stall_s))
        run = api.add_run(log, variant="main", label=f"instances={instances}")
        expected[instances] = factor * run["stability"][field]
    (drawn,) = points(figure(api, chart="lines", measure=measure, x="instances")).values()
    assert drawn == pytest.approx(expected)


def any_study(chance):
    """Uneven repeats, missing cells, outliers, and by chance batches, commits and a swept label."""
    results = Results(noise=0.1, seed=chance.random())
    variants = ["main", *chance.sample(["a", "b", "c"], chance.randint(1, 3))]
    tiers = chance.choice([[{}], [{"tier": "2G"}, {"tier": "32G"}]])
    has_commits, has_batches = chance.random() < 0.5, chance.random() < 0.5
    for day in range(chance.choice([1, 3, 6])):
        for variant in variants:
            for tier in tiers:
                loads = [1, *chance.sample([8, 64], chance.randint(1, 2))]
                commit = {"commit": f"{variant}-{day}"} if has_commits else {}
                results.add(
                    variant,
                    [chance.choice([700, 1000, 1040]) for _ in loads],
                    loads,
                    chance.randint(1, 3),
                    labels=tier | commit,
                    batch=f"b{day}" if has_batches else None,
                    started_at=night(day),
                )
    return variants, has_commits and day > 0


@pytest.mark.parametrize("seed", range(16))
def test_every_view_agrees_with_the_verdict(api, seed):
    chance = random.Random(seed)
    variants, has_history = any_study(chance)
    sides = {"baseline": "main", "contender": chance.choice(variants[1:])}
    reply, name = ask(api, "verdict", **sides), sides["contender"]
    cells = [cell for cell in reply["cells"] if cell["main"]]
    assert cells

    def marks(**view):
        drawn = figure(api, x="concurrency", series="variant", **sides, **view)
        traces = (trace for panel in drawn["panels"] for trace in panel["traces"])
        return {frozenset(point["run_ids"]): point["y"] for trace in traces for point in trace["points"]}

    view = {"facet": "tier"} if cells[0]["setup"] else {}
    values, ratios = marks(chart="lines", **view), marks(chart="table", show="ratio", **view)
    boxes = {frozenset(box["run_ids"]): box["result"] for box in ask(api, "boxes", **sides)["boxes"]}
    for cell in cells:
        for side in ("baseline", "contender"):
            runs = frozenset(cell[f"{side}_run_ids"])
            assert values[runs] == boxes[runs] == pytest.approx(cell[side])
        assert ratios[frozenset(cell["contender_run_ids"])] == pytest.approx(cell["ratio"])
        assert cell["ci_low"] < cell["ratio"] < cell["ci_high"]

    overall = geometric_mean(cell["ratio"] for cell in cells)
    ranked = {one["variant"]: one["ratio"] for one in ask(api, "conclusion", baseline="main")["ranking"]}
    assert reply["overall"]["ratio"] == ranked[name] == pytest.approx(overall)

    sheet = json.loads(exported(api, "verdict.json", **sides))["rows"]
    assert [row["ratio"] for row in sheet] == [cell["ratio"] for cell in reply["cells"]]
    assert reply["sentence"] in html.unescape(api.page("/experiments/study/", **sides).text)

    if has_history:
        history = ask(api, "history", line=name, measure="throughput")
        steps = (point for series in history["series"] for point in series["points"])
        known = {frozenset(point["run_ids"]): point["value"] for point in steps}
        for cell in cells:
            assert known[frozenset(cell["contender_run_ids"])] == pytest.approx(cell["contender"])
