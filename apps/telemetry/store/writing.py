"""Adds samples. Safe to repeat: a stream has one sample a moment."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from django.db import transaction

from apps.telemetry.models import LateSamples, RecentSample, Stream
from apps.telemetry.store.periods import DAY_MS, now_ms
from apps.telemetry.store.tables import pack

QUOTIENTS = ("_per_s", "_pct", "_latency_ms", ".queue_length")
LATE_AFTER_S = 30


@dataclass(frozen=True)
class SourceReading:
    """One poll's metrics, ready to store. One without metrics failed, and is a gap in every series."""

    source_id: int
    taken_at_s: float
    interval_s: float
    metrics: Mapping[str, float]
    slow: bool = False

    @property
    def t_ms(self) -> int:
        return round(self.taken_at_s * 1000)


@transaction.atomic
def add_readings(readings: Sequence[SourceReading]) -> None:
    """Stores the readings, except those of a source that has been removed."""
    found = Stream.objects.filter(source__in={reading.source_id for reading in readings}).defer(
        "latest", "forecasts"
    )
    streams = {(stream.source_id, stream.slow): stream for stream in found}
    samples, latest, renamed = [], {}, {}
    for reading in readings:
        if (stream := streams.get((reading.source_id, reading.slow))) is None:
            continue
        metrics = {name: _rounded(name, value) for name, value in reading.metrics.items()}
        t_ms, packed = reading.t_ms, pack(metrics)
        samples.append(RecentSample(stream=stream, t_ms=t_ms, interval_s=reading.interval_s, metrics=packed))
        if _note_names(stream, metrics, t_ms // DAY_MS):
            renamed[stream.pk] = stream.names
        if metrics and t_ms > (stream.latest_ms or 0):
            stream.latest_ms = t_ms
            latest[stream.pk] = Stream(
                source_id=stream.source_id, slow=stream.slow, latest_ms=t_ms, latest=packed
            )
    RecentSample.objects.bulk_create(samples, ignore_conflicts=True)
    # An upsert is one short statement, where bulk_update builds a CASE for every row.
    Stream.objects.bulk_create(
        latest.values(),
        update_conflicts=True,
        unique_fields=["source", "slow"],
        update_fields=["latest_ms", "latest"],
    )
    for stream_id, names in renamed.items():
        Stream.objects.filter(pk=stream_id).update(names=names)
    _note_late(samples)


def _note_late(samples: Sequence[RecentSample]) -> None:
    late_ms = defaultdict(list)
    on_time_ms = now_ms() - LATE_AFTER_S * 1000
    for sample in samples:
        if sample.t_ms < on_time_ms and not sample.stream.slow:
            late_ms[sample.stream.source_id].append(sample.t_ms)
    LateSamples.objects.bulk_create(
        LateSamples(source_id=source_id, first_ms=min(times_ms), last_ms=max(times_ms))
        for source_id, times_ms in late_ms.items()
    )


def _rounded(name: str, value: float) -> float:
    """Rounds a rate, whose last digits are noise in the poll's timing and would take most of the space."""
    if not value or not name.partition(":")[0].endswith(QUOTIENTS):
        return value
    return round(value, 0 if abs(value) >= 1000 else max(2, 2 - math.floor(math.log10(abs(value)))))


def _note_names(stream: Stream, names: Iterable[str], day: int) -> bool:
    """Records the day on which each metric was last read. Returns whether anything changed."""
    updates = {name: day for name in names if stream.names.get(name, 0) < day}
    stream.names.update(updates)
    return bool(updates)
