from datetime import timedelta

import pytest
from django.utils import timezone

from apps.alerts import tasks
from apps.alerts.models import Notification
from tests.support.inboxes import webhook


@pytest.fixture
def hook(api):
    """A webhook that is set up as a channel."""
    with webhook() as server:
        reply = api.post("alert-channels/", {"name": "hook", "url": f"json://{server.address}/t0ps3cret"})
        assert reply.status_code == 201, reply.content
        yield server


@pytest.fixture
def add_rule(api):
    def add(kind, **fields):
        reply = api.post("alert-rules/", {"name": "Rule", "kind": kind, **fields})
        assert reply.status_code == 201, reply.content
        return f"alert-rules/{reply.json()['id']}/"

    return add


@pytest.fixture
def firing(api):
    """Evaluates, as if every retry were due, and gives the subjects that are firing."""

    def evaluate():
        Notification.objects.update(due_at=timezone.now() - timedelta(seconds=1))
        tasks.evaluate()
        assert not [
            rule for rule in api.get("alert-rules/").json()["results"] if "log" in (rule["problem"] or "")
        ]
        return [alert["subject"] for alert in api.get("alerts/", firing="true").json()["results"]]

    return evaluate
