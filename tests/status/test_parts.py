import time
from datetime import timedelta

import pytest
from django.db import OperationalError
from django.test import Client
from django.utils import timezone

from apps.runs.models import Upload
from apps.status import parts
from apps.status.models import Pulse
from apps.status.schedule import QUEUES
from apps.status.tasks import pulse
from apps.telemetry.models import Lease
from apps.telemetry.polling.leases import SourceGroup
from benchhub.processes import queues

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def long_running(db, monkeypatch):
    monkeypatch.setattr(parts, "started_at", time.monotonic() - 3600)
    for name in parts.TITLES:
        pulse(name)
    SourceGroup("local").renew()


def silence(*names):
    Pulse.objects.filter(part__in=names).update(at=timezone.now() - timedelta(minutes=1))


def health(query=""):
    reply = Client().get(f"/healthz{query}")
    unusual = {name: state for name, state in reply.json().get("parts", {}).items() if state != "ok"}
    return reply.status_code, unusual


def test_every_queue_gets_a_pulse():
    assert set(QUEUES) == set(queues.QUEUES) == set(parts.TITLES) - {"beat"}


@pytest.mark.parametrize("queue", QUEUES)
def test_a_silent_worker_is_named_until_it_answers_again(api, queue):
    assert (health(), "All parts are at work" in api.page("/status/").text) == ((200, {}), True)
    silence(queue)
    assert (health(), health("?only=web")) == ((503, {queue: "stuck"}), (200, {}))
    assert f"{parts.TITLES[queue]} has carried out no task" in api.page("/status/").text
    assert f'benchhub_part_stuck{{part="{queue}"}} 1.0' in api.page("/metrics").text
    pulse(queue)
    assert health() == (200, {})


def test_without_beat_the_workers_are_not_blamed():
    silence(*parts.TITLES)
    assert health() == (503, {"beat": "stuck"} | dict.fromkeys(QUEUES, "unknown"))


def test_a_long_import_is_busy_and_a_lapsed_claim_is_stuck():
    silence("imports")
    Upload.objects.create(status="importing", due_at=timezone.now() + timedelta(seconds=30))
    assert health() == (200, {"imports": "busy"})
    Upload.objects.update(due_at=timezone.now())
    assert health() == (503, {"imports": "stuck"})


def test_a_worker_that_answers_but_does_not_poll_is_stuck():
    Lease.objects.all().delete()
    assert health() == (503, {"polls": "stuck"})


def test_silence_is_excused_just_after_the_start(monkeypatch):
    monkeypatch.setattr(parts, "started_at", time.monotonic())
    Pulse.objects.all().delete()
    assert health() == (200, dict.fromkeys(parts.TITLES, "starting"))


def test_a_second_machine_keeps_a_part_healthy_and_the_page_lists_both(api, settings):
    silence("imports")
    settings.BENCHHUB_WORKER_NAME = "second"
    pulse("imports")
    assert health() == (200, {})
    assert '<div class="stall">local, ' in api.page("/status/").text


def test_a_request_that_finds_the_database_full_is_told_to_come_back(api, monkeypatch):
    def full(**_):
        raise OperationalError("database or disk is full")

    monkeypatch.setattr(Upload.objects, "create", full)
    api.client.raise_request_exception = False
    reply = api.upload({"a.txt": "text"})
    assert (reply.status_code, reply["Retry-After"]) == (503, "5")
    assert reply.json()["detail"] == "The server's disk is full. Try again later."
