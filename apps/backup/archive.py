"""The backup format: a zip file with a manifest and, for each table, one JSON array a row."""

import base64
import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import date, time, timedelta
from typing import Any
from uuid import UUID

from django.db import models
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.state import ProjectState

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
# A session's key is as good as a password.
LEFT_OUT = ("django_session",)

Migration = tuple[str, str]


class BadBackup(Exception):
    """A backup cannot be written or restored. The message is for the user."""


@dataclass(frozen=True)
class Manifest:
    format_version: int
    benchhub_version: str
    made_at: str
    migrations: list[Migration]
    columns: dict[str, list[str]]
    row_counts: dict[str, int]
    key_fingerprint: str
    secret_key: str | None = field(repr=False)


def tables_after(loader: MigrationLoader, migrations: Collection[Migration]) -> dict[str, type[models.Model]]:
    """Returns the models, by table name, as they were after those migrations."""
    state = loader.project_state(list(migrations)) if migrations else ProjectState()
    found = {model._meta.db_table: model for model in state.apps.get_models(include_auto_created=True)}
    return {name: model for name, model in sorted(found.items()) if name not in LEFT_OUT}


def member_of(table: str) -> str:
    return f"tables/{table}.jsonl"


def write_row(values: Sequence[Any]) -> bytes:
    return json.dumps(values, default=_as_text, separators=(",", ":")).encode() + b"\n"


def read_row(line: bytes, fields: Sequence[models.Field]) -> list[Any]:
    """Parse one line into the fields' values. Bytes are in base64."""
    return [
        None if value is None else field.to_python(value)
        for field, value in zip(fields, json.loads(line), strict=True)
    ]


def _as_text(value: Any) -> str:
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, UUID | timedelta):
        return str(value)
    raise TypeError(f"A backup cannot hold a {type(value).__name__}.")
