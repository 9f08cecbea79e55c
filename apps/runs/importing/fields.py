"""Reads an upload's stored fields."""

import json
from collections.abc import Mapping
from dataclasses import fields as dataclass_fields
from datetime import datetime
from typing import Any

from apps.formats.options import ReadOptions

DEFAULT_EXPERIMENT = "unsorted"

# The fields that do not affect a run's names.
TRANSPORT_FIELDS = ("dry_run", "filename", "leave_out", "recording")


def read_options(fields: Mapping[str, Any]) -> ReadOptions:
    options = {
        field.name: fields[field.name] for field in dataclass_fields(ReadOptions) if field.name in fields
    }
    if "started_at" in options:
        options["started_at"] = datetime.fromisoformat(options["started_at"])
    return ReadOptions(**options)


def experiment_slug(fields: Mapping[str, Any]) -> str:
    return str(fields.get("experiment") or DEFAULT_EXPERIMENT)


def naming_of(fields: Mapping[str, Any]) -> str:
    """Returns a key that is equal for two uploads whose fields name their runs alike."""
    given = {name: value for name, value in fields.items() if value and name not in TRANSPORT_FIELDS}
    return json.dumps({**given, "experiment": experiment_slug(fields)}, sort_keys=True)
