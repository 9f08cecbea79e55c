"""The runs of a dry run, between the worker and the reply."""

from collections.abc import Mapping, Sequence
from typing import Any

import orjson
import zstandard

from apps.runs.models import Upload


def pack_preview(runs: Sequence[Mapping[str, Any]]) -> bytes | None:
    return zstandard.compress(orjson.dumps(runs), 1) if runs else None


def previewed_runs(upload: Upload) -> list[dict[str, Any]]:
    return orjson.loads(zstandard.decompress(upload.preview)) if upload.preview else []
