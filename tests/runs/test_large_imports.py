"""One import neither holds the database nor keeps small uploads waiting."""

import gzip
import signal
import sys
import time

import pytest
from django.db import connection

from apps.formats import reading
from apps.runs import tasks
from apps.runs.importing import slots, storing
from apps.runs.importing.importer import import_upload
from apps.runs.models import Run, Upload
from apps.runs.storage import transactions
from tests.formats.uploads import zipped
from tests.support.logs import rates, sysbench_log

LOG = sysbench_log(rates(100))
ROWS = 350
TABLE = {"t.csv": "variant,threads,tps\n" + "".join(f"a,{row + 1},100\n" for row in range(ROWS))}


@pytest.fixture
def meanwhile(monkeypatch):
    """Has every checkpoint commit, and calls the list's functions between two transactions, one at each."""
    calls = []
    monkeypatch.setattr(transactions, "HOLD_S", -1)
    monkeypatch.setattr(transactions.time, "sleep", lambda _: calls and calls.pop(0)())
    return calls


def test_runs_are_stored_in_several_transactions_and_appear_together(api, transactional_db, meanwhile):
    seen = []

    def look():
        experiments = api.get("experiments/").json()["results"]
        shown = (
            api.get("runs/").json()["results"],
            api.get(f"uploads/{Upload.objects.get().pk}/").json()["runs"],
        )
        seen.append((Run.stored.count(), connection.in_atomic_block, *shown, experiments[0]["run_count"]))

    meanwhile += [look] * 4
    assert len(api.add_runs(TABLE)) == ROWS
    assert [rest for _, *rest in seen] == [[False, [], [], 0]] * 4
    assert 0 < seen[0][0] < seen[1][0] < ROWS
    assert api.get("experiments/study/").json()["run_count"] == ROWS


def test_a_worker_that_dies_half_way_leaves_its_successor_each_run_once(api, no_worker, meanwhile):
    def die():
        raise SystemExit

    upload = api.upload(TABLE, wait=0).json()["id"]
    meanwhile += [lambda: None, die]
    with pytest.raises(SystemExit):
        import_upload(upload)
    assert (Run.objects.count(), Run.stored.count() > 0) == (0, True)
    Upload.objects.update(due_at="2020-01-01T00:00Z")
    import_upload(upload)
    assert Run.objects.count() == Run.stored.count() == ROWS


def test_of_two_equal_uploads_at_once_the_slower_adds_nothing(api, no_worker, meanwhile):
    slower, quicker = (api.upload(TABLE, wait=0).json()["id"] for _ in range(2))
    meanwhile.append(lambda: import_upload(quicker))
    import_upload(slower)
    assert [upload.status for upload in Upload.objects.order_by("id")] == ["duplicate", "imported"]
    assert Run.stored.count() == ROWS


def test_an_experiment_deleted_during_an_import_does_not_take_the_upload_along(api, meanwhile):
    api.add_run(LOG)
    meanwhile.append(lambda: api.delete("experiments/study/"))
    api.add_runs(TABLE)
    assert (Run.objects.count(), Run.stored.count()) == (ROWS, ROWS + 1)


def test_many_unfinished_runs_are_all_completed(api, monkeypatch):
    monkeypatch.setattr(storing, "COMPLETED_AT_ONCE", 1)
    for seconds in (10, 20):
        logs = {f"{name}.txt": sysbench_log(rates(100, seconds, seed=name), finished=False) for name in "abc"}
        api.add_runs(logs)
    assert list(Run.stored.values_list("intervals", flat=True)) == [20] * 3


@pytest.mark.parametrize(
    "files",
    [
        {"bomb.gz": gzip.compress(b"0\n" * slots.SMALL_BYTES)},
        {"many.zip": zipped({f"{number}.txt": "a" for number in range(slots.SMALL_FILES + 2)})},
        {"t.csv": "variant,threads,tps\n" + "a,8,100\n" * (slots.SMALL_RUNS + 1)},
    ],
    ids=["bytes", "files", "runs"],
)
def test_a_large_upload_waits_for_a_place_and_a_small_one_does_not(api, files, monkeypatch):
    monkeypatch.setattr(slots, "_slots", None)
    slots.limit_large_imports(0)
    large = [api.upload(files, wait=0, dry_run=True).json()["id"] for _ in range(2)]
    for _ in range(4):
        tasks.import_upload(large[0])
    assert api.upload({"small.txt": LOG}).status_code == 201
    assert list(Upload.objects.filter(pk__in=large).values_list("status", "attempts")) == [("queued", 0)] * 2

    slots.limit_large_imports(1)
    monkeypatch.setattr(tasks.import_upload, "delay", (nudged := []).append)
    tasks.import_upload(large[0])
    assert Upload.objects.get(pk=large[0]).finished_at
    assert nudged == large[1:]


def spin(cpu_s):
    end_s = time.process_time() + cpu_s
    while time.process_time() < end_s:
        pass


@pytest.fixture
def no_place(monkeypatch):
    """Every place is taken, and any processor time at all makes an import large."""
    monkeypatch.setattr(slots, "_slots", None)
    monkeypatch.setattr(slots, "SMALL_CPU_S", 0)
    monkeypatch.setattr(slots, "CHECK_EVERY_CPU_S", 0.01)
    slots.limit_large_imports(0)


def test_a_small_file_that_is_slow_to_mask_waits_for_a_place(api, no_place, monkeypatch):
    slow = api.upload({"pw.gz": gzip.compress(b"mysql -px\n" * 800_000)}, wait=0).json()["id"]
    monkeypatch.setattr(slots, "SMALL_CPU_S", 60)
    assert api.upload({"small.txt": LOG}).status_code == 201
    assert Upload.objects.values_list("status", "is_large", "attempts").get(pk=slow) == ("queued", True, 0)


def test_a_slow_reader_is_stopped_without_blaming_its_file_and_goes_on_if_it_has_a_place(
    api, no_place, no_worker, monkeypatch
):
    finished = []
    monkeypatch.setattr(reading, "read_configuration", lambda *_: finished.append(spin(0.3)))
    upload = api.upload({"t.csv": "variant,threads,tps\na,8,100\n"}, wait=0).json()["id"]
    assert not import_upload(upload)
    assert (Upload.objects.values_list("status", "errors").get(), finished) == (("queued", []), [])

    Upload.objects.update(is_large=False)
    slots.limit_large_imports(1)
    assert import_upload(upload)
    assert Run.objects.count() == 1
    assert signal.getitimer(signal.ITIMER_PROF) == (0, 0)


def test_loading_a_module_is_not_counted_or_interrupted(no_place, monkeypatch, tmp_path):
    (tmp_path / "slow_to_load.py").write_text(f"from {__name__} import spin\nspin(0.4)\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(slots, "SMALL_CPU_S", 0.2)
    slots.ImportJob().timed(lambda: (__import__("slow_to_load"), spin(0.05)))
    del sys.modules["slow_to_load"]


def test_a_query_is_not_interrupted(db, no_place, monkeypatch):
    steps = []

    def slow_query(execute, *arguments):
        monkeypatch.setattr(slots, "SMALL_CPU_S", 0)
        spin(0.1)
        steps.append("queried")
        return execute(*arguments)

    monkeypatch.setattr(slots, "SMALL_CPU_S", 60)
    with connection.execute_wrapper(slow_query), pytest.raises(slots.NoFreeSlot):
        slots.ImportJob().timed(lambda: (Run.objects.count(), spin(5)))
    assert steps == ["queried"]
