from dataclasses import replace
from datetime import UTC, datetime

import pytest

from apps.collectors.culprits import CulpritSighting
from apps.recordings.run_context import RunContext
from apps.runs.run_telemetry.copying import copy_span
from apps.telemetry.models import SessionSighting
from apps.telemetry.sightings import add_sightings, events_of
from apps.telemetry.store.periods import DAY_MS
from apps.telemetry.store.retention import remove_expired
from tests.analysis.traces import noisy, trace
from tests.telemetry.samples import PAST_S, database, store

SEEN = CulpritSighting("blocker", 42, "app", "LOCK TABLES t WRITE", PAST_S, PAST_S + 1, waiters=2)


@pytest.fixture
def source(host):
    source = database(host, "3306")
    add_sightings(source.pk, [SEEN])
    return source


def test_consecutive_sightings_are_one_event(source):
    add_sightings(source.pk, [replace(SEEN, end_s=PAST_S + 2, waiters=5)])
    add_sightings(source.pk, [replace(SEEN, start_s=PAST_S + 60, end_s=PAST_S + 61)])
    (event,) = events_of(source.pk, PAST_S * 1000, (PAST_S + 30) * 1000)
    assert (event.start_s, event.end_s, SessionSighting.objects.count()) == (PAST_S, PAST_S + 2, 2)
    assert "Session 42 (user app) held the lock that 5 sessions waited for" in event.text


@pytest.mark.parametrize(("days_on", "left"), [(13, 1), (15, 0)])
def test_sightings_are_kept_as_long_as_samples(source, days_on, left):
    remove_expired(PAST_S * 1000 + days_on * DAY_MS)
    assert SessionSighting.objects.count() == left


def test_sightings_go_with_their_source(source):
    source.delete()
    assert not SessionSighting.objects.exists()


def test_a_run_keeps_its_sightings_after_the_store_has_let_them_go(source):
    store(source, "mysql.commits_per_s", [1, 2, 3])
    subject = RunContext(trace(noisy(20)), datetime.fromtimestamp(PAST_S, UTC), 20, ["db1"])
    kept = copy_span(subject, {})
    assert copy_span(subject, kept)[source.pk].events == kept[source.pk].events
    SessionSighting.objects.all().delete()
    (event,) = copy_span(subject, kept)[source.pk].events
    assert SEEN.statement in event.text
