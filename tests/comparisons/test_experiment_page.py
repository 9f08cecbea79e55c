import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from apps.runs.storage import series
from tests.support.logs import rates, sysbench_log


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


def test_a_large_experiment_first_overlays_its_highest_shared_concurrency(api):
    cells = [(variant, threads) for variant in "ab" for threads in (1, 2, 4, 8, 16)] + [("a", 32)]
    runs = api.add_runs({f"{v}_{n}.txt": sysbench_log(rates(100, seed=v), n) for v, n in cells})
    chosen = api.get("experiments/study/figure/", chart="time").json()["view"]["runs"]
    assert chosen == [str(run["id"]) for run in runs if run["concurrency"] == 16]


def test_long_runs_are_overlaid_on_threads_with_the_same_result(api, monkeypatch):
    runs = api.add_runs({f"{level}.txt": sysbench_log(rates(level)) for level in range(100, 700, 100)})
    query = {"runs": ",".join(str(run["id"]) for run in runs), "points": 10}
    one_by_one = api.get("overlay/", **query).json()
    assert len(one_by_one["runs"]) == 6
    monkeypatch.setattr(series, "THREADS_FROM_BYTES", 0)
    assert api.get("overlay/", **query).json() == one_by_one


def test_the_overlay_leaves_a_dismissed_stall_unshaded(api):
    run = api.add_run(sysbench_log(rates(100, stalls=[(20, 23), (40, 43)])))
    api.post(f"runs/{run['id']}/reviews/", {"kind": "stall", "start_s": 20, "end_s": 23, "dismissed": True})
    (line,) = api.get("overlay/", runs=run["id"]).json()["runs"]
    assert line["stalls"] == [{"start_s": 40, "end_s": 43}]


@pytest.mark.parametrize(
    ("runs", "status"), [("1;2", 400), (",".join(map(str, range(201))), 400), ("999", 404)]
)
def test_a_bad_choice_of_runs_is_refused(api, runs, status):
    assert api.get("overlay/", runs=runs).status_code == status


def test_a_page_with_nothing_to_draw_says_what_to_do(api):
    api.post("experiments/", {"slug": "study"})
    assert "upload page" in api.page("/experiments/study/").text
    api.add_runs({"t.csv": "variant,threads,tps\na,8,250\n"})
    assert "choose “one value a run”" in api.page("/experiments/study/", over="intervals").text
    assert "No run passes the filter" in api.page("/experiments/study/", label="a=b").text


def test_the_page_makes_as_many_queries_for_many_runs_as_for_few(api):
    counts = []
    for slug, threads in {"few": [1, 2], "many": range(1, 13)}.items():
        files = {f"{v}/{n}.txt": sysbench_log(rates(100, seed=f"{v}{n}"), n) for v in "ab" for n in threads}
        files |= {f"{v}/my.cnf": f"[mysqld]\nport={ord(v)}" for v in "ab"}
        api.add_runs(files, experiment=slug, pattern="{variant}/{concurrency}.txt")
        with CaptureQueriesContext(connection) as queries:
            assert api.page(f"/experiments/{slug}/").status_code == 200
            assert api.get(f"experiments/{slug}/figure/", chart="time", facet="concurrency").json()["panels"]
        counts.append(len(queries))
    assert counts[0] == counts[1] < 25


def test_the_verdict_leads_the_page_with_no_second_opinion(api):
    api.add_runs({"t.csv": "variant,threads,tps\na,8,100\na,8,101\na,8,102\nb,8,150\nb,8,151\nb,8,152\n"})
    page = api.page("/experiments/study/").text
    assert page.index('id="verdict"') < page.index('id="compare"')
    assert "has the highest" not in page
