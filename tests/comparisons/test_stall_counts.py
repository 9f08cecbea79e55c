"""One bad second is told from many stalls, and a dismissed stall counts nowhere."""

import json

import pytest

from tests.comparisons.figures import exported
from tests.formats.logs.reading import fixture
from tests.support.logs import rates, sysbench_log

pytestmark = pytest.mark.any_database

MANY = [(start, start + 2) for start in range(10, 110, 10)]


def column(api, table, name):
    return {row["variant"]: row[name] for row in json.loads(exported(api, f"{table}.json"))["rows"]}


def log(*stalls, **options):
    return sysbench_log(rates(1000, 120, stalls, **options))


def test_one_bad_second_is_told_from_many_stalls(api):
    api.add_runs({"calm_8.txt": log(), "once_8.txt": log((50, 51)), "often_8.txt": log(*MANY)})
    grades = {"calm": "none", "once": "minor", "often": "serious"}
    assert column(api, "runs", "stall_severity") == grades
    assert column(api, "steadiness", "stalls") == {"calm": 0, "once": 1, "often": 10}
    for variant, grade in grades.items():
        assert [run["variant"] for run in api.get("runs/", severity=grade).json()["results"]] == [variant]
    assert api.get("runs/", severity="bad").status_code == 400

    experiment = api.get("experiments/study/").json()
    assert (experiment["stalled_run_count"], experiment["minor_stall_run_count"]) == (2, 1)
    listing, page = api.page("/").text, api.page("/experiments/study/").text
    assert (">1 stalled<" in listing, ">1 with minor stalls<" in listing) == (True, True)
    assert "1 of 3 runs stalled: 1 of “often”. 1 more had only minor stalls." in page
    assert (">1 s stall<" in page, ">10 stalls, 17%<" in page) == (True, True)


def test_a_dismissed_stall_counts_in_no_figure_or_sentence(api):
    run = api.add_run(log((40, 60)), variant="a")
    stall = {"kind": "stall", "start_s": 40, "end_s": 60}
    run = api.post(f"runs/{run['id']}/reviews/", {**stall, "dismissed": True}).json()
    stability = run["stability"]
    assert (stability["stalls"], stability["stalled_share"], stability["severity"]) == (0, 0, "none")
    assert (run["steady_throughput"], stability["p1"]) == pytest.approx((1000, 980), rel=0.01)
    assert stability["cv"] < 0.02
    assert run["summary"].endswith("tps, leaving out 1 dismissed stall.")

    assert column(api, "steadiness", "mean") == {"a": pytest.approx(run["steady_throughput"])}
    assert column(api, "steadiness", "CV") == {"a": pytest.approx(stability["cv"])}
    for measure in ("throughput", "latency_p95_ms"):
        (box,) = api.get("experiments/study/boxes/", over="intervals", measure=measure).json()["boxes"]
        assert box["n"] == 100
    assert api.get("overlay/", runs=run["id"]).json()["runs"][0]["stalls"] == []
    assert api.get("experiments/study/").json()["stalled_run_count"] == 0
    assert "apart from what was dismissed" in api.page("/experiments/study/").text


def test_a_cut_that_is_moved_after_the_warm_up_was_dismissed_holds(api):
    run = api.add_run(log(warmup_s=20), variant="a")
    address = f"runs/{run['id']}/"
    for start_s in (run["steady"]["start_s"], 30):
        warmup = {name: run["findings"][0][name] for name in ("kind", "start_s", "end_s")}
        assert api.post(f"{address}reviews/", {**warmup, "dismissed": True}).json()["steady"]["start_s"] == 0
        run = api.patch(address, {"steady_start_s": start_s}).json()
        assert (run["steady"]["start_s"], run["findings"][0]["dismissed"]) == (start_s, False)


def test_a_run_that_fell_for_good_gets_no_all_clear(api):
    api.add_run(sysbench_log(rates(1000) + rates(120)), variant="a")
    page = api.page("/experiments/study/").text
    assert ("fell by over half for good" in page, ">fell 88%<" in page) == (True, True)
    assert "No stall shows" not in page


def test_a_short_excerpt_of_a_finished_run_is_compared_by_its_summary(api):
    lines = log((50, 55)).splitlines(keepends=True)
    kept = [line for line in lines if not line.startswith("[") or 45 < int(line[2:].split("s")[0]) <= 60]
    run = api.add_run("".join(kept), variant="a")
    assert run["steady_throughput"] < 700
    assert column(api, "steadiness", "mean") == {"a": pytest.approx(run["throughput"])}


def test_a_run_that_is_too_uneven_to_judge_gets_no_all_clear(api):
    assert "too unevenly" in api.add_run(fixture("benchbase/console.txt"), variant="a")["summary"]
    page = api.page("/experiments/study/").text
    assert ("No stall shows" in page, "it is too uneven to rule one out" in page) == (False, True)
