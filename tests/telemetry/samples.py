"""Puts chosen samples into the store, and reads them back through the API."""

from apps.telemetry.addresses import Address
from apps.telemetry.sources import add_source
from apps.telemetry.store.compaction import compact_due
from apps.telemetry.store.periods import PERIOD_MS, RAW, now_ms, period_of
from apps.telemetry.store.writing import SourceReading, add_readings

PERIOD_S = PERIOD_MS[RAW] // 1000
# The start of a period that ended long enough ago for three more to have ended since.
PAST_S = period_of(now_ms()) // 1000 - 6 * PERIOD_S


def machine(host, **choices):
    return add_source(host, Address("proc://"), **choices)


def database(host, instance, **choices):
    return add_source(host, Address("mysql://monitor@127.0.0.1"), instance=instance, **choices)


def store(source, metric, values, start_s=PAST_S, slow=False):
    """One value an interval. None is a poll that never happened."""
    step_s = source.slow_interval_s if slow else source.interval_s
    add_readings(
        [
            SourceReading(source.pk, start_s + place * step_s, step_s, {metric: value}, slow)
            for place, value in enumerate(values)
            if value is not None
        ]
    )


def compact(at_s=None):
    compact_due(now_ms() if at_s is None else at_s * 1000, budget_s=600)


def series(api, metric, **query):
    reply = api.get("hosts/db1/series/", metric=metric, **{"start": PAST_S, **query})
    assert reply.status_code == 200, reply.content
    return reply.json()


def values(api, metric, **query):
    return series(api, metric, **query)["series"][metric]
