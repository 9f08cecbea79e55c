"""Judges whether a source is working, failing or silent."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal, get_args

from django.db.models import OuterRef, QuerySet, Subquery
from django.db.models.functions import Now
from django.utils import timezone

from apps.telemetry.models import Lease, Source, Stream

State = Literal["failing", "silent", "waiting", "warning", "ok"]  # the worst first

SILENT_AFTER_INTERVALS = 3
SILENCE_ALLOWED_S = 30  # beyond those: an agent sends in batches, and a lease takes a while to lapse


@dataclass(frozen=True)
class Health:
    state: State
    last_sample_at: datetime | None
    failing_since: datetime | None = None  # set when failing or silent
    detail: str | None = None
    remedy: str | None = None
    warnings: tuple[str, ...] = ()


def watched_sources() -> QuerySet[Source]:
    """Returns all sources with what `health_of` needs, so that it makes no query of its own."""
    latest = Stream.objects.filter(source=OuterRef("pk"), slow=False).values("latest_ms")
    return Source.objects.select_related("host").defer("memory").annotate(latest_ms=Subquery(latest))


def health_of(source: Source) -> Health:
    latest_ms = vars(source if "latest_ms" in vars(source) else watched_sources().get(pk=source.pk))[
        "latest_ms"
    ]
    last_at = moment_of(latest_ms) if latest_ms else None
    if source.failing_since:
        return Health("failing", last_at, source.failing_since, source.last_error, source.remedy)
    since = max(filter(None, [last_at, source.corrected_at]), default=source.created_at)
    if not is_recent(since, source.interval_s if since == last_at else 0):
        return Health("silent", last_at, since, _silence(source))
    if since != last_at:
        return Health("waiting", last_at)
    warnings = tuple(dict.fromkeys([*source.warnings, *source.slow_warnings]))
    return Health("warning" if warnings else "ok", last_at, warnings=warnings)


def worst(states: Iterable[State]) -> State | None:
    return min(states, key=get_args(State).index, default=None)


def is_recent(read_at: datetime, interval_s: float) -> bool:
    return timezone.now() - read_at <= timedelta(
        seconds=SILENT_AFTER_INTERVALS * interval_s + SILENCE_ALLOWED_S
    )


def is_current(stream: Stream) -> bool:
    """Returns whether the stream's source is working and its latest sample is recent."""
    source = stream.source
    interval_s = (stream.slow and source.slow_interval_s) or source.interval_s
    return not source.failing_since and is_recent(moment_of(stream.latest_ms or 0), interval_s)


def moment_of(t_ms: int) -> datetime:
    return datetime.fromtimestamp(t_ms / 1000, UTC)


def live_leases() -> QuerySet[Lease]:
    """Returns the leases that have not expired by the database's clock, on which all machines agree."""
    return Lease.objects.filter(until__gt=Now())


def _silence(source: Source) -> str:
    if not source.is_polled:
        return (
            "The agent has stopped sending. Is `benchhub agent` running on the host, and is its clock right?"
        )
    if source.worker:
        return f"Nothing is being read. Is the worker named “{source.worker}” running?"
    return "Nothing is being read. Is `benchhub worker` running?"
