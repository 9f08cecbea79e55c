"""An import shows how far it has come, and one that is cancelled leaves nothing."""

import time
from datetime import timedelta

import psutil
import pytest
from django.utils import timezone

from apps.formats import parallel
from apps.runs import tasks
from apps.runs.importing import progress, slots, storing
from apps.runs.importing.claim import UploadClaimLost
from apps.runs.importing.importer import import_upload
from apps.runs.models import Experiment, IncomingChunk, KeptFile, Run, Upload
from tests.support.api import Api
from tests.support.logs import rates, sysbench_log

LOGS = {f"{name}.txt": sysbench_log(rates(100, 10, seed=name)) for name in "ab"}


def stored():
    return [
        rows.count() for rows in (Run.stored, KeptFile.objects, IncomingChunk.objects, Experiment.objects)
    ]


@pytest.fixture
def queued(api, no_worker):
    return api.upload(LOGS, wait=0).json()["id"]


@pytest.fixture
def after_each_report(monkeypatch):
    """The list's functions are called with the progress, each time that it has been published."""
    calls, publish = [], progress.ProgressPublisher.__call__

    def publish_and_call(publisher, reported):
        publish(publisher, reported)
        for call in calls:
            call(reported)

    monkeypatch.setattr(progress, "PUBLISH_EVERY_S", 0)
    monkeypatch.setattr(progress.ProgressPublisher, "__call__", publish_and_call)
    return calls


def test_the_reply_has_the_stage_and_its_count(api, queued, after_each_report):
    seen = []
    after_each_report.append(lambda _: seen.append(api.get(f"uploads/{queued}/").json()["progress"]))
    import_upload(queued)
    assert [*dict.fromkeys(one["stage"] for one in seen)] == ["unpacking", "reading", "analysing", "storing"]
    assert {"stage": "analysing", "done": 1, "total": 2, "unit": "run"} in seen
    assert {(one["done"], one["total"]) for one in seen if one["stage"] == "reading"} == {
        (0, 2),
        (1, 2),
        (2, 2),
    }
    assert api.get(f"uploads/{queued}/").json()["progress"] is None


def test_a_queued_upload_is_cancelled_by_its_uploader_or_an_admin(api, no_worker):
    own, other = Api.with_role("uploader"), Api.with_role("uploader")
    first, second = (own.upload(LOGS, wait=0).json()["id"] for _ in range(2))
    tries = [(other, first), (own, first), (own, first), (api, second)]
    assert [who.post(f"uploads/{pk}/cancel/", {}).status_code for who, pk in tries] == [403, 200, 200, 200]
    import_upload(first)
    assert (api.get(f"uploads/{first}/").json()["status"], stored()) == ("cancelled", [0, 0, 0, 0])


@pytest.mark.parametrize(
    ("stage", "done"), [("unpacking", 1), ("reading", 1), ("analysing", 1), ("storing", 1), ("storing", 2)]
)
def test_a_cancelled_import_stops_and_leaves_nothing(api, queued, after_each_report, caplog, stage, done):
    seen = []

    def cancel_there(reported):
        seen.append((reported["stage"], reported["done"]))
        if seen[-1] == (stage, done):
            assert api.post(f"uploads/{queued}/cancel/", {}).status_code == 200

    after_each_report.append(cancel_there)
    import_upload(queued)
    reply = api.get(f"uploads/{queued}/").json()
    assert (reply["status"], reply["errors"], stored()) == ("cancelled", [], [0, 0, 0, 0])
    assert (seen[-1], caplog.text) == ((stage, done), "")


def test_a_cancel_that_comes_too_late_says_so_and_loses_nothing(api, queued, monkeypatch):
    replies, add_runs = [], storing.add_runs

    def cancel():
        reply = api.post(f"uploads/{queued}/cancel/", {})
        replies.append((reply.status_code, reply.json()["detail"]))

    monkeypatch.setattr(storing, "add_runs", lambda *arguments: (cancel(), add_runs(*arguments)))
    import_upload(queued)
    cancel()
    assert replies == [
        (409, "It is too late to cancel: the import is finishing."),
        (409, "It is too late to cancel: the import has finished."),
    ]
    assert Run.objects.count() == 2


def test_the_sweep_tidies_up_after_a_cancelled_import_whose_worker_died(api, queued, after_each_report):
    def die(reported):
        if (reported["stage"], reported["done"]) == ("storing", 1):
            raise SystemExit

    after_each_report.append(die)
    with pytest.raises(SystemExit):
        import_upload(queued)
    api.post(f"uploads/{queued}/cancel/", {})
    assert KeptFile.objects.count() == 1
    Upload.objects.update(finished_at=timezone.now() - timedelta(minutes=1))
    tasks.sweep()
    assert stored() == [0, 0, 0, 0]


def test_a_large_import_is_stopped_inside_a_reader_that_reports_nothing(monkeypatch):
    def cancelled(_):
        raise UploadClaimLost

    def read():
        end_s = time.process_time() + 5
        while time.process_time() < end_s:
            pass

    monkeypatch.setattr(slots, "_slots", None)
    slots.limit_large_imports(1)
    with slots.import_job() as job:
        job.take_slot()
        job.listener = cancelled
        with pytest.raises(UploadClaimLost):
            job.timed(read)


def test_a_large_import_is_cancelled_while_its_processes_work(api, queued, after_each_report, monkeypatch):
    def cancel_once_forked(_):
        if len(psutil.Process().children()) > len(before):
            api.post(f"uploads/{queued}/cancel/", {})

    before = psutil.Process().children()
    monkeypatch.setattr(parallel, "FORK_AFTER_S", 0)
    monkeypatch.setattr(slots.ImportJob, "take_slot", lambda job: setattr(job, "is_large", True))
    monkeypatch.setattr(slots, "SMALL_FILES", 0)
    monkeypatch.setattr(slots, "usable_cores", lambda: 2)
    after_each_report.append(cancel_once_forked)
    import_upload(queued)
    assert (Upload.objects.get().status, stored()) == ("cancelled", [0, 0, 0, 0])
    assert psutil.Process().children() == before
