"""Packs columns of numbers into a small, versioned, lossless blob.

Layout: a version byte, the length of a JSON header (4 bytes, little-endian), the header, then one zstd
frame a column. Tools print few decimals, so most columns are stored as scaled integers.
"""

import json
from collections.abc import Collection
from typing import Any

import numpy as np
import zstandard
from numpy.typing import NDArray

from apps.formats.model import Column, Series

FORMAT_VERSION = 1
MOST_DECIMALS = 6
LARGEST_EXACT_INTEGER = 2**53


def encode(series: Series) -> bytes:
    entries, frames = [], []
    for name, column in series.items():
        entry, raw = _encode_column(np.asarray(column, dtype="<f8"))
        frames.append(zstandard.compress(raw))
        entries.append({"name": name, "bytes": len(frames[-1]), **entry})
    header = json.dumps(entries, separators=(",", ":")).encode()
    return b"".join([bytes([FORMAT_VERSION]), len(header).to_bytes(4, "little"), header, *frames])


def decode(blob: bytes | memoryview, names: Collection[str] | None = None) -> dict[str, Column]:
    """Unpack every column, or those of `names` that are there."""
    view = memoryview(blob).cast("B")
    entries, offset = _header(view)
    series = {}
    for entry in entries:
        if names is None or entry["name"] in names:
            raw = zstandard.decompress(view[offset : offset + entry["bytes"]])
            series[entry["name"]] = _decode_column(entry, raw)
        offset += entry["bytes"]
    return series


def column_names(blob: bytes | memoryview) -> list[str]:
    return [entry["name"] for entry in _header(memoryview(blob).cast("B"))[0]]


def _header(view: memoryview) -> tuple[list[dict[str, Any]], int]:
    """Its entries, and where the first frame begins."""
    if view[0] != FORMAT_VERSION:
        raise ValueError(f"Series format {view[0]} was written by a newer BenchHub.")
    offset = 5 + int.from_bytes(view[1:5], "little")
    return json.loads(bytes(view[5:offset])), offset


def _encode_column(column: Column) -> tuple[dict[str, Any], bytes]:
    absent = np.isnan(column)
    scaled = _as_scaled_integers(column[~absent])
    if scaled is None:
        return {"rows": len(column)}, _to_planes(column.view("<u8"), 8)
    decimals, integers = scaled
    steps = np.diff(integers, prepend=0)
    words = ((steps << 1) ^ (steps >> 63)).view("<u8")  # zigzag: small steps of either sign stay small
    width = (int(words.max(initial=1)).bit_length() + 7) // 8
    gaps = np.packbits(absent).tobytes() if absent.any() else b""
    entry = {"rows": len(column), "decimals": decimals, "width": width, "gaps": len(gaps)}
    return entry, gaps + _to_planes(words, width)


def _decode_column(entry: dict[str, Any], raw: bytes) -> Column:
    if "decimals" not in entry:
        return _from_planes(raw, 8).view("<f8")
    words = _from_planes(raw[entry["gaps"] :], entry["width"]).view("<i8")
    values: Column = np.cumsum((words >> 1) ^ -(words & 1)) / 10.0 ** entry["decimals"]
    if not entry["gaps"]:
        return values
    absent = np.unpackbits(np.frombuffer(raw, np.uint8, entry["gaps"]), count=entry["rows"]).astype(bool)
    column = np.full(entry["rows"], np.nan)
    column[~absent] = values
    return column


def _as_scaled_integers(values: Column) -> tuple[int, NDArray[np.int64]] | None:
    largest = float(np.abs(values).max(initial=0))
    for decimals in range(MOST_DECIMALS + 1):
        scale = 10.0**decimals
        if largest * scale >= LARGEST_EXACT_INTEGER:
            break
        # The first few values rule out most scales cheaply.
        if all(np.array_equal(np.rint(part * scale) / scale, part) for part in (values[:64], values)):
            return decimals, np.rint(values * scale).astype("<i8")
    return None


def _to_planes(words: NDArray[np.uint64], width: int) -> bytes:
    """All the lowest bytes, then all the next: like bytes side by side compress better."""
    return np.ascontiguousarray(words).view(np.uint8).reshape(-1, 8)[:, :width].T.tobytes()


def _from_planes(raw: bytes, width: int) -> NDArray[np.uint64]:
    planes = np.frombuffer(raw, np.uint8).reshape(width, len(raw) // width)
    words = np.zeros((planes.shape[1], 8), np.uint8)
    words[:, :width] = planes.T
    return words.view("<u8").ravel()
