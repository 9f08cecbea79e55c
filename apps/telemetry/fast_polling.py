"""Has a host polled as often as its collectors allow, while a benchmark runs on it."""

from collections.abc import Collection
from datetime import datetime, timedelta

from django.db.models.functions import Now
from django.utils import timezone

from apps.collectors.registry import KINDS
from apps.hosts.models import hosts_named
from apps.telemetry.models import FastPolling

# Whoever wants it must keep asking, so it ends by itself when they die.
LASTS = timedelta(seconds=15)


def start_fast_polling(host_names: Collection[str]) -> None:
    """Starts fast polling of the hosts, and has their variables read afresh."""
    for host in hosts_named(host_names):
        FastPolling.objects.update_or_create(
            host=host, defaults={"begun_at": timezone.now(), "until": Now() + LASTS}
        )


def renew_fast_polling(host_names: Collection[str]) -> None:
    """Renews fast polling of the hosts, which otherwise expires."""
    FastPolling.objects.filter(host__in=hosts_named(host_names)).update(until=Now() + LASTS)


def fast_polled_hosts() -> dict[int, datetime]:
    """Returns the ids of the hosts being polled fast, each with the time at which that last began."""
    return dict(FastPolling.objects.filter(until__gt=Now()).values_list("host", "begun_at"))


def shortest_interval_s(kind: str) -> int:
    return next((known.min_interval_s for known in KINDS if known.scheme == kind), 1)
