"""Samples as columns of equal length, with NaN for what was not read."""

from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np
import orjson
import zstandard
from numpy.typing import NDArray

from apps.formats.model import Column

Table = dict[str, Column]

# No metric's name begins with a space.
TIME_MS = " t"
INTERVAL_S = " interval"


def pack(metrics: Mapping[str, float]) -> bytes:
    return zstandard.compress(orjson.dumps(metrics), 1)


def unpack(packed: bytes | memoryview) -> dict[str, float]:
    return orjson.loads(zstandard.decompress(packed)) if len(packed) else {}


def from_samples(rows: Sequence[tuple[int, float, bytes]], names: Collection[str] | None = None) -> Table:
    """Builds a table from (time, interval, packed metrics) rows, with all metrics or only `names`."""
    readings = [unpack(packed) for _, _, packed in rows]
    found = sorted({name for reading in readings for name in reading}) if names is None else names
    return {
        TIME_MS: np.array([row[0] for row in rows], dtype=float),
        INTERVAL_S: np.array([row[1] for row in rows], dtype=float),
        **{name: np.array([reading.get(name, np.nan) for reading in readings], float) for name in found},
    }


def joined(tables: Iterable[Table]) -> Table:
    """Merges tables in time order. Of two rows with one time, the earlier table's is kept."""
    parts = [table for table in tables if len(table[TIME_MS])]
    if not parts:
        return {TIME_MS: np.empty(0), INTERVAL_S: np.empty(0)}
    times = np.concatenate([part[TIME_MS] for part in parts])
    order = slice(None) if (np.diff(times) > 0).all() else np.unique(times, return_index=True)[1]
    return {
        name: np.concatenate([column_of(part, name) for part in parts])[order]
        for name in sorted({name for part in parts for name in part})
    }


def column_of(table: Table, name: str) -> Column:
    return table[name] if name in table else np.full(len(table[TIME_MS]), np.nan)


def rows_of(table: Table, chosen: NDArray[np.bool_]) -> Table:
    return table if chosen.all() else {name: column[chosen] for name, column in table.items()}


def between(table: Table, start_ms: int, end_ms: int) -> Table:
    return rows_of(table, (table[TIME_MS] >= start_ms) & (table[TIME_MS] <= end_ms))
