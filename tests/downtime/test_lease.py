"""The lease of `downtime exec`, calling the API in this process."""

from types import SimpleNamespace

import pytest

from apps.client import downtime_exec
from apps.client.api import ApiError


class Connection:
    def __init__(self, operator):
        self.operator, self.is_up = operator, True

    def call(self, method, path, json=None, **_):
        if not self.is_up:
            raise ApiError("Cannot reach BenchHub.")
        return getattr(self.operator, method.lower())(path, *filter(None, [json])).json()


@pytest.fixture
def held(operator, clock, monkeypatch, request):
    monkeypatch.setattr(downtime_exec, "time", SimpleNamespace(time=lambda: clock.now.timestamp()))
    monkeypatch.setattr("apps.client.api.RETRY_PAUSES_S", ())
    connection, warnings = Connection(operator), []
    lease = downtime_exec.DowntimeLease(
        connection, {"hosts": ["db1"], "comment": "Soak test"}, "5m", warnings.append
    )
    connection.is_up = getattr(request, "param", True)
    if connection.is_up:
        lease.take()

    def run(length_s):
        for _ in range(length_s // 10):
            clock.jump(seconds=10)
            lease.keep()

    return SimpleNamespace(connection=connection, warnings=warnings, run=run)


def test_a_lease_outlasts_a_restart_of_the_server(operator, clock, held):
    held.connection.is_up = False
    held.run(280)
    held.connection.is_up = True
    held.run(10)
    assert [window["end"] for window in operator.listed()] == [clock.after(minutes=5)]
    assert len(held.warnings) == 1


def test_a_lease_that_ran_out_is_followed_by_a_new_window(operator, clock, held):
    clock.jump(hours=1)
    held.run(600)
    assert [window["state"] for window in operator.listed()] == ["ended", "active"]
    assert ["expired" in warning for warning in held.warnings] == [True]


@pytest.mark.parametrize("held", [False], indirect=True)
def test_a_command_that_began_without_a_window_gets_one_when_the_server_is_back(operator, held):
    held.run(60)
    held.connection.is_up = True
    held.run(600)
    assert [window["state"] for window in operator.listed()] == ["active"]
    assert ["is now created" in warning for warning in held.warnings] == [True]
