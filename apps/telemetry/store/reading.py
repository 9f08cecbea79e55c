"""Reads a stream's metrics from whichever of recent samples, chunks and roll-ups hold the range."""

from collections.abc import Collection, Sequence

import numpy as np
from django.db.models import Min, Q, QuerySet, Sum

from apps.formats.series import column_codec
from apps.telemetry.models import Chunk, RecentSample
from apps.telemetry.store.periods import RAW, ROLLUP_STEPS_S
from apps.telemetry.store.rollups import column_names
from apps.telemetry.store.tables import INTERVAL_S, TIME_MS, Table, between, column_of, from_samples, joined
from apps.telemetry.store.traces import MetricTrace, interleaved, of_samples

FEW_SAMPLES = 2000  # no slower to read than their roll-ups


def read_traces(
    stream_id: int, metrics: Collection[str], start_ms: int, end_ms: int, coarsest_s: float = 0
) -> dict[str, MetricTrace]:
    """Returns each metric's trace over the range.

    Roll-ups of up to `coarsest_s` may stand in for samples; so may any, where the samples have expired.
    """
    # Samples move from this table into chunks, so in this order a compaction can hide none.
    recent = RecentSample.objects.filter(stream=stream_id, t_ms__range=(start_ms, end_ms)).order_by("t_ms")
    rows = [
        (t, step, bytes(packed)) for t, step, packed in recent.values_list("t_ms", "interval_s", "metrics")
    ]
    chunks = Chunk.objects.filter(stream=stream_id)
    stored = chunks.filter(step_s=RAW, rolled_up=True).aggregate(
        from_ms=Min("period_ms"), rows=Sum("rows", filter=Q(last_ms__gte=start_ms, first_ms__lte=end_ms))
    )
    step_s = max((step_s for step_s in ROLLUP_STEPS_S if step_s <= coarsest_s), default=RAW)
    if step_s != RAW and (stored["rows"] or 0) > FEW_SAMPLES:
        wanted, rolled_end_ms = Q(step_s=RAW, rolled_up=False) | Q(step_s=step_s), end_ms
    else:
        step_s = step_s or ROLLUP_STEPS_S[0]
        wanted, rolled_end_ms = Q(step_s=RAW), min(end_ms, stored["from_ms"] or end_ms)
        if start_ms < rolled_end_ms:
            wanted |= Q(step_s=step_s, first_ms__lte=rolled_end_ms)

    touching = chunks.filter(wanted, last_ms__gte=start_ms, first_ms__lte=end_ms)
    raw, rolled = _decoded(touching, metrics)
    samples = between(joined([*raw, from_samples(rows, metrics)]), start_ms, end_ms)
    steps = between(joined(rolled), start_ms, rolled_end_ms)
    t_s = samples[TIME_MS] / 1000
    return {
        metric: interleaved(
            [
                _of_rollups(steps, metric, step_s),
                of_samples(t_s, samples[INTERVAL_S], column_of(samples, metric)),
            ]
        )
        for metric in metrics
    }


def _decoded(chunks: QuerySet[Chunk], metrics: Collection[str]) -> tuple[Sequence[Table], Sequence[Table]]:
    names = {TIME_MS, INTERVAL_S, *metrics, *(name for metric in metrics for name in column_names(metric))}
    raw: list[Table] = []
    rolled: list[Table] = []
    # Sorted here, since the database would sort the blobs along with their keys.
    for _, _, step_s, columns in sorted(chunks.values_list("period_ms", "id", "step_s", "columns")):
        (raw if step_s == RAW else rolled).append(column_codec.decode(columns, names))
    return raw, rolled


def _of_rollups(steps: Table, metric: str, step_s: int) -> MetricTrace:
    # A sample is up to a step away from the row that holds it, which matters where samples are rare.
    interval_s = np.where(steps[INTERVAL_S] > step_s / 2, steps[INTERVAL_S] + step_s, step_s)
    low, mean, high, count = (column_of(steps, name) for name in column_names(metric))
    return MetricTrace(steps[TIME_MS] / 1000, interval_s, low, mean, high, count).known()
