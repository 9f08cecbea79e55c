from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from apps.history.models import ChangePoint
from apps.runs.models import Run, Upload
from tests.support.results import night

pytestmark = pytest.mark.any_database

LOADS = (4, 16)


@pytest.fixture
def gate(api):
    def ask(**query):
        given = {
            name: value for name, value in ({"baseline": "main", "contender": "pr"} | query).items() if value
        }
        reply = api.get("experiments/study/gate/", **given)
        assert reply.status_code == 200, reply.content
        return reply.text if "output" in query else reply.json()

    return ask


def propose(results, level, commit, day, **fields):
    labels = {"commit": commit, "branch": f"fix-{commit}", "pr": commit}
    return results.add(
        "pr", level, labels=labels, batch=f"job-{commit}-{day}", started_at=night(day + 0.4), **fields
    )


@pytest.mark.parametrize(
    ("level", "modes", "outcome", "exit_code"),
    [
        (800, {}, "failed", 1),
        (800, {"warn_only": True}, "warning", 0),
        (1200, {"fail_on_inconclusive": True}, "passed", 0),
        (1000, {}, "passed", 0),
        (1000, {"fail_on_inconclusive": True}, "failed", 1),
        (1000, {"fail_on_inconclusive": True, "threshold": "20%"}, "passed", 0),
        (1000, {"must_detect": "20%"}, "passed", 0),
        (1000, {"must_detect": "1%"}, "unjudged", 2),
        (1000, {"must_detect": "1%", "warn_only": True}, "warning", 0),
    ],
)
def test_the_modes_decide_what_a_verdict_means_for_the_build(results, gate, level, modes, outcome, exit_code):
    results.noise = 0.02
    results.add("main", loads=LOADS)
    results.add("pr", level, loads=LOADS)
    reply = gate(**modes)
    assert (reply["outcome"], reply["exit_code"]) == (outcome, exit_code)


@pytest.mark.parametrize(
    ("limit", "exit_code", "words"),
    [
        ({"min_throughput": 700}, 0, "within the limit of 700 tps"),
        ({"min_throughput": 900}, 1, "below the limit of 900 tps"),
        ({"max_p95_ms": 9}, 1, "above the limit of 9 ms"),
        ({"max_p99_ms": 50}, 2, "--percentile=99"),
        ({"max_stall_s": 3}, 1, "4 s is above the limit of 3 s"),
        ({"max_stall_s": 4}, 0, "within"),
    ],
)
def test_limits_hold_in_every_cell_and_need_no_baseline(results, gate, limit, exit_code, words):
    results.add("pr", [800, 2000], loads=LOADS, stalls=1)
    reply = gate(baseline=None, **limit)
    assert reply["exit_code"] == exit_code
    assert words in reply["checks"][0]["detail"]


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"repeats": 0}, "no run at 16 threads"),
        ({"error": "Lost connection", "complete": False}, "failed: Lost connection"),
        ({"complete": False}, "is incomplete"),
        ({"level": 0}, "did no work"),
        ({"excluded": "noisy"}, "no usable run at 16 threads"),
        ({"options": {"scale": "1"}}, "differ in scale"),
    ],
)
def test_no_mode_passes_a_contender_that_fails_in_one_cell(results, gate, fault, words):
    results.add("main", loads=LOADS, options={"scale": "100"})
    results.add("pr", 1200, loads=(4,))
    results.add("pr", loads=(16,), **fault)
    reply = gate(warn_only=True)
    assert reply["exit_code"] == 2
    assert words in reply["checks"][0]["detail"]


@pytest.mark.parametrize("fault", [{"error": "Cannot connect", "loads": (None,), "duration_s": None}, {}])
def test_one_crash_among_repeats_stands_until_the_job_is_run_again(results, gate, fault):
    results.nightly([1000] * 6)
    propose(results, 1000, "aaa", 6, repeats=2)
    propose(results, 1000, "aaa", 6, repeats=1, complete=False, **fault)
    assert gate()["exit_code"] == 2
    propose(results, 1000, "aaa", 7)
    assert gate()["exit_code"] == 0


@pytest.mark.parametrize("query", [{}, {"baseline": None, "min_throughput": 1}])
def test_the_runs_of_another_label_do_not_make_up_for_cut_off_logs(results, gate, query):
    for nodes, repeats in (("2", 3), ("4", 1)):
        results.add("main", labels={"nodes": nodes})
        results.add("pr", repeats=repeats, labels={"nodes": nodes})
    results.add("pr", repeats=2, complete=False, labels={"nodes": "4"})
    reply = gate(**query)
    assert reply["exit_code"] == 2
    assert "(nodes=4, 8 threads) is incomplete" in reply["checks"][0]["detail"]
    results.add("pr", repeats=2, labels={"nodes": "4"})
    assert gate(**query)["exit_code"] == 0


def test_it_never_passes_with_nothing_to_judge(api, results, gate):
    results.add("main", workload="reads")
    assert gate()["exit_code"] == 2
    results.add("pr", workload="writes")
    assert gate(warn_only=True)["exit_code"] == 2
    assert gate(workload="other")["exit_code"] == 2
    assert gate(contender_commit="abcdef0")["exit_code"] == 2
    assert api.get("experiments/none/gate/", baseline="a", contender="b").json()["exit_code"] == 2


@pytest.mark.parametrize(
    ("before", "after", "exit_code"), [(0, 6000, 1), (6000, 60000, 1), (6000, 7000, 0), (0, 5, 0)]
)
def test_clearly_more_failed_transactions_fail_even_a_faster_contender(
    results, gate, before, after, exit_code
):
    results.add("main", failed=before)
    results.add("pr", 1300, failed=after)
    reply = gate(measure="throughput", warn_only=True)
    assert reply["exit_code"] == exit_code
    assert ("of its transactions" in reply["sentence"]) == bool(exit_code)


def test_it_stays_right_after_six_months(results, gate):
    results.nightly([1000] * 5, loads=(99,))  # a cell that was retired
    results.nightly([1000] * 100 + [1300] * 65 + [1100] * 10, first=5, offset=0.01, repeats=1)
    for day in range(20, 180, 20):
        propose(results, 500, f"old{day}", day)
    propose(results, 1100, "harmless", 180)
    reply = gate(baseline="branch=main")
    assert reply["exit_code"] == 0
    assert reply["contender"]["commits"] == ["harmless"]
    assert reply["baseline"]["description"] == (
        "branch=main: 10 runs of 10 commits, c170 to c179, in 10 batches, since the change at c170"
    )
    assert gate(baseline_commit="c100")["cells"][0]["ratio"] == pytest.approx(1.1, abs=0.03)
    assert gate(baseline="branch=main,commit=c150")["exit_code"] == 1

    propose(results, 980, "slow", 181)
    assert gate()["exit_code"] == 1
    assert gate(contender_commit="harmless")["exit_code"] == 0
    assert gate(contender="branch=fix-harmless")["exit_code"] == 0


def test_its_link_shows_the_same_verdict_after_a_later_build(api, results, gate):
    results.nightly([1000] * 10)
    propose(results, 850, "slow", 11)
    reply = gate(measure="throughput")
    propose(results, 1000, "later", 12)
    page = api.client.get(reply["url"])
    shown = page.context["verdict"]["answer"]
    assert (shown.verdict, {cell.measure for cell in shown.cells}) == ("regression", {"throughput"})
    assert shown.contender.commits == ["slow"]


def test_a_pull_request_is_not_blamed_for_last_nights_regression(results, gate):
    results.nightly([1000] * 20 + [850])
    propose(results, 850, "innocent", 21)
    assert gate()["exit_code"] == 0
    nightly = gate(contender="main")
    assert nightly["exit_code"] == 1
    assert nightly["sentence"].startswith("main at c020 is 15% slower")
    assert gate(contender="main", contender_commit="c019")["baseline"]["commits"][-1] == "c018"


def test_a_dismissed_change_point_does_not_cut_the_baseline(api, results, gate):
    results.nightly([1000] * 10 + [950] * 5)
    propose(results, 950, "aaa", 15)
    assert len(gate()["baseline"]["commits"]) == 5
    api.get("change-points/", experiment="study")
    ChangePoint.objects.update(state="dismissed")
    assert len(gate()["baseline"]["commits"]) == 15


def test_the_baseline_is_the_latest_runs_that_are_set_up_alike(results, gate):
    results.nightly([1000] * 8, options={"hardware": "small"})
    results.nightly([4000] * 8, first=8, options={"hardware": "large"})
    propose(results, 1000, "aaa", 16, options={"hardware": "small"})
    reply = gate()
    assert (reply["exit_code"], reply["baseline"]["commits"][-1]) == (0, "c007")


@pytest.mark.parametrize("batched", [True, False])
def test_without_commits_earlier_builds_do_not_dilute_the_latest(results, gate, batched):
    for day, level in enumerate([1000] * 9 + [900]):
        for variant, mean in (("main", 1000), ("pr", level)):
            results.add(variant, mean, batch=f"job-{day}" if batched else None, started_at=night(day))
    reply = gate()
    assert (reply["exit_code"], reply["contender"]["runs"]) == (1, 3)


def test_it_reports_pending_imports_of_its_own_experiment_and_batch(api, results, gate):
    results.add("main", batch="job")
    results.add("pr", batch="job")
    Upload.objects.create(status="queued", fields={"experiment": "other"})
    Upload.objects.create(status="queued", fields={"experiment": "study", "batch": "another"})
    assert gate(batch="job")["exit_code"] == 0
    upload = Upload.objects.create(status="importing", fields={"experiment": "study", "batch": "job"})
    reply = gate(batch="job")
    assert (reply["exit_code"], reply["pending_uploads"]) == (2, [upload.pk])
    assert gate(batch="job", uploads_up_to=upload.pk - 1)["exit_code"] == 0
    assert (
        api.get("experiments/study/gate/", baseline="main", contender="pr", fail_status=1).status_code == 429
    )


@pytest.mark.parametrize(
    ("query", "detail"),
    [
        ({"must_detekt": "5%"}, "no such field"),
        ({"contender_commit": ""}, "empty"),
        ({"baseline": None}, "a limit"),
    ],
)
def test_a_slip_in_the_question_does_not_loosen_the_gate(api, query, detail):
    given = {"baseline": "main", "contender": "pr"} | query
    reply = api.get(
        "experiments/study/gate/", **{name: value for name, value in given.items() if value is not None}
    )
    assert reply.status_code == 400
    assert detail in reply.json()["detail"]


def test_names_stay_text_in_every_report(results, gate):
    name = "<img src=x> | [a](http://b) @all *x*"
    results.add("main", workload=name)
    results.add("pr", 700, workload=name)
    Run.objects.filter(pk=results.add("pr", repeats=1)[0].pk).update(excluded="one\n::error::two\x1b[2J")
    html = MarkdownIt("commonmark").enable("table").render(gate(output="markdown"))
    assert not any(markup in html for markup in ("<img", 'href="http://b', "@all", "<em>"))
    assert html.partition("</table>")[0].count("<td") == 7
    suite = ElementTree.fromstring(gate(output="junit").encode()).find("testsuite")
    assert suite.find("testcase[failure]").get("name") == f"throughput at {name}, 8 threads"
    assert (suite.get("tests"), suite.get("failures")) == ("3", "1")
    assert "one ::error::two [2J" in gate(output="text")
