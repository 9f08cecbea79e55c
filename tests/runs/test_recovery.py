"""Lost messages, dead workers and failing imports."""

from datetime import timedelta

import pytest
from django.utils import timezone
from kombu.exceptions import OperationalError

from apps.runs import tasks
from apps.runs.importing import importer, storing
from apps.runs.importing.claim import claim
from apps.runs.models import IncomingChunk, KeptFile, Run, Upload
from apps.runs.storage import transactions
from tests.support.logs import rates, sysbench_log

FILES = {"a_8.txt": sysbench_log(rates(100)), "b_8.txt": sysbench_log(rates(200))}


def let_time_pass():
    Upload.objects.update(due_at=timezone.now() - timedelta(seconds=1))


@pytest.fixture
def queued(api, no_worker):
    return api.upload(FILES, wait=0).json()["id"]


def test_the_sweep_repeats_a_lost_message_once_it_is_overdue(queued, no_worker):
    tasks.sweep()
    assert no_worker == [queued]
    let_time_pass()
    tasks.sweep()
    tasks.sweep()
    assert no_worker == [queued, queued]


def test_an_upload_is_accepted_while_the_queue_is_away(api, monkeypatch):
    def refuse(_):
        raise OperationalError("connection refused")

    monkeypatch.setattr(tasks.import_upload, "delay", refuse)
    assert api.upload(FILES, wait=0).status_code == 202


def test_a_claim_keeps_other_workers_off_until_it_lapses(queued):
    assert claim(queued)
    importer.import_upload(queued)
    assert Run.objects.count() == 0
    let_time_pass()
    importer.import_upload(queued)
    importer.import_upload(queued)
    assert Run.objects.count() == 2


def test_a_worker_that_was_taken_over_stores_nothing(queued, monkeypatch):
    prepare = importer.prepare

    def slow_prepare(*arguments):
        let_time_pass()
        claim(queued)
        return prepare(*arguments)

    monkeypatch.setattr(importer, "prepare", slow_prepare)
    importer.import_upload(queued)
    assert (Run.objects.count(), KeptFile.objects.filter(committed=True).count()) == (0, 0)
    assert IncomingChunk.objects.exists()


def test_a_file_that_keeps_killing_its_worker_fails_visibly(api, queued):
    for _ in range(importer.MAX_ATTEMPTS):
        claim(queued)
        let_time_pass()
    importer.import_upload(queued)
    reply = api.get(f"uploads/{queued}/").json()
    assert (reply["status"], reply["runs"]) == ("failed", [])
    assert "stopped 3 times" in reply["detail"]


def test_a_fault_in_mid_save_leaves_no_half_made_upload(api, monkeypatch):
    monkeypatch.setattr(transactions, "HOLD_S", -1)
    monkeypatch.setattr(storing, "refresh_totals", lambda _: 1 / 0)
    assert api.upload(FILES).status_code == 422
    assert (Run.stored.count(), KeptFile.objects.count()) == (0, 0)


def test_old_uploads_without_runs_are_tidied_away(api):
    for files, fields in [(FILES, {}), (FILES, {}), (FILES, {"dry_run": 1}), ({"x.txt": "prose"}, {})]:
        api.upload(files, **fields)
    tasks.sweep()
    assert Upload.objects.count() == 4
    Upload.objects.update(created_at=timezone.now() - timedelta(days=31))
    tasks.sweep()
    assert [upload.status for upload in Upload.objects.all()] == ["imported"]
