"""Reads a host's metrics over time, across all its sources."""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from django.db.models import Sum

from apps.collectors.catalogue import describe_metric
from apps.hosts.models import Host
from apps.telemetry.models import Chunk, Stream
from apps.telemetry.store import traces
from apps.telemetry.store.alignment import Aligned, aligned
from apps.telemetry.store.periods import RAW, ROLLUP_STEPS_S
from apps.telemetry.store.reading import read_traces
from apps.telemetry.store.traces import MetricTrace

MAX_VALUES = 5_000_000  # samples unpacked for one request

ByInstance = dict[str | None, list[Stream]]


class BadQuery(ValueError):
    def __init__(self, field: str, detail: str) -> None:
        super().__init__(detail)
        self.field = field


@dataclass(frozen=True)
class Query:
    metrics: Sequence[str]
    start_s: float
    end_s: float
    instance: str | None = None
    points: int | None = None
    means: bool = False

    @property
    def range_ms(self) -> tuple[int, int]:
        return round(self.start_s * 1000), round(self.end_s * 1000)


def host_series(host: Host, query: Query) -> Aligned:
    """Returns the queried metrics on one time axis.

    One that several instances have is their sum. Raises BadQuery where a sum means nothing.
    """
    streams = _streams_of(host)
    instances = {stream.source.instance for stream in streams}
    if query.instance is not None and query.instance not in instances:
        raise BadQuery("instance", f"This host has no such instance. It has: {_named(instances)}.")
    holders = {metric: _streams_with(streams, metric, query.instance) for metric in query.metrics}
    wanted: dict[int, list[str]] = defaultdict(list)
    for metric, by_instance in holders.items():
        if len(by_instance) > 1 and not describe_metric(metric).additive:
            raise BadQuery(
                "instance", f"A sum of {metric} means nothing. Pick one of: {_named(by_instance)}."
            )
        for stream in (stream for group in by_instance.values() for stream in group):
            wanted[stream.pk].append(metric)
    coarsest_s = _coarsest_step_s(query, wanted, any(len(held) > 1 for held in holders.values()))
    read = {pk: read_traces(pk, metrics, *query.range_ms, coarsest_s) for pk, metrics in wanted.items()}
    joined = {metric: _joined(metric, by_instance, read) for metric, by_instance in holders.items()}
    return aligned(joined, query.points, query.means)


def recent_samples(
    host: Host, metric: str, last_s: float, instance: str | None = None
) -> list[tuple[float, float | None]]:
    """Returns epoch seconds and values, the oldest first, with None for a gap. May raise BadQuery."""
    now_s = time.time()
    found = host_series(host, Query([metric], now_s - last_s, now_s, instance))
    pairs = zip(found.t.tolist(), found.series[metric].tolist(), strict=True)
    return [(t, value if value == value else None) for t, value in pairs]


def _streams_of(host: Host) -> list[Stream]:
    streams = Stream.objects.filter(source__host=host).select_related("source").defer("source__memory")
    return list(streams.order_by("source__interval_s", "id"))


def _streams_with(streams: Sequence[Stream], metric: str, instance: str | None) -> ByInstance:
    """Returns the streams that have the metric, by instance."""
    found: ByInstance = defaultdict(list)
    for stream in streams:
        if metric in stream.names and (instance is None or stream.source.instance in (None, instance)):
            found[stream.source.instance].append(stream)
    # An agent may push any name, and what it pushes is never added to a database's own value.
    return {name: group for name, group in found.items() if name is not None or len(found) == 1}


def _named(instances: Iterable[str | None]) -> str:
    return ", ".join(sorted(filter(None, instances))) or "none"


def _coarsest_step_s(query: Query, wanted: dict[int, list[str]], has_sums: bool) -> float:
    """Returns the longest roll-up step that can answer the query, or 0 for raw samples."""
    start_ms, end_ms = query.range_ms
    chunks = Chunk.objects.filter(stream__in=wanted, step_s=RAW, last_ms__gte=start_ms, first_ms__lte=end_ms)
    stored = chunks.values_list("stream").annotate(samples=Sum("rows"))
    is_too_much = sum(samples * len(wanted[pk]) for pk, samples in stored) > MAX_VALUES
    if query.points is None:
        if is_too_much:
            raise BadQuery(
                "points", f"That is over {MAX_VALUES:,} values. Give `points`, or a shorter range."
            )
        return 0
    # Half the points that were asked for are worth a far smaller read.
    step_s = 2 * (query.end_s - query.start_s) / (query.points if query.means else query.points // 2)
    if is_too_much:
        return max(step_s, ROLLUP_STEPS_S[0])
    # The extremes of a sum cannot be had from the extremes of its parts.
    return 0 if has_sums else step_s


def _joined(metric: str, by_instance: ByInstance, read: dict[int, dict[str, MetricTrace]]) -> MetricTrace:
    parts = []
    for group in by_instance.values():
        trace = traces.patched([read[stream.pk][metric] for stream in group])
        added_s = min(stream.source.created_at.timestamp() for stream in group)
        parts.append((trace, min([added_s, *trace.t_s[:1]])))
    if len(parts) > 1:
        return traces.summed(parts)
    return parts[0][0] if parts else traces.EMPTY
