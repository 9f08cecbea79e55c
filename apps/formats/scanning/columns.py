"""Reads many lines at once, with Arrow. It is imported on first use, which spares a short log 50 ms."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

# Arrow reads longer input in parts of this size, on all cores.
PART_BYTES = 1 << 19


def read_columns(rows: bytes, wanted: Sequence[int], dtype: type[np.generic]) -> list[NDArray] | None:
    """Returns those columns of rows whose cells are separated by single spaces.

    Returns None if the rows differ in width, or a wanted cell is no number.
    """
    import pyarrow
    from pyarrow import csv

    names = [f"f{index}" for index in wanted]
    types = dict.fromkeys(names, pyarrow.from_numpy_dtype(dtype))
    try:
        table = csv.read_csv(
            pyarrow.py_buffer(rows),
            csv.ReadOptions(
                autogenerate_column_names=True, use_threads=len(rows) > PART_BYTES, block_size=PART_BYTES
            ),
            csv.ParseOptions(delimiter=" ", quote_char=False, ignore_empty_lines=False),
            csv.ConvertOptions(include_columns=names, column_types=types, null_values=[]),
            memory_pool=pyarrow.system_memory_pool(),
        )
    except pyarrow.ArrowException:
        return None
    return [column.to_numpy() for column in table.columns]
