"""Stores the samples that `benchhub agent` sends."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from django.db import transaction

from apps.hosts.models import Host
from apps.telemetry.fast_polling import fast_polled_hosts
from apps.telemetry.models import AGENT, Source, Stream
from apps.telemetry.store.periods import DAY_MS, HOUR_MS, RAW, now_ms, oldest_kept_ms
from apps.telemetry.store.writing import SourceReading, add_readings

MAX_METRICS = 2000


class TooManyMetrics(ValueError):
    pass


@dataclass(frozen=True)
class Receipt:
    source: int
    accepted: int
    expired: int  # older than raw samples are kept
    hurry: bool  # a benchmark is running on the host, and wants a sample every second
    host: str  # its present name


@transaction.atomic
def take_push(host: Host, interval_s: float, samples: Sequence[tuple[float, Mapping[str, float]]]) -> Receipt:
    source, _ = Source.objects.update_or_create(
        host=host, kind=AGENT, defaults={"display_url": "benchhub agent", "interval_s": interval_s}
    )
    stream, _ = Stream.objects.get_or_create(source=source, slow=False)
    # A name stops counting once it is out of use, since disks and interfaces come and go.
    in_use = {name for name, day in stream.names.items() if day >= now_ms() // DAY_MS - 1}
    if len(in_use.union(*(metrics for _, metrics in samples))) > MAX_METRICS:
        raise TooManyMetrics(f"A host's agent may use {MAX_METRICS} metric names at most.")
    readings = [SourceReading(source.pk, t_s, interval_s, metrics) for t_s, metrics in samples]
    # One more would be rolled up in place of the many that have expired beside it.
    oldest_ms = oldest_kept_ms(RAW, now_ms())
    kept = [reading for reading in readings if reading.t_ms >= oldest_ms]
    add_readings(kept)
    if any(reading.t_ms < now_ms() - HOUR_MS for reading in kept):  # the past has changed, and so may a trend
        Stream.objects.filter(pk=stream.pk).update(forecast_at=None)
    return Receipt(source.pk, len(kept), len(readings) - len(kept), host.pk in fast_polled_hosts(), host.name)
