"""Pollers are ticked by hand here, on the test's own thread. Their watchers run as they always do."""

import socket
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import OperationalError, connection
from django.utils import timezone

from apps.collectors.culprits import CulpritSighting
from apps.collectors.model import PollFailed, PollSample
from apps.hosts.models import Host
from apps.telemetry import tasks
from apps.telemetry.addresses import Address
from apps.telemetry.fast_polling import start_fast_polling
from apps.telemetry.health import health_of
from apps.telemetry.models import FastPolling, Lease, RecentSample, Source
from apps.telemetry.polling import poller as poller_module
from apps.telemetry.polling.clock import backoff_s, next_poll_s
from apps.telemetry.polling.leases import SourceGroup
from apps.telemetry.polling.limiter import PollLimiter
from apps.telemetry.polling.outcomes import PollOutcome
from apps.telemetry.polling.poller import Poller
from apps.telemetry.polling.recording import record
from apps.telemetry.series import recent_samples
from apps.telemetry.sources import add_source, change_source
from apps.telemetry.store.writing import SourceReading, add_readings
from apps.telemetry.variables import remove_replaced, variables_of
from tests.support.programs import PATIENCE_S, eventually
from tests.telemetry.samples import PAST_S, database, machine


@pytest.fixture
def new_poller(db, monkeypatch):
    monkeypatch.setattr(poller_module, "RENEW_EVERY_S", 0)
    monkeypatch.setattr(poller_module, "SHUTDOWN_WAIT_S", 30)
    pollers = []

    def make(worker="a"):
        pollers.append(Poller(worker))
        return pollers[-1]

    yield make
    for poller in pollers:
        poller.end()


def tick_until(condition, *pollers):
    return eventually(lambda: [poller.tick() for poller in pollers] and condition())


def readings(host, metric):
    return [value for _, value in recent_samples(host, metric, 3600)]


def state(source):
    return health_of(Source.objects.get(pk=source.pk)).state


def joined_group(worker):
    group = SourceGroup(worker)
    group.renew()
    return group


def test_a_source_with_a_long_interval_has_rates_and_variables_at_once(host, new_poller):
    source = machine(host, interval_s=86_400)
    tick_until(
        lambda: any(readings(host, "cpu.context_switches_per_s")) and source.variable_sets.exists(),
        new_poller(),
    )
    assert state(source) in ("ok", "warning")


def test_a_benchmarked_host_is_polled_every_second_until_nobody_asks(host, new_poller):
    source, poller = machine(host, interval_s=86_400), new_poller()
    tick_until(lambda: len(readings(host, "mem.MemTotal")) >= 2 and source.variable_sets.exists(), poller)
    asked_at = timezone.now()
    start_fast_polling(["db1", "unknown"])
    tick_until(lambda: RecentSample.objects.filter(interval_s=1).count() >= 2, poller)
    tick_until(Source.objects.filter(variables_read_at__gte=asked_at).exists, poller)

    FastPolling.objects.update(until=asked_at - timedelta(seconds=1))
    poller.tick()
    assert poller.watchers[source.pk].source.interval_s == 86_400
    assert Source.objects.get().interval_s == 86_400


def test_a_hanging_source_delays_no_other(host, new_poller):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        address = Address(f"mysql://monitor@127.0.0.1:{mute.getsockname()[1]}", {"timeout_s": "60"})
        hanging = add_source(host, address, interval_s=1)
        machine(host, interval_s=1)
        tick_until(lambda: len(readings(host, "mem.MemTotal")) >= 3, new_poller())
        assert not RecentSample.objects.filter(stream__source=hanging).exists()


def test_an_edit_is_tried_at_once_and_a_removed_source_is_let_go(host, new_poller, closed_url):
    poller = new_poller()
    source = add_source(host, Address(closed_url), interval_s=86_400)
    tick_until(lambda: state(source) == "failing", poller)
    change_source(source, Address("proc://"))
    tick_until(lambda: state(source) != "failing", poller)
    (watcher,) = poller.watchers.values()
    source.delete()
    tick_until(watcher.has_ended, poller)


def test_a_second_worker_takes_half_and_none_is_held_twice(host, new_poller, closed_url):
    for _ in range(4):
        add_source(host, Address(closed_url))
    first, second = new_poller("a"), new_poller("b")
    tick_until(lambda: len(first.watchers) == 4, first)

    def is_even():
        assert not first.watchers.keys() & second.watchers.keys()
        return len(first.watchers) == len(second.watchers) == 2

    tick_until(is_even, second, first)


def test_rates_carry_on_across_a_handover(host, new_poller):
    source = machine(host, interval_s=86_400)
    first = new_poller()
    tick_until(lambda: any(readings(host, "cpu.context_switches_per_s")), first)
    first.end()
    before = readings(host, "cpu.context_switches_per_s")
    # The next poll is then due, and the counters are fresh enough to use.
    memory = Source.objects.get().memory
    Source.objects.filter(pk=source.pk).update(memory={**memory, "t": memory["t"] - 86_402})
    time.sleep(1)  # no rate is given over a shorter span
    tick_until(lambda: len(readings(host, "cpu.context_switches_per_s")) > len(before), new_poller())
    assert None not in readings(host, "cpu.context_switches_per_s")[len(before) :]


def test_a_dead_workers_sources_are_taken_once_its_lease_lapses(host):
    database(host, "a")
    dead = joined_group("a")
    dead.claim_free()
    heir = joined_group("b")
    heir.claim_free()
    assert (dead.held().count(), heir.held().count()) == (1, 0)
    Lease.objects.filter(pk=dead.id).update(until=timezone.now() - timedelta(hours=1))
    heir.claim_free()
    assert (dead.held().count(), heir.held().count()) == (0, 1)


def test_a_slow_tick_keeps_its_lease_and_a_stuck_one_does_not(transactional_db, monkeypatch):
    stopping = threading.Event()
    monkeypatch.setattr(poller_module, "RENEW_EVERY_S", 0.1)
    monkeypatch.setattr(poller_module, "TICK_S", 0.01)
    monkeypatch.setattr(poller_module, "fast_polled_hosts", lambda: stopping.wait() and {})
    poller = Poller("a")

    def run():
        poller.run(stopping)
        connection.close()

    def lapses_at():
        return Lease.objects.values_list("until", flat=True).first()

    def stays_the_same():
        before = lapses_at()
        time.sleep(0.3)
        return lapses_at() == before

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(run)
        try:
            first = eventually(lapses_at)
            eventually(lambda: lapses_at() > first)
            monkeypatch.setattr(poller_module, "STUCK_AFTER_S", 0)
            eventually(stays_the_same)
        finally:
            stopping.set()
    running.result()
    assert not Lease.objects.exists()


def test_a_local_source_stays_with_the_worker_that_first_took_it(host):
    machine(host)
    first = joined_group("a")
    first.claim_free()
    first.end()
    for worker, count in (("b", 0), ("a", 1)):
        group = joined_group(worker)
        group.claim_free()
        assert group.held().count() == count


def test_a_worker_takes_no_more_than_it_is_allowed(host, settings):
    settings.BENCHHUB_SOURCES_PER_WORKER = 2
    for instance in "abc":
        database(host, instance)
    group = joined_group("a")
    group.claim_free()
    assert group.held().count() == 2


def test_polls_are_kept_while_the_database_is_away(host, new_poller, monkeypatch):
    machine(host, interval_s=1)
    poller, refused = new_poller(), []

    def refuse(outcomes):
        refused.extend(outcomes)
        raise OperationalError

    with monkeypatch.context() as patch:
        patch.setattr(poller_module, "record", refuse)
        with pytest.raises(OperationalError):
            tick_until(lambda: False, poller)
    poller.tick()
    assert RecentSample.objects.filter(t_ms=round(refused[0].result.taken_at * 1000)).exists()


def test_a_failure_from_before_an_edit_does_not_mark_the_source(host):
    source = machine(host)
    late = PollOutcome(Source.objects.get(), PAST_S, PollFailed("password", "Wrong."))
    change_source(source, Address("proc://"))
    record([late])
    assert Source.objects.get().failing_since is None


def test_variables_are_stored_when_they_change(host):
    source = database(host, "a")
    polls = [{"sync_binlog": "1"}, {"sync_binlog": "1"}, {"sync_binlog": "0", "new": "x"}]
    record(
        [PollOutcome(source, 0, PollSample(PAST_S + n, {}, read), slow=True) for n, read in enumerate(polls)]
    )
    assert source.variable_sets.count() == 2
    changes = [(change.name, change.old, change.new) for change in variables_of(source).changes]
    assert changes == [("new", None, "x"), ("sync_binlog", "1", "0")]
    remove_replaced(timezone.now())
    assert [found.values for found in source.variable_sets.all()] == [polls[-1]]


def test_polls_keep_to_their_times_and_skip_those_that_have_passed():
    due_s = next_poll_s(7, 10, 1000, 1000)
    assert next_poll_s(7, 10, due_s + 0.3, due_s + 2) == pytest.approx(due_s + 10)
    assert next_poll_s(7, 10, due_s, due_s + 25) == pytest.approx(due_s + 30)


def test_hosts_are_spread_over_the_interval():
    seconds = [int(next_poll_s(host_id, 10, 0, 0) % 10) for host_id in range(1000)]
    assert max(map(seconds.count, range(10))) < 110


def test_a_failing_source_backs_off_but_is_tried_within_half_a_minute():
    refused = PollFailed("refused", "Refused.")
    assert [backoff_s(1, failures, refused) for failures in (1, 2, 3, 4, 5, 9999)] == [0, 0, 2, 4, 8, 30]
    assert backoff_s(1, 9999, PollFailed("password", "Wrong.")) == 300


def test_polls_that_only_wait_do_not_keep_each_other_out():
    turns, all_inside = PollLimiter(), threading.Barrier(30)

    def wait_for_the_others(_):
        with turns.slot():
            return all_inside.wait(PATIENCE_S)

    with ThreadPoolExecutor(30) as pool:
        assert sorted(pool.map(wait_for_the_others, range(30))) == list(range(30))


def test_sessions_are_looked_at_only_during_a_run(host, new_poller, monkeypatch):
    seen = CulpritSighting("blocker", 42, "app", "", PAST_S, PAST_S + 1)
    monkeypatch.setattr("apps.collectors.probe.Probe.look_for_culprits", lambda _: [seen])
    source, poller = machine(host, interval_s=86_400), new_poller()
    tick_until(lambda: readings(host, "mem.MemTotal"), poller)
    assert not source.sessionsighting_set.exists()
    start_fast_polling(["db1"])
    tick_until(source.sessionsighting_set.exists, poller)


def test_each_poller_compacts_its_own_sources_and_beat_the_rest(new_poller):
    poller = new_poller()
    poller.group.renew()
    held, lapsed, free = (
        add_source(Host.objects.create(name=name), Address("proc://")) for name in ("held", "lapsed", "free")
    )
    gone = Lease.objects.create(id=uuid.uuid4(), worker="gone", until=timezone.now() - timedelta(minutes=1))
    Source.objects.filter(pk=held.pk).update(lease=Lease.objects.get(worker="a").pk)
    Source.objects.filter(pk=lapsed.pk).update(lease=gone.pk)
    add_readings(
        [SourceReading(one.pk, time.time() - 86_400, 10, {"load.1m": 1}) for one in (held, lapsed, free)]
    )

    tasks.compact()
    assert list(RecentSample.objects.values_list("stream__source", flat=True)) == [held.pk]
    add_readings([SourceReading(free.pk, time.time() - 86_000, 10, {"load.1m": 1})])
    poller.compact()
    assert list(RecentSample.objects.values_list("stream__source", flat=True)) == [free.pk]
