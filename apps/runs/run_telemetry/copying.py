"""Copies a run's span out of the telemetry store, where it would expire."""

import time
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
from django.utils import timezone

from apps.analysis.quantities import duration
from apps.collectors.registry import HISTORY_KINDS
from apps.hosts.models import hosts_named
from apps.recordings.model import MARGIN_S, Recording
from apps.recordings.run_context import RunContext
from apps.runs.models import HistoryFetch, Run
from apps.telemetry import spans
from apps.telemetry.models import AGENT, Source, Stream
from apps.telemetry.sightings import events_of
from apps.telemetry.store.tables import TIME_MS, joined, rows_of
from apps.telemetry.store.writing import LATE_AFTER_S

POLLED = "polled"  # the clock of BenchHub's workers
# A source read every second has its sample of a run's last moment stored within this time.
LAST_SAMPLE_WAIT_S = 3
MAX_RUN_S = 31 * 86_400


def clock_of(source: Source, context: RunContext) -> str:
    host = source.host.name_among(context.hosts)
    if source.kind in HISTORY_KINDS:
        return f"Prometheus for {host}"
    return f"agent on {host}" if source.kind == AGENT else POLLED


def span_ms(context: RunContext, clock: str) -> tuple[int, int]:
    """Returns the start and end of the telemetry to keep, in epoch milliseconds on that clock."""
    assert context.started_at
    zero_s = context.started_at.timestamp() - context.offsets_s.get(clock, 0)
    return round((zero_s + context.start_s - MARGIN_S) * 1000), round(
        (zero_s + context.end_s + MARGIN_S) * 1000
    )


def has_span(context: RunContext) -> bool:
    return bool(context.hosts and context.started_at and 0 < context.end_s <= MAX_RUN_S)


def copy_span(context: RunContext, kept: Mapping[int, Recording]) -> dict[int, Recording]:
    """Returns the run's telemetry by source id. Samples in `kept` stay if the store no longer has them."""
    if not has_span(context):
        return {}
    streams = Stream.objects.filter(source__host__in=hosts_named(context.hosts), slow=False).order_by(
        "source"
    )
    streams = streams.exclude(source__kind__in=HISTORY_KINDS)  # their own times are the exact ones
    copies = {}
    for stream in streams.select_related("source__host").defer("latest", "source__memory"):
        if copy := _copy(context, stream, kept.get(stream.source_id)):
            copies[stream.source_id] = copy
    return copies


def schedule_history_fetches(run: Run) -> None:
    """Schedules a fetch of the run's span from each Prometheus source of its hosts."""
    sources = Source.objects.filter(
        host__in=hosts_named(run.hosts) if run.started_at else [], kind__in=HISTORY_KINDS
    )
    for source_id in sources.values_list("id", flat=True):
        afresh = {"due_at": timezone.now(), "attempts": 0}
        HistoryFetch.objects.update_or_create(run=run, source_id=source_id, defaults=afresh)


def next_copy_at(context: RunContext) -> datetime | None:
    """Returns when to copy again, or None if the span is over. For late samples, see late_samples.py."""
    if not has_span(context):
        return None
    end_s = span_ms(context, POLLED)[1] / 1000
    now_s, run_end_s = time.time(), end_s - MARGIN_S
    later_s = [due_s for due_s in (run_end_s + 10, end_s + LATE_AFTER_S) if due_s > now_s]
    return datetime.fromtimestamp(min(later_s[0], now_s + 3600), UTC) if later_s else None


def await_last_samples(context: RunContext) -> None:
    """Waits briefly for the last samples of a run that has just ended, since it may end in a stall."""
    if not has_span(context):
        return
    end_ms = span_ms(context, POLLED)[1] - MARGIN_S * 1000
    behind = Stream.objects.filter(
        source__host__in=hosts_named(context.hosts),
        slow=False,
        latest_ms__range=(end_ms - LAST_SAMPLE_WAIT_S * 1000, end_ms - 1),
    )
    while abs(time.time() - end_ms / 1000) < LAST_SAMPLE_WAIT_S and behind.exists():
        time.sleep(0.1)


def _copy(context: RunContext, stream: Stream, kept: Recording | None) -> Recording | None:
    source = stream.source
    start_ms, end_ms = span_ms(context, clock_of(source, context))
    found = spans.read_samples(stream, start_ms, end_ms)
    is_kept = kept is not None and ((kept.t_s >= start_ms / 1000) & (kept.t_s <= end_ms / 1000)).any()
    if not len(found.t_s) and not is_kept:
        found = spans.read_rollups(stream, start_ms, end_ms)
    if not len(found.t_s):
        return None
    fresh = Recording(
        kind=source.kind,
        origin=source.display_url,
        clock=clock_of(source, context),
        time_base="epoch",
        t_s=found.t_s,
        metrics=found.metrics,
        host=source.host.name_among(context.hosts),
        instance=source.instance or "",
        unanswered=tuple(spans.unanswered_polls(source.pk, start_ms, end_ms)),
        variables=spans.variables_at(source.pk, end_ms - MARGIN_S * 1000),
        warnings=(f"These are means over {duration(found.means_of_s)}.",) if found.means_of_s else (),
        events=events_of(source.pk, start_ms, end_ms),
    )
    return fresh if kept is None else with_older(fresh, kept)


def with_older(fresh: Recording, kept: Recording) -> Recording:
    """Returns `fresh`, with the samples and events of `kept` that it no longer has."""
    outside = (kept.t_s < fresh.t_s[0]) | (kept.t_s > fresh.t_s[-1])
    older = rows_of({TIME_MS: kept.t_s, **kept.metrics}, outside)
    metrics = joined([{TIME_MS: fresh.t_s, **fresh.metrics}, older])
    # An event that has gone on since it was kept has the same start.
    starts = {(event.start_s, event.kind) for event in fresh.events}
    expired = [event for event in kept.events if (event.start_s, event.kind) not in starts]
    return replace(
        fresh,
        t_s=metrics.pop(TIME_MS),
        metrics={name: column for name, column in metrics.items() if not np.isnan(column).all()},
        unanswered=tuple(sorted({*fresh.unanswered, *kept.unanswered})),
        variables=fresh.variables or kept.variables,
        events=tuple(sorted([*fresh.events, *expired])),
    )
