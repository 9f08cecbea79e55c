"""However a table is edited and wherever a log is cut, a measurement counts once and none is lost."""

from importlib import import_module

import pytest
from django.apps import apps

from apps.runs.importing.reimport import reimport_all
from apps.runs.models import Experiment, Run, Upload
from tests.formats.uploads import tarred
from tests.runs.test_identity import HEAD, PATTERN, folder, log, stored, upload
from tests.support.logs import rates, sysbench_log
from tests.support.programs import ROOT

pytestmark = pytest.mark.any_database

CUT, WHOLE = log(1, seconds=10, finished=False), log(1)
ROWS = "A,8,1455.31\nA,16,2455.87\nB,8,1200.45\nB,16,1990.12\n"


def counts():
    """How many runs are stored, and how many count."""
    return Run.objects.count(), len(set(Run.objects.values_list("identity")))


def said(reply):
    return " ".join(reply["warnings"])


def head(text, lines):
    return "".join(text.splitlines(keepends=True)[:lines])


def test_one_row_tables_under_other_batches_do_not_pass_the_gate(api):
    files = {"a.csv": f"{HEAD}main,8,1455.32\n", "b.csv": f"{HEAD}pr,8,1451.87\n"}
    for number in range(5):
        assert ("2 runs are copies" in said(upload(api, files, batch=f"b{number}"))) == bool(number)
    gate = api.get("experiments/study/gate/", baseline="main", contender="pr", must_detect="10%").json()
    assert (counts(), gate["exit_code"]) == ((10, 2), 2)


@pytest.mark.parametrize(
    ("first", "name", "second", "counted"),
    [
        ("A,8,100\n", "a.csv", "A,8,100\n", 1),
        ("A,8,100\n", "b.csv", "A,8,100\n", 2),
        ("A,8,1455.3\n", "b.csv", "A,8,1455.3\n", 1),
        ("A,8,1455.32\n", "a.csv", "B,8,1455.32\n", 2),
        ("A,8,1455.32\n", "b.csv", "A,8,1455.32\nA,8,1455.32\n", 2),
        ("A,8,1455.32\nB,8,1200\n", "b.csv", "A,8,1455.32\nB,8,1230\n", 4),
        ("A,8,100\nB,8,200\nC,8,300\n", "a.csv", "A,8,100\nB,8,210\nC,8,310\n", 6),
        (ROWS, "a.csv", ROWS.replace("1990.12", "1909.12"), 5),
        (ROWS, "corrected.csv", ROWS.replace("1990.12", "1909.12"), 5),
    ],
)
@pytest.mark.parametrize("batch", ["one", "two"])
def test_an_equal_row_counts_once_unless_it_may_well_recur(api, first, name, second, counted, batch):
    upload(api, {"a.csv": HEAD + first}, batch="one")
    reply = upload(api, {name: HEAD + second}, batch=batch)
    assert counts()[1] == counted
    assert ("copy does not count" in said(reply)) == (counts()[0] > counted)
    assert upload(api, {name: HEAD + second}, batch=batch)["added"] == 0


def test_one_equal_row_among_many_others_is_chance(api):
    for night in (1, 2):
        rows = "".join(f"A,{threads},{1000.37 + night * threads}\n" for threads in range(2, 25))
        upload(api, {"r.csv": f"{HEAD}A,1,1455.32\n{rows}"}, batch=night)
    assert counts() == (48, 48)


def test_equal_tables_in_one_upload_count_once(api):
    upload(api, {f"x_run{number}.csv": f"{HEAD}A,8,1455.32\n" for number in (1, 2, 3)})
    assert counts() == (3, 1)


@pytest.mark.parametrize(("column", "values"), [("date", ["2026-03-01", "2026-03-02"]), ("repeat", "12")])
def test_a_rows_own_date_or_number_makes_it_another_run(api, column, values):
    for value in values:
        upload(api, {"r.csv": f"{column},{HEAD}{value},A,8,1455.32\n"}, batch=value)
    assert counts() == (2, 2)


def widened(*columns):
    names, cells = "".join(f",{name}" for name in columns), ",12.5" * len(columns)
    return {"r.csv": f"variant,threads,tps{names}\nmain,8,1455.31{cells}\npr,8,1451.87{cells}\n"}


def test_stored_rows_gain_the_columns_that_their_table_gains(api):
    upload(api, widened())
    for columns in (["p95_ms"], ["p95_ms", "p99_ms"]):
        assert "2 rows stored before with fewer columns" in said(upload(api, widened(*columns)))
    assert upload(api, widened("p95_ms", "p99_ms"))["status"] == "duplicate"
    reimport_all()
    assert [run.latency_ms for run in Run.objects.all()] == [{"p95": 12.5, "p99": 12.5}] * 2
    assert "copies" in said(upload(api, widened("avg_ms"), batch="other"))
    assert "copies" in said(upload(api, widened()))
    assert counts() == (6, 2)


def test_a_restored_row_and_its_copy_count_once(api):
    ids = [run["id"] for run in upload(api, widened())["runs"]]
    entry = api.post("trash/", {"runs": ids}).json()
    assert upload(api, widened("p95_ms"))["warnings"] == []
    api.post(f"trash/{entry['id']}/restore/", {})
    assert counts() == (4, 2)


def test_a_row_that_the_first_release_dropped_comes_back_with_its_file(api):
    day2 = {"day2.csv": f"{HEAD}A,8,1455\nB,8,1230\n"}
    kept = upload(api, {"day1.csv": f"{HEAD}A,8,1455\nB,8,1200\n"})["runs"][0]["id"]
    second = Upload.objects.get(pk=upload(api, day2)["id"])
    Run.objects.filter(pk=second.entries[0]["run_id"]).delete()
    second.entries[0]["run_id"] = kept
    second.save()
    reimport_all()
    assert [upload(api, day2)["added"] for _ in range(2)] == [1, 0]
    assert counts() == (4, 4)


def clients(*seconds, seed=0):
    return {
        f"c{number}.txt": sysbench_log(rates(500, 40, seed=seed + number)[:count], finished=count == 40)
        for number, count in enumerate(seconds, 1)
    }


def transactions(*lines, start_us=0):
    def line(client, number):
        seconds, micros = divmod(start_us + 137 + number * (9000 + client * 700), 10**6)
        return f"{client} {number} 8000 0 {1700000000 + seconds} {micros}\n"

    return {
        f"pgbench_log.77{'.1' * client}": "".join(line(client, number + 1) for number in range(count))
        for client, count in enumerate(lines)
    }


def recorded(lines, summary=False):
    files = sorted((ROOT / "tests/fixtures/pgbench/15-transaction-log").iterdir())
    return {file.name: head(file.read_text(), lines) for file in files if summary or "log" in file.name}


GROWING = {
    "one log": ({"a_8.txt": CUT}, {"a_8.txt": WHOLE}, {}),
    "clients": (clients(30, 28), clients(40, 40), {"merge": True}),
    "a finished client": (clients(40, 5), clients(40, 40), {"merge": True}),
    "a silent client": (clients(30, 0), clients(40, 40), {"merge": True}),
    "a missing client": (clients(30), clients(40, 40), {"merge": True}),
    "threads": (transactions(3000, 2700), transactions(6000, 6000), {}),
    "a thread within its first second": (transactions(3000, 20), transactions(6000, 6000), {}),
    "a given start": (transactions(900, 500), transactions(2000, 2000), {"started_at": "2026-03-01T22:00Z"}),
    "recorded": (recorded(90), recorded(None), {}),
    "recorded, then summed up": (recorded(90), recorded(None, summary=True), {}),
    "recorded with its summary": (recorded(90, summary=True), recorded(None, summary=True), {}),
}


@pytest.mark.parametrize(("cut", "whole", "fields"), GROWING.values(), ids=GROWING)
class TestAGrowingLog:
    def test_is_completed(self, api, cut, whole, fields):
        upload(api, cut, **fields)
        (run,) = upload(api, whole, **fields)["runs"]
        assert list(Run.objects.values_list("id", flat=True)) == [run["id"]]
        assert upload(api, whole, **fields)["status"] == "duplicate"

    def test_is_not_cut_back(self, api, cut, whole, fields):
        (run,) = upload(api, whole, **fields)["runs"]
        reply = upload(api, cut, **fields)
        assert (reply["runs"], Run.objects.count()) == ([run], 1)
        assert f"an earlier part of run {run['id']}" in said(reply)

    @pytest.mark.parametrize("order", [1, -1], ids=["cut first", "whole first"])
    def test_is_not_restored_beside_itself(self, api, cut, whole, fields, order):
        first, second = [cut, whole][::order]
        ids = [run["id"] for run in upload(api, first, **fields)["runs"]]
        entry = api.post("trash/", {"runs": ids}).json()
        upload(api, second, **fields)
        assert api.post(f"trash/{entry['id']}/restore/", {}).status_code == 409


@pytest.mark.parametrize(
    ("one", "other", "fields"),
    [
        (clients(30, 28), clients(40, 40) | {"c2.txt": clients(40, 40, seed=5)["c2.txt"]}, {"merge": True}),
        (transactions(900, 500), transactions(2000, 1000, 0, start_us=5 * 10**6), {}),
        ({"a_8.txt": log(2, seconds=10, finished=False)}, {"a_8.txt": WHOLE}, {}),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_another_run_in_files_of_the_same_names_is_kept(api, one, other, fields, order):
    for files in [one, other][::order]:
        upload(api, {path: text for path, text in files.items() if text}, **fields)
    assert counts() == (2, 2)


def test_a_part_that_was_read_apart_goes_to_the_trash_and_the_reply_says_so(api):
    first = min(run["id"] for run in upload(api, recorded(90, summary=True))["runs"])
    reply = upload(api, recorded(None, summary=True))
    assert f"is a part of run {first}, and goes to the trash" in said(reply)
    assert (Run.objects.count(), Run.stored.count()) == (1, 2)


@pytest.mark.parametrize("seconds", [0, 5])
def test_a_crash_at_a_fixed_rate_is_no_part_of_an_earlier_run(api, seconds):
    upload(api, {"a_8.txt": sysbench_log([100.0] * 20)})
    assert upload(api, {"a_8.txt": sysbench_log([100.0] * seconds, finished=False)})["added"] == 1


@pytest.mark.parametrize("slug", ["study", "2026"])
def test_a_moved_run_is_completed_where_it_is(api, slug):
    run = api.add_run(CUT, experiment=slug)
    api.add_run(log(2), experiment="elsewhere")
    assert api.patch(f"runs/{run['id']}/", {"experiment": "elsewhere"}).status_code == 200
    whole = api.add_run(WHOLE, experiment=slug)
    assert (whole["id"], whole["experiment"], whole["complete"]) == (run["id"], "elsewhere", True)
    assert dict(Experiment.objects.values_list("slug", "run_count")) == {slug: 0, "elsewhere": 2}


def archive(api, name, seed, **fields):
    return upload(api, {name: tarred({"mysql_8.txt": log(seed)}, "w:gz")}, **fields)


def upgrade():
    Run.objects.update(origin=None)
    import_module("apps.runs.migrations.0003_find_copies").fill_origins(apps, None)


def test_archives_in_batches_of_their_own_are_not_pooled_in_silence(api):
    assert [said(archive(api, "ssd.tgz", night, batch=night)) for night in "123"] == [""] * 3
    assert "Runs from hdd.tgz and ssd.tgz" in said(archive(api, "hdd.tgz", 4, batch="4"))
    assert said(archive(api, "ssd.tgz", 5, batch="5")) == ""


@pytest.mark.parametrize("batches", [("", ""), ("1", "2")])
def test_an_archive_is_not_pooled_in_silence_with_one_from_before_the_upgrade(api, batches):
    archive(api, "ssd.tgz", 1, batch=batches[0])
    upgrade()
    assert said(upload(api, {"mysql_8.txt": log(2)}, batch=batches[0])) == ""
    assert "Runs from hdd.tgz and another upload" in said(archive(api, "hdd.tgz", 3, batch=batches[1]))
    assert said(archive(api, "hdd.tgz", 4, batch=batches[1])) == ""


def test_a_nightly_archive_goes_on_after_the_upgrade_without_a_warning(api):
    for night in "12":
        archive(api, "results.tgz", night, batch=night)
    upgrade()
    assert [said(archive(api, "results.tgz", night, batch=night)) for night in "34"] == ["", ""]


def test_the_upgrade_finds_the_origins_that_paths_tell(api):
    upload(api, folder("ssd/mysql/8.txt"), pattern=PATTERN)
    upload(api, {f"{disk}.tar": tarred({f"{disk}_8.txt": log(disk)}) for disk in "ab"})
    upload(api, {"c.txt": log(1)}, variant="c")
    upgrade()
    assert [run.origin for run in Run.objects.order_by("id")] == ["ssd", "a.tar", "b.tar", None]


def test_a_grown_folders_new_runs_follow_a_rename(api):
    files = {"a_8.txt": log(1)}
    first = upload(api, files)["runs"][0]["id"]
    api.patch(f"runs/{first}/", {"variant": "good"})
    for threads in (16, 32):
        files[f"a_{threads}.txt"] = log(threads, threads)
        assert upload(api, files, dry_run=True)["runs"][-1]["variant"] == "good"
        assert upload(api, files)["added"] == 1
    assert stored() == [("good", 8), ("good", 16), ("good", 32)]
    api.patch(f"runs/{first}/", {"variant": "outlier"})
    assert upload(api, files | {"a_64.txt": log(64, 64)})["runs"][-1]["variant"] == "a"
