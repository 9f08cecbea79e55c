"""Fewer rows for a chart, without losing the extremes."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from apps.analysis.arrays.stretches import Index
from apps.formats.model import Column, Series


def downsample(
    series: Series, points: int | None, start_s: float | None = None, end_s: float | None = None
) -> Series:
    rows = kept_rows(series["t_s"], series["throughput"], points, start_s, end_s)
    return {name: column[rows] for name, column in series.items()}


def kept_rows(
    t_s: Column, guide: Column, points: int | None, start_s: float | None = None, end_s: float | None = None
) -> slice | Index:
    """Returns the rows that touch the time range.

    With `points`, it keeps only the lowest and the highest of `guide` in each time bucket.
    """
    first = 0 if start_s is None else int(np.searchsorted(t_s, start_s))
    stop = len(t_s) if end_s is None else int(np.searchsorted(t_s, end_s)) + 1
    if end_s is not None and end_s < max(start_s or 0, 0):
        stop = first
    part = slice(first, stop)
    if points is None or len(t_s[part]) <= points:
        return part
    return first + _extremes(t_s[part], guide[part], points)


def _extremes(t_s: Column, throughput: Column, points: int) -> Index:
    if points < 1:
        return np.empty(0, dtype=np.intp)
    edges_s = np.linspace(t_s[0], t_s[-1], max(points // 2, 1), endpoint=False)
    # Where the rows are evenly spaced, working out their places is quicker than searching for them.
    firsts = -(-np.arange(len(edges_s)) * (len(t_s) - 1) // len(edges_s))
    wrong = np.flatnonzero((t_s[firsts] < edges_s) | (t_s[firsts - 1] >= edges_s))
    firsts[wrong] = np.searchsorted(t_s, edges_s[wrong])
    firsts = _without_repeats(firsts)
    lowest, highest = places_of_extremes(throughput, throughput, firsts)
    if points == 1:
        return lowest
    rows = np.column_stack([np.minimum(lowest, highest), np.maximum(lowest, highest)]).ravel()
    return _without_repeats(rows)


def _without_repeats(rows: Index) -> Index:
    repeats = rows[1:] == rows[:-1]
    return np.delete(rows, np.flatnonzero(repeats)) if repeats.any() else rows


def places_of_extremes(low: Column, high: Column, firsts: Index) -> tuple[Index, Index]:
    """Returns the rows of each bucket's first lowest `low` and first highest `high`.

    NaN loses to any value.
    """
    sizes = np.diff(firsts, append=len(low))
    width = int(sizes.max())
    if sizes.min() >= width - 1:
        # Evenly spaced rows make a table, whose rows are searched several times faster. There NaN wins.
        lows = _as_table(low, firsts, sizes, width)
        highs = lows if high is low else _as_table(high, firsts, sizes, width)
        lowest, highest = firsts + lows.argmin(axis=1), firsts + highs.argmax(axis=1)
        if not (np.isnan(low[lowest]).any() or np.isnan(high[highest]).any()):
            return lowest, highest
    return _first_minimum(low, firsts, sizes), _first_minimum(-high, firsts, sizes)


def _as_table(values: Column, firsts: Index, sizes: Index, width: int) -> Column:
    """Returns the values with a row for each bucket. A bucket that is one short repeats its first value."""
    table: Column = sliding_window_view(values, width)[np.minimum(firsts, len(values) - width)]
    table[-1, : sizes[-1]] = values[firsts[-1] :]
    np.copyto(table[:, -1], values[firsts], where=sizes < width)
    return table


def _first_minimum(values: Column, firsts: Index, sizes: Index) -> Index:
    values = np.where(np.isnan(values), np.inf, values)
    rows = np.flatnonzero(values == np.repeat(np.minimum.reduceat(values, firsts), sizes))
    return rows[np.searchsorted(rows, firsts)]
