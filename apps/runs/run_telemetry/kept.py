"""Stores recordings in the database, and loads them."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, fields
from typing import Any

from django.db import transaction
from django.db.models import Q

from apps.analysis.causes.model import Event
from apps.formats.series.column_codec import decode, encode
from apps.recordings.model import Recording
from apps.runs.models import KeptFile, KeptRecording, Run
from apps.telemetry.store.tables import TIME_MS

DESCRIBED = [field.name for field in fields(Recording) if field.name not in ("t_s", "metrics")]


@dataclass(frozen=True)
class PackedRecording:
    about: dict[str, Any]
    columns: bytes


def pack(recording: Recording) -> PackedRecording:
    about = {name: getattr(recording, name) for name in DESCRIBED} | {"variables": dict(recording.variables)}
    return PackedRecording(about, encode({TIME_MS: (recording.t_s * 1000).round(), **recording.metrics}))


def unpack(row: KeptRecording, names: Collection[str] | None = None) -> Recording:
    metrics = decode(row.columns, None if names is None else {TIME_MS, *names})
    about = row.about | {
        "unanswered": tuple(map(tuple, row.about["unanswered"])),
        "warnings": tuple(row.about["warnings"]),
        "events": tuple(Event(*event) for event in row.about.get("events", ())),
    }
    return Recording(t_s=metrics.pop(TIME_MS) / 1000, metrics=metrics, **about)


def save_copies(run_id: int, copies: Iterable[tuple[int, PackedRecording]]) -> None:
    """Stores each (source id, recording) in place of the run's earlier copy from that source."""
    for source_id, packed in copies:
        KeptRecording.objects.filter(run=run_id, source=source_id).delete()
        KeptRecording.objects.create(run_id=run_id, source=source_id, **vars(packed))


def save_file(file: KeptFile, packed: Iterable[PackedRecording]) -> None:
    with transaction.atomic():
        file.recordings.all().delete()
        KeptRecording.objects.bulk_create(KeptRecording(file=file, **vars(one)) for one in packed)


def load_copies(run_id: int) -> dict[int, Recording]:
    return {row.source or 0: unpack(row) for row in KeptRecording.objects.filter(run=run_id)}


def recordings_of(run: Run, names: Collection[str] | None = None) -> list[Recording]:
    """Returns the run's recordings: copies first, then files.

    Copies from a host that the run no longer names are skipped but not deleted, so that a mistaken edit loses
    nothing.
    """
    rows = KeptRecording.objects.filter(Q(run=run) | Q(file__in=run.files.all())).order_by("id")
    in_use = (row for row in rows if row.file_id or (run.started_at and row.about["host"] in run.hosts))
    return [unpack(row, names) for row in sorted(in_use, key=lambda row: row.file_id is not None)]
