"""What the upload page shows of a table, so that the user can choose its columns."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class TablePreview:
    path: str
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    # The table fields of ReadOptions, as far as they were settled.
    chosen: Mapping[str, str]
