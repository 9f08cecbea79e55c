import pytest

from tests.support.logs import iibench_log, rates, sysbench_log


def table_order(api, **query):
    return [run.variant for run, _ in api.page("/experiments/study/", **query).context["table"]["rows"]]


def test_the_run_table_sorts_naturally_with_absent_values_last(api):
    for variant, level in {"8.0.10": 300, "8.0.9": 200}.items():
        api.add_run(sysbench_log(rates(level)), variant=variant)
    api.add_runs({"t.csv": "variant,threads,tps\n8.0.2,8,250\n"})
    assert table_order(api) == ["8.0.2", "8.0.9", "8.0.10"]
    assert table_order(api, sort="-throughput") == ["8.0.10", "8.0.2", "8.0.9"]
    assert table_order(api, sort="steady") == ["8.0.9", "8.0.10", "8.0.2"]
    assert table_order(api, sort="-steady") == ["8.0.10", "8.0.9", "8.0.2"]


def test_unlike_units_get_charts_of_their_own(api):
    api.add_runs({"a.txt": sysbench_log(rates(100)), "b.txt": iibench_log(rates(9000))})
    assert {panel["unit"] for panel in api.page("/experiments/study/").context["panels"]} == {"tps", "rows/s"}


def test_a_large_experiment_first_overlays_its_highest_shared_concurrency(api):
    cells = [(variant, threads) for variant in "ab" for threads in (1, 2, 4, 8, 16)] + [("a", 32)]
    runs = api.add_runs({f"{v}_{n}.txt": sysbench_log(rates(100, seed=v), n) for v, n in cells})
    chosen = api.page("/experiments/study/").context["overlay"]["default"]
    assert chosen == [run["id"] for run in runs if run["concurrency"] == 16]


def test_the_overlay_leaves_a_dismissed_stall_unshaded(api):
    run = api.add_run(sysbench_log(rates(100, stalls=[(20, 23), (40, 43)])))
    api.post(f"runs/{run['id']}/reviews/", {"kind": "stall", "start_s": 20, "end_s": 23, "dismissed": True})
    (line,) = api.get("overlay/", runs=run["id"]).json()["runs"]
    assert line["stalls"] == [{"start_s": 40, "end_s": 43}]


@pytest.mark.parametrize(
    ("runs", "status"), [("1;2", 400), (",".join(map(str, range(51))), 400), ("999", 404)]
)
def test_a_bad_choice_of_runs_is_refused(api, runs, status):
    assert api.get("overlay/", runs=runs).status_code == status


def test_a_page_with_nothing_to_draw_says_what_to_do(api):
    api.post("experiments/", {"slug": "study"})
    assert "upload page" in api.page("/experiments/study/").text
    api.add_runs({"t.csv": "variant,threads,tps\na,8,250\n"})
    assert "choose “one value a run”" in api.page("/experiments/study/", over="intervals").text
    assert "there is none" in api.page("/experiments/study/", label="a=b").text
