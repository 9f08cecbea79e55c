"""Fewer rows for a chart, without losing the extremes."""

import numpy as np

from apps.analysis.stretches import Index
from apps.formats.model import Column, Series


def downsample(
    series: Series, points: int | None, start_s: float | None = None, end_s: float | None = None
) -> Series:
    """The intervals that touch the range; with `points`, the lowest and highest of each time bucket."""
    t_s = series["t_s"]
    first = 0 if start_s is None else int(np.searchsorted(t_s, start_s))
    stop = len(t_s) if end_s is None else int(np.searchsorted(t_s, end_s)) + 1
    if end_s is not None and end_s < max(start_s or 0, 0):
        stop = first
    part = {name: column[first:stop] for name, column in series.items()}
    if points is None or len(part["t_s"]) <= points:
        return part
    rows = _extremes(part["t_s"], part["throughput"], points)
    return {name: column[rows] for name, column in part.items()}


def _extremes(t_s: Column, throughput: Column, points: int) -> Index:
    if points < 1:
        return np.empty(0, dtype=np.intp)
    edges_s = np.linspace(t_s[0], t_s[-1], max(points // 2, 1), endpoint=False)
    firsts = np.unique(np.searchsorted(t_s, edges_s))
    lowest = _first_minimum(throughput, firsts)
    return lowest if points == 1 else np.union1d(lowest, _first_minimum(-throughput, firsts))


def _first_minimum(values: Column, firsts: Index) -> Index:
    values = np.where(np.isnan(values), np.inf, values)
    minima = np.repeat(np.minimum.reduceat(values, firsts), np.diff(firsts, append=len(values)))
    rows = np.flatnonzero(values == minima)
    return rows[np.searchsorted(rows, firsts)]
