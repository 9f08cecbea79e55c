"""Packs a dry run's runs for the database, where they wait between the worker and the reply."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

import orjson
import zstandard

from apps.formats.model import ParsedRun
from apps.runs.models import Upload

NAMED_BY = ("tool", "paths", "variant", "workload", "concurrency", "labels", "started_at", "complete")


def pack_preview(runs: Sequence[Mapping[str, Any]]) -> bytes | None:
    return zstandard.compress(orjson.dumps(runs), 1) if runs else None


def previewed_runs(upload: Upload) -> list[dict[str, Any]]:
    return orjson.loads(zstandard.decompress(upload.preview)) if upload.preview else []


def pack_unnamed(runs: Sequence[ParsedRun]) -> bytes | None:
    """Packs the fields of the runs that are needed to name them again."""
    return pack_preview([{name: getattr(run, name) for name in NAMED_BY} for run in runs])


def unnamed_runs(upload: Upload) -> list[ParsedRun]:
    rows = orjson.loads(zstandard.decompress(upload.unnamed)) if upload.unnamed else []
    for row in rows:
        row["paths"] = tuple(row["paths"])
        row["started_at"] = row["started_at"] and datetime.fromisoformat(row["started_at"])
    return [ParsedRun(**row) for row in rows]
