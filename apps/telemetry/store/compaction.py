"""Moves recent samples into chunks, and rolls a period up once it is over.

Within a period, small chunks are appended and now and then merged. A late sample makes a new small chunk in
a period that is over, so that the period is merged and rolled up again.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from django.db import transaction
from django.db.models import Count, F, Min, Q, QuerySet

from apps.formats.series import column_codec
from apps.telemetry.models import Chunk, RecentSample, Source, Stream
from apps.telemetry.store.periods import PERIOD_MS, RAW, ROLLUP_STEPS_S, period_of
from apps.telemetry.store.rollups import roll_up
from apps.telemetry.store.tables import TIME_MS, Table, from_samples, joined

MAX_RECENT_SAMPLES = 120  # reading that many takes a few milliseconds
MAX_SMALL_CHUNKS = 8
SAMPLES_AT_ONCE = 5000
GRACE_MS = 120_000  # a period stays open this long for polls that began in it


@dataclass
class CompactionPlan:
    """The rows that one compaction replaces, and the chunks that replace them."""

    used_samples: list[int] = field(default_factory=list)
    used_chunks: list[int] = field(default_factory=list)
    new_chunks: list[Chunk] = field(default_factory=list)


def compact_due(at_ms: int, budget_s: float, sources: QuerySet[Source] | None = None) -> None:
    """Compacts those sources, or all. What the budget leaves undone is still due at the next call."""
    deadline = time.monotonic() + budget_s
    open_from_ms = period_of(at_ms - GRACE_MS)
    own = Q() if sources is None else Q(stream__source__in=sources)
    piled = (
        RecentSample.objects.filter(own).values("stream").annotate(count=Count("t_ms"), first_ms=Min("t_ms"))
    )
    crowded = piled.filter(Q(count__gte=MAX_RECENT_SAMPLES) | Q(first_ms__lt=open_from_ms))
    over = Chunk.objects.filter(own, step_s=RAW, rolled_up=False, period_ms__lt=open_from_ms)
    due = [
        *crowded.order_by("-count").values_list("stream", flat=True),
        *over.values_list("stream", flat=True),
    ]
    for stream_id in dict.fromkeys(due):
        while _compact_oldest_period(stream_id, at_ms):
            if time.monotonic() > deadline:
                return
        if time.monotonic() > deadline:
            return


def _compact_oldest_period(stream_id: int, at_ms: int) -> bool:
    """Compacts the stream's oldest period that is due. Returns whether there may be more."""
    version = Stream.objects.filter(pk=stream_id).values_list("version", flat=True).first()
    open_from_ms = period_of(at_ms - GRACE_MS)
    recent = RecentSample.objects.filter(stream=stream_id).order_by("t_ms")
    over = Chunk.objects.filter(stream=stream_id, step_s=RAW, rolled_up=False, period_ms__lt=open_from_ms)
    starts = [*recent.values_list("t_ms", flat=True)[:1], *over.values_list("period_ms", flat=True)]
    if version is None or not starts:
        return False
    period_ms = period_of(min(starts))
    within = recent.filter(t_ms__gte=period_ms, t_ms__lt=period_ms + PERIOD_MS[RAW])
    rows = list(within.values_list("id", "t_ms", "interval_s", "metrics")[:SAMPLES_AT_ONCE])
    if period_ms >= open_from_ms and len(rows) < MAX_RECENT_SAMPLES:
        return False
    plan = CompactionPlan(used_samples=[row[0] for row in rows])
    samples = from_samples([(t_ms, interval_s, bytes(packed)) for _, t_ms, interval_s, packed in rows])
    _add_chunks(plan, stream_id, period_ms, samples, is_over=period_ms < open_from_ms)
    return _commit(plan, stream_id, version)


def _add_chunks(plan: CompactionPlan, stream_id: int, period_ms: int, samples: Table, is_over: bool) -> None:
    chunks = Chunk.objects.filter(stream=stream_id, step_s=RAW, period_ms=period_ms).order_by("id")
    if is_over or chunks.count() >= MAX_SMALL_CHUNKS:
        samples = joined([*_take(plan, list(chunks)), samples])
    if not len(samples[TIME_MS]):
        return  # another compaction was here first
    plan.new_chunks.append(chunk_of(stream_id, RAW, samples, rolled_up=is_over))
    for step_s in ROLLUP_STEPS_S if is_over else ():
        held = Chunk.objects.filter(stream=stream_id, step_s=step_s, period_ms=period_of(period_ms, step_s))
        rolled = joined([roll_up(samples, step_s), *_take(plan, list(held))])
        plan.new_chunks.append(chunk_of(stream_id, step_s, rolled))


def _take(plan: CompactionPlan, chunks: Sequence[Chunk]) -> list[Table]:
    plan.used_chunks += [chunk.pk for chunk in chunks]
    return [column_codec.decode(chunk.columns) for chunk in chunks]


def chunk_of(stream_id: int, step_s: int, table: Table, rolled_up: bool = False) -> Chunk:
    first_ms, last_ms = int(table[TIME_MS][0]), int(table[TIME_MS][-1])
    return Chunk(
        stream_id=stream_id,
        step_s=step_s,
        period_ms=period_of(first_ms, step_s),
        rolled_up=rolled_up,
        first_ms=first_ms,
        last_ms=last_ms,
        rows=len(table[TIME_MS]),
        columns=column_codec.encode(table),
    )


@transaction.atomic
def _commit(plan: CompactionPlan, stream_id: int, version: int) -> bool:
    if not Stream.objects.filter(pk=stream_id, version=version).update(version=F("version") + 1):
        return False
    RecentSample.objects.filter(pk__in=plan.used_samples).delete()
    Chunk.objects.filter(pk__in=plan.used_chunks).delete()
    Chunk.objects.bulk_create(plan.new_chunks)
    return True
