"""Packs columns of numbers into a small, versioned, lossless blob.

Layout: a version byte; the number of columns and the length of the header, as 4 bytes each; the header, in
zstd, with each field of ColumnEncoding for all columns and then their names; and a zstd frame for each
column that is not a straight line. Tools print few decimals, so most columns are stored as integers.
"""

import struct
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
import orjson
import zstandard
from numpy.typing import NDArray

from apps.formats.model import Column, Series

FORMAT_VERSION = 2
OPENING = struct.Struct("<BII")
MAX_DECIMALS = 6
AS_FLOATS = -1
MAX_EXACT_INTEGER = 2**53
TRIAL_ROWS = 2048
MAIN_COLUMNS = ("t_s", "throughput")

Integers = NDArray[np.int64]


class ColumnEncoding(NamedTuple):
    """How one column is encoded.

    `base + unit * word` is a value times `10 ** decimals`; with `steps`, its rise, from `first` on.
    """

    rows: int
    decimals: int = AS_FLOATS
    steps: int = 0
    first: int = 0
    base: int = 0
    unit: int = 1
    width: int = 8  # bytes of a word
    gap_bytes: int = 0  # a bit for each row, set where it is absent
    frame_bytes: int = 0


class RunBlobs(NamedTuple):
    """A run's encoded series. MAIN_COLUMNS are kept apart from the others, which most pages do not read."""

    main: bytes
    rest: bytes


def encode_run(series: Series) -> RunBlobs:
    main = {name: column for name, column in series.items() if name in MAIN_COLUMNS}
    return RunBlobs(encode(main), encode({name: series[name] for name in series if name not in main}))


def encode(series: Series) -> bytes:
    compress = zstandard.ZstdCompressor(level=3).compress
    entries, frames = [], []
    for column in series.values():
        entry, parts = _encode_column(np.asarray(column, dtype="<f8"))
        frames.append(_frame(parts) if any(parts) else b"")
        entries.append(entry._replace(frame_bytes=len(frames[-1])))
    fields = np.array(entries, "<i8").T.ravel().view("<u8")
    header = compress(b"".join(_to_planes(fields, 8)) + orjson.dumps(list(series)))
    return b"".join([OPENING.pack(FORMAT_VERSION, len(entries), len(header)), header, *frames])


def decode(blob: bytes | memoryview, names: Collection[str] | None = None) -> dict[str, Column]:
    """Unpacks every column, or those of `names` that are there."""
    view = memoryview(blob).cast("B")
    stored, fields, start = _header(view)
    ends, decompress = start + fields[-1].cumsum(), zstandard.ZstdDecompressor().decompress
    series = {}
    for place, name in enumerate(stored):
        if names is None or name in names:
            entry, end = ColumnEncoding(*fields[:, place].tolist()), ends[place]
            raw = decompress(view[end - entry.frame_bytes : end]) if entry.frame_bytes else b""
            series[name] = _decode_column(entry, raw)
    return series


def column_names(blob: bytes | memoryview) -> list[str]:
    return _header(memoryview(blob).cast("B"))[0]


def _header(view: memoryview) -> tuple[list[str], Integers, int]:
    """Returns the names, the entries field by field, and where the first frame begins."""
    version, count, length = OPENING.unpack_from(view)
    if version != FORMAT_VERSION:
        raise ValueError(f"Series format {version} is unknown. Was it written by a newer BenchHub?")
    header = memoryview(zstandard.decompress(view[OPENING.size : OPENING.size + length]))
    words = count * len(ColumnEncoding._fields)
    fields = (
        _from_planes(header[: 8 * words], 8, words).view("<i8").reshape(len(ColumnEncoding._fields), count)
    )
    return orjson.loads(header[8 * words :]), fields, OPENING.size + length


def _encode_column(column: Column) -> tuple[ColumnEncoding, list[bytes]]:
    absent = np.isnan(column)
    has_gaps = bool(absent.any())
    scaled = _as_scaled_integers(column[~absent] if has_gaps else column)
    if scaled is None:
        return ColumnEncoding(len(column)), _to_planes(np.ascontiguousarray(column).view("<u8"), 8)
    decimals, integers = scaled
    gaps = np.packbits(absent).tobytes() if has_gaps else b""
    as_steps = len(integers) > 1 and _is_smooth(integers)
    base, unit, words = _as_words(np.diff(integers) if as_steps else integers)
    width = (int(words.max(initial=0)).bit_length() + 7) // 8
    first = int(integers[0]) if as_steps else 0
    entry = ColumnEncoding(len(column), decimals, int(as_steps), first, base, unit, width, len(gaps))
    return entry, [gaps, *_to_planes(words, width)]


def _decode_column(entry: ColumnEncoding, raw: bytes) -> Column:
    if entry.decimals == AS_FLOATS:
        return _from_planes(memoryview(raw), 8, entry.rows).view("<f8")
    gaps = np.frombuffer(raw, np.uint8, entry.gap_bytes)
    known = ~np.unpackbits(gaps, count=entry.rows).view(bool) if entry.gap_bytes else None
    count = entry.rows if known is None else int(np.count_nonzero(known))
    values = _scaled_values(entry, memoryview(raw)[entry.gap_bytes :], count)
    if entry.decimals:
        values /= 10.0**entry.decimals
    if known is None:
        return values
    column = np.full(entry.rows, np.nan)
    column[known] = values
    return column


def _scaled_values(entry: ColumnEncoding, planes: memoryview, count: int) -> Column:
    """Returns the stored integers as floats.

    Floats are quicker to work in, and exact while every difference is small enough.
    """
    is_exact = abs(entry.first) + count * (abs(entry.base) + (entry.unit << 8 * entry.width)) < 2**53
    kind: Any = np.float64 if is_exact else np.int64
    values: NDArray[Any]
    if entry.width == 0 and entry.steps and entry.base and is_exact:
        values = np.arange(entry.first, entry.first + count * entry.base, entry.base, dtype=kind)
    elif entry.width == 0:
        values = (np.arange(count) if entry.steps else np.ones(count, np.int64)) * entry.base + entry.first
    else:
        values = np.empty(count, np.int64 if entry.steps else kind)
        rest = values[entry.steps :]
        rest[:] = _from_planes(planes, entry.width, count - entry.steps)
        if entry.unit != 1:
            rest *= entry.unit
        if entry.base:
            rest += entry.base
        if entry.steps:
            values[0] = entry.first
            values.cumsum(out=values)
    return values.astype(np.float64, copy=False)


def _as_scaled_integers(values: Column) -> tuple[int, Integers] | None:
    largest = float(np.abs(values).max(initial=0))
    for decimals in range(MAX_DECIMALS + 1):
        scale = 10.0**decimals
        if largest * scale >= MAX_EXACT_INTEGER:
            break
        # The first few values rule out most scales cheaply.
        if all(np.array_equal(np.rint(part * scale) / scale, part) for part in (values[:64], values)):
            return decimals, np.rint(values * scale).astype("<i8")
    return None


def _as_words(integers: Integers) -> tuple[int, int, NDArray[np.uint64]]:
    """Returns `base`, `unit` and words such that each integer is `base + unit * word`.

    A common unit is usual: sizes move by whole pages, and rates at long intervals by whole fractions.
    """
    base = int(integers.min()) if len(integers) else 0
    above = integers - base
    unit = 1 if np.gcd.reduce(above[:64]) == 1 else int(np.gcd.reduce(above)) or 1
    return base, unit, (above if unit == 1 else above // unit).view("<u8")


def _is_smooth(integers: Integers) -> bool:
    """Returns whether the differences pack smaller than the values, as a level's do and noise's do not."""
    middle = integers[max(len(integers) - TRIAL_ROWS, 0) // 2 :][:TRIAL_ROWS]
    if middle.min() == middle.max():
        return False
    as_values, as_steps = (_as_words(trial)[2] for trial in (middle, np.diff(middle)))
    width = (int(max(as_values.max(), as_steps.max())).bit_length() + 7) // 8
    return len(_frame(_to_planes(as_steps, width))) < len(_frame(_to_planes(as_values, width)))


def _frame(parts: list[bytes]) -> bytes:
    """Compresses the parts into one zstd frame, with a block for each so that it is coded by itself."""
    packer = zstandard.ZstdCompressor(level=3).compressobj(size=sum(map(len, parts)))
    pieces = []
    for part in parts[:-1]:
        pieces += [
            packer.compress(part),
            packer.flush(zstandard.COMPRESSOBJ_FLUSH_BLOCK) if len(part) > 256 else b"",
        ]
    return b"".join([*pieces, packer.compress(parts[-1]), packer.flush()])


def _to_planes(words: NDArray[np.uint64], width: int) -> list[bytes]:
    """Splits words into all their lowest bytes, then all the next: like bytes compress better together."""
    by_word = np.ascontiguousarray(words).view(np.uint8).reshape(-1, 8)
    return [by_word[:, place].tobytes() for place in range(width)]


def _from_planes(raw: memoryview, width: int, count: int) -> NDArray[np.unsignedinteger]:
    planes = np.frombuffer(raw, np.uint8).reshape(width, count)
    words: NDArray[np.unsignedinteger] = planes[-1].astype(
        "<u2" if width <= 2 else "<u4" if width <= 4 else "<u8"
    )
    for plane in planes[-2::-1] if width > 1 else ():
        words <<= 8
        words |= plane
    return words
