"""Reads all that one source stored in a span of time, for a run to keep."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
from django.db.models import Sum

from apps.formats.model import Column
from apps.formats.series import column_codec
from apps.recordings.model import MAX_VALUES
from apps.telemetry.models import Chunk, RecentSample, Stream, UnansweredPoll, VariableSet
from apps.telemetry.store.periods import PERIOD_MS, RAW, ROLLUP_STEPS_S, period_of
from apps.telemetry.store.rollups import column_names, roll_up
from apps.telemetry.store.tables import INTERVAL_S, TIME_MS, Table, between, column_of, from_samples, joined


@dataclass(frozen=True)
class SourceSpan:
    t_s: Column
    metrics: dict[str, Column]
    means_of_s: int | None  # set where the rows are means over that long, and not samples


def read_samples(stream: Stream, start_ms: int, end_ms: int) -> SourceSpan:
    """Returns the stream's samples in the span. Past MAX_VALUES, returns means over as few seconds as fit."""
    chunks = Chunk.objects.filter(stream=stream, step_s=RAW, last_ms__gte=start_ms, first_ms__lte=end_ms)
    # Samples move from this table into chunks, so in this order a compaction can hide none.
    recent = RecentSample.objects.filter(stream=stream, t_ms__range=(start_ms, end_ms)).order_by("t_ms")
    fresh = from_samples(
        [(t, step, bytes(packed)) for t, step, packed in recent.values_list("t_ms", "interval_s", "metrics")]
    )
    stored = min(chunks.aggregate(rows=Sum("rows"))["rows"] or 0, (end_ms - start_ms) // 1000)
    most_rows = MAX_VALUES // max(len(stream.names), 1)
    step_s = _step_s(end_ms - start_ms, most_rows) if stored + len(fresh[TIME_MS]) > most_rows else None
    parts = []
    periods = {*chunks.values_list("period_ms", flat=True), *map(period_of, map(int, fresh[TIME_MS]))}
    for period_ms in sorted(periods):  # one at a time, since a week of samples would fill the memory
        blobs = chunks.filter(period_ms=period_ms).values_list("columns", flat=True)
        table = joined([*map(column_codec.decode, blobs), fresh])
        table = between(table, max(start_ms, period_ms), min(end_ms, period_ms + PERIOD_MS[RAW] - 1))
        if len(table[TIME_MS]):
            parts.append(_means(roll_up(table, step_s), step_s) if step_s else table)
    return _span(joined(parts), step_s)


def read_rollups(stream: Stream, start_ms: int, end_ms: int) -> SourceSpan:
    """Returns the finest roll-ups' means, for a span whose samples have expired."""
    step_s = ROLLUP_STEPS_S[0]
    chunks = Chunk.objects.filter(stream=stream, step_s=step_s, last_ms__gte=start_ms, first_ms__lte=end_ms)
    names = {TIME_MS, INTERVAL_S, *(column_names(name)[1] for name in stream.names)}
    table = joined(column_codec.decode(blob, names) for blob in chunks.values_list("columns", flat=True))
    return _span(_means(between(table, start_ms, end_ms), step_s), step_s)


def unanswered_polls(source_id: int, start_ms: int, end_ms: int) -> list[tuple[float, float]]:
    polls = UnansweredPoll.objects.filter(source=source_id, until_ms__gte=start_ms, asked_ms__lte=end_ms)
    return [(a / 1000, b / 1000) for a, b in polls.order_by("asked_ms").values_list("asked_ms", "until_ms")]


def variables_at(source_id: int, at_ms: int) -> dict[str, str]:
    sets = VariableSet.objects.filter(source=source_id, at__lte=datetime.fromtimestamp(at_ms / 1000, UTC))
    return sets.order_by("at").values_list("values", flat=True).last() or {}


def _step_s(length_ms: int, most_rows: int) -> int:
    """Returns the shortest step that fits the rows and divides a period, so that no step lies across two."""
    period_s = PERIOD_MS[RAW] // 1000
    least_s = min(math.ceil(length_ms / 1000 / most_rows), period_s)
    return next(step_s for step_s in range(least_s, period_s + 1) if period_s % step_s == 0)


def _means(rolled: Table, step_s: int) -> Table:
    """Returns the roll-ups' means, timed like samples: at the end of their step, not its middle."""
    prefix = column_names("")[1]
    means = {name.removeprefix(prefix): rolled[name] for name in rolled if name.startswith(prefix)}
    return {TIME_MS: rolled[TIME_MS] + step_s * 500, **means}


def _span(table: Table, means_of_s: int | None) -> SourceSpan:
    columns = {name: column_of(table, name) for name in table if name not in (TIME_MS, INTERVAL_S)}
    metrics = {name: column for name, column in columns.items() if not np.isnan(column).all()}
    return SourceSpan(table[TIME_MS] / 1000, metrics, means_of_s)
