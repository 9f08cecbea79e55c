import pytest
from kombu.exceptions import OperationalError

from apps.downtime import tasks
from apps.downtime.models import OpsviewServer
from apps.downtime.routing import mark_due
from apps.downtime.sync.claim import ServerClaimLost, claim, claimed_transaction, release


@pytest.fixture
def claimed(opsview):
    mark_due(OpsviewServer.objects.all())
    return claim(OpsviewServer.objects.get().pk)


def test_a_second_worker_leaves_a_claimed_server_alone(operator, opsview, claimed):
    opsview.calls.clear()
    operator.create()
    tasks.reconcile_server(claimed.pk)
    assert opsview.calls == []


def test_a_change_during_a_pass_makes_the_server_due_again(operator, claimed, clock):
    operator.create()
    release(claimed, clock.now.replace(year=2032))
    assert claim(claimed.pk)


def test_a_silent_worker_is_taken_over_and_can_write_no_more(operator, claimed, clock):
    window = operator.create()
    clock.run()
    assert operator.state(window) == "active"
    with pytest.raises(ServerClaimLost), claimed_transaction(claimed):
        pass


def test_a_window_made_while_the_queue_is_away_waits_for_the_sweep(operator, opsview, clock, monkeypatch):
    def refuse(*arguments, **options):
        raise OperationalError

    with monkeypatch.context() as patch:
        patch.setattr(tasks.reconcile_server, "apply_async", refuse)
        window = operator.create()
    assert opsview.count("POST") == 0
    clock.run(5, 1)
    assert operator.state(window) == "active"
