"""Keeps the culprits that were seen among a server's sessions, for the runs of that time."""

from collections.abc import Sequence
from dataclasses import asdict

from apps.analysis.causes.model import Event
from apps.collectors.culprit_events import event_of
from apps.collectors.culprits import MAX_GAP_S, CulpritSighting, merged
from apps.telemetry.models import SessionSighting


def add_sightings(source_id: int, sightings: Sequence[CulpritSighting]) -> None:
    """Stores the sightings, merged with any that they continue. Call it in a transaction."""
    recent = SessionSighting.objects.filter(
        source=source_id,
        session__in={seen.session for seen in sightings},
        end_s__gte=min(seen.start_s for seen in sightings) - MAX_GAP_S,
    )
    joined = merged([*map(_sighting, recent), *sightings])
    recent.delete()
    SessionSighting.objects.bulk_create(
        SessionSighting(source_id=source_id, **asdict(seen)) for seen in joined
    )


def events_of(source_id: int, start_ms: int, end_ms: int) -> tuple[Event, ...]:
    rows = SessionSighting.objects.filter(
        source=source_id, end_s__gte=start_ms / 1000, start_s__lte=end_ms / 1000
    )
    return tuple(event_of(_sighting(row)) for row in rows.order_by("start_s", "id"))


def _sighting(row: SessionSighting) -> CulpritSighting:
    return CulpritSighting(**{name: getattr(row, name) for name in CulpritSighting.__dataclass_fields__})
