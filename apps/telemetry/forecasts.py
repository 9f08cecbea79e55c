"""Forecasts when a file system or a tablespace will be full, and how fast the databases grow."""

import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from datetime import timedelta
from typing import Any

from django.db.models import F, Q
from django.utils import timezone

from apps.analysis import quantities
from apps.analysis.trend import DAY_S, HOUR_S, LOOKS_BACK_S, ending_trend, falling_trends
from apps.collectors.catalogue import split_name
from apps.formats.sizes import size_text
from apps.hosts.models import Host
from apps.telemetry.health import is_current
from apps.telemetry.models import Source, Stream
from apps.telemetry.store.periods import DAY_MS, ROLLUP_STEPS_S
from apps.telemetry.store.reading import read_traces
from apps.telemetry.store.tables import unpack
from apps.telemetry.store.traces import MetricTrace

RENEW_EVERY = timedelta(minutes=5)
# Free space, by what has it.
ROOM = {"fs.free_bytes": "The file system", "mysql.tablespace.room_bytes": "The tablespace"}
# A server's own value is of a file that may grow. One that a script pushes is taken at its word.
PUSHED_ROOM = ROOM | {"mysql.tablespace.free_bytes": "The tablespace"}
# Sizes without a known limit, with the bytes in their unit.
SIZES = {"mysql.storage.total_size_gb": ("MySQL's data", 2**30), "pg.total_bytes": ("PostgreSQL's data", 1)}
FULL_BELOW_BYTES = 2**20
# Of the free space. Beyond it, the time would not seem to follow from the other two numbers.
NOTABLE_PEAK = 0.1


@dataclass(frozen=True)
class Forecast:
    metric: str
    instance: str | None
    title: str
    free_bytes: float | None  # null for a size without a known limit
    growth_bytes_per_day: float | None  # null where the trend is unclear
    trend_span_s: float | None
    full_in_s: float | None
    lost_in_a_day_bytes: float
    sentence: str


def renew_due(budget_s: float) -> None:
    """Works out the forecasts that are oldest, until the time is used up."""
    deadline = time.monotonic() + budget_s
    is_due = Q(forecast_at=None) | Q(forecast_at__lt=timezone.now() - RENEW_EVERY)
    due = Stream.objects.filter(is_due, latest_ms__isnull=False).order_by(
        F("forecast_at").asc(nulls_first=True)
    )
    for stream_id in list(due.values_list("id", flat=True)):
        if time.monotonic() > deadline:
            return
        own = Stream.objects.filter(pk=stream_id)
        # First, so that a stream that cannot be read does not stay at the head of the queue.
        own.update(forecast_at=timezone.now())
        for stream in own.select_related("source").defer("source__memory"):
            own.update(forecasts=list(_forecasts(stream)))


def watched_forecasts(host: Host | None = None) -> Iterator[tuple[Source, str, Forecast | None]]:
    """Yields each forecast metric once. Its forecast is None while no source of it is being read."""
    streams = Stream.objects.exclude(forecasts=[]).filter(Q(source__host=host) if host else Q())
    found: dict[tuple[int, str | None, str], tuple[Source, str, Forecast | None]] = {}
    for stream in (
        streams.select_related("source__host").defer("names", "latest", "source__memory").order_by("id")
    ):
        source = stream.source
        is_read = is_current(stream)
        for stored in stream.forecasts:
            forecast = Forecast(**stored) if is_read and "sentence" in stored else None
            key = (source.host_id, source.instance, stored["metric"])
            # Of two sources that read the same thing, the older has the longer history.
            if key not in found or found[key][2] is None:
                found[key] = (source, stored["metric"], forecast)
    yield from found.values()


def forecasts_of(host: Host) -> list[Forecast]:
    """Returns the host's forecasts of storage that is full or growing, the soonest full first."""
    found = (forecast for *_, forecast in watched_forecasts(host) if forecast)
    clear = (one for one in found if one.full_in_s is not None or one.growth_bytes_per_day)
    return sorted(clear, key=lambda one: (one.full_in_s is None, one.full_in_s, one.metric))


def _forecasts(stream: Stream) -> Iterator[dict[str, Any]]:
    room, end_ms = ROOM if stream.source.is_polled else PUSHED_ROOM, stream.latest_ms or 0
    names = [
        name
        for name, day in stream.names.items()
        if day >= end_ms // DAY_MS - 1 and (name in SIZES or split_name(name)[0] in room)
    ]
    if not names:
        return
    latest = unpack(stream.latest)
    traces = read_traces(stream.pk, names, end_ms - LOOKS_BACK_S * 1000, end_ms, ROLLUP_STEPS_S[0])
    for name in names:
        trace, instance = traces[name].known(), stream.source.instance
        if name not in latest or not len(trace):
            yield {"metric": name}  # one poll that lacks it does not mean that it is gone
        elif name in SIZES:
            yield asdict(_of_size(name, instance, trace))
        else:
            quantity, subject = split_name(name)
            yield asdict(_of_room(name, instance, f"{room[quantity]} {subject}", trace, latest[name]))


def _of_room(
    metric: str, instance: str | None, title: str, trace: MetricTrace, free_bytes: float
) -> Forecast:
    trend = ending_trend(trace.t_s, trace.low)
    lost = max(float(trace.high[trace.t_s >= trace.t_s[-1] - DAY_S][0]) - free_bytes, 0)
    left = f"{size_text(free_bytes)} is free"
    if free_bytes < FULL_BELOW_BYTES:
        return Forecast(metric, instance, title, free_bytes, None, None, 0, lost, f"{title} is full.")
    if trend is None:
        sentence = f"{title} is not steadily filling up: {left}."
        return Forecast(metric, instance, title, free_bytes, None, None, None, lost, sentence)
    full_in_s, daily = trend.zero_in_s, trend.fall_per_s * DAY_S
    sentence = f"{title} is full in about {_roughly(full_in_s)}: {left}, and it has filled by "
    sentence += f"{_pace(daily, trend.span_s)}."
    if (peak := free_bytes - trend.level) > max(daily, NOTABLE_PEAK * free_bytes):
        sentence += f" That allows for peaks that take {size_text(peak)} more."
    return Forecast(metric, instance, title, free_bytes, daily, trend.span_s, full_in_s, lost, sentence)


def _of_size(metric: str, instance: str | None, trace: MetricTrace) -> Forecast:
    title, unit_bytes = SIZES[metric]
    if not (trends := falling_trends(trace.t_s, -trace.high * unit_bytes)):
        return Forecast(
            metric, instance, title, None, None, None, None, 0, f"{title} is not steadily growing."
        )
    daily, span_s = trends[0].fall_per_s * DAY_S, trends[0].span_s
    sentence = f"{title} has grown by {_pace(daily, span_s)}."
    return Forecast(metric, instance, title, None, daily, span_s, None, 0, sentence)


def _pace(daily_bytes: float, span_s: float) -> str:
    amount, period = (daily_bytes, "a day") if span_s >= DAY_S else (daily_bytes / 24, "an hour")
    return f"{size_text(amount)} {period} over the last {_roughly(span_s)}"


def _roughly(length_s: float) -> str:
    for unit_s, unit in ((DAY_S, "day"), (HOUR_S, "hour")):
        if length_s >= 2 * unit_s:
            return quantities.counted(round(length_s / unit_s), unit)
    return quantities.counted(max(round(length_s / 60), 1), "minute")
