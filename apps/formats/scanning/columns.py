"""Reads many lines at once, with Arrow."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from apps.formats.model import Column

Offsets = NDArray[np.int64]


@cache
def arrow() -> Any:
    """Imports `pyarrow` on first use, which spares short logs and the web processes 0.1 s and 30 MB."""
    import pyarrow
    import pyarrow.compute
    import pyarrow.csv

    # Its own allocator keeps tens of megabytes for each thread.
    pyarrow.set_memory_pool(pyarrow.system_memory_pool())
    return pyarrow


def line_starts(data: bytes) -> Offsets:
    """Returns the offset of each line that has a line end, and last the end of the last one."""
    return np.append(0, np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n")) + 1)


def distinct_lines(data: bytes | memoryview, starts: Offsets) -> tuple[list[bytes], NDArray[np.int32]]:
    """Returns the distinct lines, and each line's index among them."""
    encoded = _pieces(data, starts).dictionary_encode()
    return encoded.dictionary.to_pylist(), encoded.indices.to_numpy()


def grouped_by(rows: Offsets, keys: Offsets) -> dict[int, Offsets]:
    """Returns the rows by their keys, in the order of the keys' first rows."""
    distinct, firsts, counts = np.unique(keys, return_index=True, return_counts=True)
    groups = np.split(rows[keys.argsort(kind="stable")], counts.cumsum()[:-1])
    return {int(distinct[index]): groups[index] for index in firsts.argsort()}


def numbers_at(data: bytes, cuts: Offsets) -> Column:
    """Returns the numbers in the data. `cuts` has the start and the end of each, in order."""
    # Arrow's pieces have no gaps between them, so every second one is a gap, marked as null.
    pieces = _pieces(data, cuts, are_valid=bytes([0b01010101]) * (len(cuts) // 8 + 1))
    _, values = pieces.cast("float64").buffers()
    return np.frombuffer(values, count=len(pieces))[::2].copy()


def _pieces(data: bytes | memoryview, cuts: Offsets, are_valid: bytes | None = None) -> Any:
    """Returns what lies between the cuts as an Arrow array, without a copy."""
    pyarrow = arrow()
    buffers = [are_valid and pyarrow.py_buffer(are_valid), pyarrow.py_buffer(cuts), pyarrow.py_buffer(data)]
    return pyarrow.Array.from_buffers(pyarrow.large_binary(), len(cuts) - 1, buffers)


def read_columns(rows: bytes, wanted: Sequence[int], dtype: type[np.generic]) -> list[NDArray] | None:
    """Returns those columns of rows whose cells are separated by single spaces.

    Returns None if the rows differ in width, or a wanted cell is no number.
    """
    pyarrow, csv = arrow(), arrow().csv
    names = [f"f{index}" for index in wanted]
    types = dict.fromkeys(names, pyarrow.from_numpy_dtype(dtype))
    try:
        table = csv.read_csv(
            pyarrow.py_buffer(rows),
            # The callers spread their blocks over the cores.
            csv.ReadOptions(autogenerate_column_names=True, use_threads=False),
            csv.ParseOptions(delimiter=" ", quote_char=False, ignore_empty_lines=False),
            csv.ConvertOptions(include_columns=names, column_types=types, null_values=[]),
        )
    except pyarrow.ArrowInvalid:
        return None
    return [column.to_numpy() for column in table.columns]
