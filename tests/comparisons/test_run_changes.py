"""What the confirmation of a change to runs says."""

import pytest

from tests.support.logs import rates, sysbench_log


@pytest.fixture
def ids(api):
    """Two runs of a and one of b."""
    logs = {name: sysbench_log(rates(100, seed=name)) for name in ("a_8_run1.txt", "a_8_run2.txt", "b_8.txt")}
    return [run["id"] for run in api.add_runs(logs)]


def preview(api, runs, **changes):
    return api.post("run-changes/preview/", {"runs": runs, "changes": changes}).json()


def merges(told):
    return [line for line in told["goes"] if line.startswith("This merges variants")]


def test_the_runs_are_named_and_nothing_is_changed(api, ids):
    assert preview(api, ids[:1], variant="c") == {
        "question": "Rename the variant of 1 run to “c”?",
        "goes": ["New variant: “c”", f"1 run of “a” in study: run {ids[0]} (8 threads)"],
        "stays": ["1 other run of “a” in study", "The results and the raw files"],
    }
    assert api.get(f"runs/{ids[0]}/").json()["variant"] == "a"


def test_every_way_of_merging_variants_is_told(api, ids):
    api.add_run(sysbench_log(rates(300)), experiment="older", variant="a")
    assert "“b” already has 1 run in study" in merges(preview(api, ids[:1], variant="b"))[0]
    assert "“a” and “b” become one, “c”" in merges(preview(api, ids, variant="c"))[0]
    assert "“a” and “b” become one, “b”" in merges(preview(api, ids, variant="b"))[0]
    assert "“a” already has 1 run in older" in merges(preview(api, ids, experiment="older"))[0]
    for harmless in ({"variant": "a"}, {"excluded": "noisy"}, {"experiment": "new"}):
        assert merges(preview(api, ids[:1], **harmless)) == []


def test_a_move_says_whether_the_experiment_exists(api, ids):
    assert "does not exist yet" in preview(api, ids, experiment="stduy")["goes"][0]


def test_what_would_fail_halfway_is_refused_at_the_start(api, ids):
    assert "The run ends at 60 s" in preview(api, ids, steady_start_s=500)["detail"]
    assert "no run 987654" in preview(api, [*ids, 987654], variant="c")["detail"]
    assert "Use up to 100 letters" in preview(api, ids, experiment="not a slug")["detail"]
    assert preview(api, ids)["detail"] == "Fill in what is to change."
