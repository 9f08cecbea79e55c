import numpy as np
import pytest

from apps.comparisons.figures.curves import IntervalCurve, band, ratio, thinned
from tests.comparisons.figures import figure
from tests.support.logs import iibench_log, rates, sysbench_log

pytestmark = pytest.mark.any_database


def curve(values, step=1.0):
    return IntervalCurve(0.0, step * np.arange(1.0, len(values) + 1), np.array(values, float))


def lines(drawn, panel=0):
    return {trace["series"]: trace for trace in drawn["panels"][panel]["traces"]}


def test_a_band_spans_its_repeats_whatever_their_intervals_and_lengths():
    joined = band([curve([10, 0, 10, 10]), curve([20, 30, 40], step=2), curve([15, np.nan])])
    assert joined.ends.tolist() == [1, 2, 3, 4, 6]
    assert joined.values.tolist() == [15, 10, 20, 20, 40]
    assert (joined.low.tolist(), joined.high.tolist()) == ([10, 0, 10, 10, 40], [20, 20, 30, 30, 40])


@pytest.mark.parametrize("at", [0, 12_345, 49_999])
def test_one_second_of_one_repeat_survives_thinning(at):
    repeats = np.random.default_rng(0).normal(1000, 10, (3, 50_000))
    repeats[1, at] = 0
    columns = thinned(band(list(map(curve, repeats))), 500)
    assert (len(columns["x"]) <= 500, columns["low"].min(), columns["high"].max()) == (True, 0, repeats.max())


def test_a_ratio_is_of_work_done_and_absent_where_the_baseline_stands_still():
    found = ratio([curve([10, 30, 5, 5, 8, 8, 1])], [curve([10, 0, 16], step=2)], is_rate=True)
    np.testing.assert_equal([found.ends, found.values], [[2, 4, 6], [2, np.nan, 0.5]])


def test_only_true_repeats_share_a_band(api):
    for seed, (variant, label) in enumerate(
        [("a", "nodes=2"), ("a", "nodes=2"), ("a", "nodes=4"), ("b", "nodes=2")]
    ):
        api.add_run(sysbench_log(rates(100, seed=seed)), variant=variant, label=[label, f"repeat={seed}"])
    drawn = lines(figure(api, chart="time"))
    assert {name: len(line["run_ids"]) for name, line in drawn.items()} == {
        "a, nodes 2": 2,
        "a, nodes 4": 1,
        "b, nodes 2": 1,
    }
    assert drawn["a, nodes 2"]["columns"]["low"] == list(map(min, rates(100, seed=0), rates(100, seed=1)))
    assert len(lines(figure(api, chart="time", repeats="each"))) == 4


def test_runs_of_other_experiments_are_overlaid_in_another_colour(api):
    ids = [
        api.add_run(sysbench_log(rates(level)), variant="main", experiment=slug)["id"]
        for slug, level in {"study": 100, "earlier": 50}.items()
    ]
    drawn = figure(api, chart="time", runs=f"{ids[0]},{ids[1]},0", show="ratio", base="line=main, earlier")
    assert {key["name"]: key["colour"] for key in drawn["legend"]} == {"main, study": 0, "main, earlier": 1}
    assert lines(drawn, 1)["main, study"]["columns"]["y"] == pytest.approx([2] * 60, rel=1e-3)
    assert drawn["remarks"] == ["Left out: run 0 (not found)."]


def test_against_rows_a_stall_counts_in_the_ratio(api):
    api.add_run(iibench_log([1000] * 40), variant="a")
    api.add_run(iibench_log([1000] * 10 + [0] * 3 + [1000] * 30), variant="b")
    drawn = figure(api, chart="time")
    assert drawn["panels"][0]["x"]["title"] == "rows inserted"
    assert lines(drawn)["b"]["spans"] == [{"kind": "stall", "start": 10_000, "end": 10_000}]
    assert sorted(lines(drawn, 1)["b"]["columns"]["y"]) == [0.25] + [1] * 39


def test_a_zoom_gives_every_interval_in_it_and_may_be_past_the_end(api):
    per_second = rates(100, 600)
    api.add_run(sysbench_log(per_second), variant="a")
    api.add_run(sysbench_log(rates(100, 60)), variant="b")
    drawn = lines(figure(api, chart="time", points=50, start=100.5, end=110, show="ratio"))
    assert (drawn["a"]["columns"]["y"], drawn["b"]["columns"]["y"]) == (per_second[100:110], [])
