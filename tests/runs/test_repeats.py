"""Uploading the same thing again."""

import gzip

from apps.runs.models import KeptFile, Run
from tests.support.logs import rates, sysbench_log

PER_SECOND = rates(500)
LOG = sysbench_log(PER_SECOND)


def ids(reply):
    return [run["id"] for run in reply.json()["runs"]]


def test_a_repeated_upload_adds_nothing_however_it_is_saved(api):
    first = api.upload({"a_8.txt": LOG})
    for again in (
        {"a_8.txt": LOG},
        {"a_8.txt.gz": gzip.compress(LOG.replace("\n", "\r\n").encode("utf-16"))},
    ):
        reply = api.upload(again)
        assert (reply.status_code, reply.json()["added"], ids(reply)) == (200, 0, ids(first))
    assert (Run.objects.count(), KeptFile.objects.count()) == (1, 1)


def test_other_fields_make_another_run_with_a_warning(api):
    first = api.add_run(LOG, variant="a")
    assert api.add_run(LOG, variant="a", experiment="elsewhere")["warnings"] == []
    assert f"run {first['id']}" in api.add_run(LOG, variant="b")["warnings"][0]


def test_a_copy_of_a_log_does_not_pass_for_a_repeat(api):
    assert len(api.add_runs({"one.txt": LOG, "copy of one.txt": LOG}, variant="a")) == 1


def test_equal_rows_of_a_table_are_separate_runs(api):
    table = {"t.csv": "variant,threads,tps\na,8,100\na,8,100\n"}
    assert len(api.add_runs(table)) == 2
    assert api.upload(table, experiment="study").status_code == 200


def test_an_edited_run_is_known_by_its_old_and_its_new_fields(api):
    run = api.add_run(LOG, variant="typo")
    api.patch(f"runs/{run['id']}/", {"variant": "right"})
    for variant in ("typo", "right"):
        assert ids(api.upload({"run.txt": LOG}, experiment="study", variant=variant)) == [run["id"]]


def test_a_grown_folder_adds_only_the_new_runs(api):
    folder = {"s/a_8.txt": LOG, "s/b_8.txt": sysbench_log(rates(600))}
    before = ids(api.upload(folder))
    folder["s/b_8.txt"] += sysbench_log(rates(600, seed=1))
    folder["s/c_8.txt"] = sysbench_log(rates(700))
    reply = api.upload(folder)
    assert (reply.status_code, reply.json()["added"], ids(reply)[:2]) == (201, 2, before)
    assert Run.objects.count() == 4
    assert KeptFile.objects.filter(path="s/a_8.txt").count() == 1


def test_a_run_that_was_still_going_is_completed_in_place(api):
    partial = api.add_run(sysbench_log(PER_SECOND[:30], finished=False))
    api.patch(f"runs/{partial['id']}/", {"name": "mine"})
    whole = api.add_run(LOG)
    assert (whole["id"], whole["name"], whole["complete"], whole["intervals"]) == (
        partial["id"],
        "mine",
        True,
        60,
    )
    assert whole["steady"]["end_s"] == 60
    assert (Run.objects.count(), KeptFile.objects.count()) == (1, 1)


def test_another_run_of_the_same_name_leaves_an_unfinished_one_alone(api):
    api.add_run(sysbench_log(rates(500, seconds=30, seed=9), finished=False))
    api.add_run(LOG)
    assert Run.objects.count() == 2
