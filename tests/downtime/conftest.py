from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from apps.downtime.tasks import sweep
from apps.hosts.models import Host
from tests.support.api import Api
from tests.support.opsview import opsview_server
from tests.support.opsview_model import Quirks

HOSTS = ["db1", "db2", "db_1", "db-1"]


class Clock:
    """The time for BenchHub and the stand-in alike. It moves only when told."""

    def __init__(self):
        self.now = datetime(2031, 3, 20, 12, tzinfo=UTC)

    def after(self, **length):
        return (self.now + timedelta(**length)).isoformat().replace("+00:00", "Z")

    def jump(self, **length):
        """With no worker running."""
        self.now += timedelta(**length)

    def run(self, *steps_s):
        """With a sweep after each step. By default, long enough for a change to go through."""
        for step_s in steps_s or (30, 3, 3):
            self.jump(seconds=step_s)
            sweep()


class Downtime(Api):
    def create(self, *hosts, **fields):
        reply = self.post("downtimes/", {"hosts": hosts or ["db1"], "comment": "Soak test", **fields})
        assert reply.status_code == 201, reply.content
        return reply.json()

    def read(self, window):
        return self.get(f"downtimes/{window['id']}/").json()

    def state(self, window):
        return self.read(window)["state"]

    def cancel(self, window):
        return self.delete(f"downtimes/{window['id']}/")

    def extend(self, window, **fields):
        return self.patch(f"downtimes/{window['id']}/", fields)

    def listed(self, **query):
        return self.get("downtimes/", **query).json()["results"]


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(timezone, "now", lambda: clock.now)
    return clock


@pytest.fixture
def operator(db, clock):
    Host.objects.bulk_create(Host(name=name, tags=["pair"] if name in HOSTS[:2] else []) for name in HOSTS)
    return Downtime.with_role("operator")


@pytest.fixture
def connect(operator, clock):
    """Starts a stand-in and registers it."""
    with ExitStack() as stack:

        def connect(quirks=None, hosts=HOSTS, **fields):
            opsview = stack.enter_context(opsview_server(hosts, quirks, lambda: clock.now.timestamp()))
            reply = operator.post("opsview-servers/", opsview.account | fields)
            assert reply.status_code == 201, reply.content
            opsview.path = f"opsview-servers/{reply.json()['id']}/"
            return opsview

        yield connect


@pytest.fixture
def opsview(connect):
    return connect()


@pytest.fixture(params=[Quirks(), Quirks.all_on()], ids=["plain", "quirky"])
def either_opsview(request, connect):
    return connect(request.param)
