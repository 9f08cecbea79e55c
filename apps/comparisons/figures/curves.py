"""Arithmetic on runs' intervals: thinning, the band of repeats, and the ratio of two lines."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from apps.analysis.arrays.downsample import kept_rows
from apps.formats.model import Column

# A ratio of single noisy intervals is mostly noise, so a long one is taken over this many stretches.
RATIO_STRETCHES = 200
TREND_STRETCHES = 60


@dataclass(frozen=True, eq=False)
class IntervalCurve:
    """A value for each interval. `ends` never falls, and is in seconds or in rows."""

    start: float
    ends: Column
    values: Column
    # How long each interval took, where `ends` does not say.
    seconds: Column | None = None
    # The range of the repeats, where `values` is their median.
    low: Column | None = None
    high: Column | None = None

    @property
    def edges(self) -> Column:
        return np.concatenate([[self.start], self.ends])

    def between(self, start: float | None, end: float | None) -> Self:
        first = 0 if start is None else min(int(np.searchsorted(self.ends, start)), len(self.ends))
        stop = None if end is None else int(np.searchsorted(self.ends, end)) + 1
        begins = float(self.ends[first - 1]) if first else self.start
        seconds = None if self.seconds is None else self.seconds[first:stop]
        return type(self)(begins, self.ends[first:stop], self.values[first:stop], seconds)

    def at(self, places: Column) -> Column:
        """Returns the value of the interval that holds each position, or NaN outside the run."""
        rows = np.searchsorted(self.ends, places)
        return np.where(places > self.start, np.append(self.values, np.nan)[rows], np.nan)


def band(repeats: Sequence[IntervalCurve]) -> IntervalCurve:
    """Returns the median and range of repeats, on the intervals of the run that reports most often.

    Nothing is averaged, so no stall is lost.
    """
    repeats = [curve for curve in repeats if len(curve.ends)] or repeats[:1]
    if len(repeats) == 1:
        return repeats[0]
    finest = max(repeats, key=lambda curve: len(curve.ends) / (curve.ends[-1] - curve.start or 1))
    earliest, latest = min(repeats, key=lambda one: one.start), max(repeats, key=lambda one: one.ends[-1])
    before, after = earliest.ends[earliest.ends <= finest.start], latest.ends[latest.ends > finest.ends[-1]]
    ends = np.concatenate([before, finest.ends, after])
    middles = (np.concatenate([[earliest.start], ends[:-1]]) + ends) / 2
    aligned = [np.array_equal(curve.ends, ends) for curve in repeats]
    stack = np.stack(
        [curve.values if same else curve.at(middles) for curve, same in zip(repeats, aligned, strict=True)],
        axis=1,
    )
    middle, low, high = _median_and_range(stack)
    for curve, same in zip(repeats, aligned, strict=True):
        if not same:  # an interval may hold no middle, as a stall does on an axis of rows
            rows = np.minimum(np.searchsorted(ends, (curve.edges[:-1] + curve.ends) / 2), len(ends) - 1)
            np.fmin.at(low, rows, curve.values)
            np.fmax.at(high, rows, curve.values)
    return IntervalCurve(earliest.start, ends, middle, low=low, high=high)


def _median_and_range(stack: Column) -> tuple[Column, Column, Column]:
    """Returns the median, lowest and highest of each row's known values."""
    stack = np.sort(stack, axis=1)  # NaN goes last
    last = np.full(len(stack), stack.shape[1] - 1)
    gappy = np.isnan(stack[:, -1])
    last[gappy] = np.maximum((~np.isnan(stack[gappy])).sum(axis=1) - 1, 0)
    rows = np.arange(len(stack))
    return (stack[rows, last // 2] + stack[rows, (last + 1) // 2]) / 2, stack[:, 0].copy(), stack[rows, last]


def thinned(curve: IntervalCurve, points: int) -> dict[str, Column]:
    """Returns at most `points` rows, with the extremes of the line and of its band."""
    rows = np.arange(len(curve.ends))[kept_rows(curve.ends, curve.values, points)]
    columns = {"x": curve.ends[rows], "y": curve.values[rows]}
    if curve.low is not None and curve.high is not None and len(rows):
        firsts = np.concatenate([[0], rows[:-1] + 1])
        columns |= {"low": np.fmin.reduceat(curve.low, firsts), "high": np.fmax.reduceat(curve.high, firsts)}
    return columns


def trend(curve: IntervalCurve) -> dict[str, Column]:
    """Returns the mean of each of TREND_STRETCHES stretches, at its middle. NaN where it has no value."""
    firsts = np.linspace(0, len(curve.ends), TREND_STRETCHES, endpoint=False).astype(int)
    is_known = np.isfinite(curve.values)
    sums, counts = (
        np.add.reduceat(one, firsts) for one in (np.where(is_known, curve.values, 0), 1.0 * is_known)
    )
    edges = curve.edges[[*firsts, -1]]
    return {"x": (edges[:-1] + edges[1:]) / 2, "y": sums / np.where(counts, counts, np.nan)}


def ratio(
    contender: Sequence[IntervalCurve], baseline: Sequence[IntervalCurve], is_rate: bool
) -> IntervalCurve | None:
    """Returns the median of the contender's runs over that of the baseline's, where both have results.

    Within a stretch, a rate is its work over its time. Anything else, such as a percentile, is the median.
    """
    sides = [[curve for curve in side if len(curve.ends)] for side in (contender, baseline)]
    if not all(sides):
        return None
    start = max(min(curve.start for curve in side) for side in sides)
    end = min(max(curve.ends[-1] for curve in side) for side in sides)
    if end <= start:
        return None
    inner = [
        curve.ends[(curve.ends > start) & (curve.ends < end)]
        for side in sides
        for curve in side
        if curve.ends[-1] >= end
    ]
    coarsest = min(inner, key=len)
    if len(coarsest) > RATIO_STRETCHES:
        edges = np.linspace(start, end, RATIO_STRETCHES + 1)
    else:
        edges = np.unique(np.concatenate([[start], coarsest, [end]]))
    above, below = (
        _median_and_range(np.stack([_over(curve, edges, is_rate) for curve in side], axis=1))[0]
        for side in sides
    )
    return IntervalCurve(
        start, edges[1:], np.divide(above, below, out=np.full(len(above), np.nan), where=below > 0)
    )


def _over(curve: IntervalCurve, edges: Column, is_rate: bool) -> Column:
    if not is_rate:
        looks = max(1, len(curve.ends) // (len(edges) - 1))
        places = edges[:-1, None] + np.diff(edges)[:, None] * (np.arange(looks) + 0.5) / looks
        return _median_and_range(curve.at(places))[0]
    known = np.isfinite(curve.values)
    seconds = (np.diff(curve.edges) if curve.seconds is None else curve.seconds) * known
    totals = (
        np.concatenate([[0], np.cumsum(part)])
        for part in (np.where(known, curve.values, 0) * seconds, seconds)
    )
    work, observed_s = (np.diff(np.interp(edges, curve.edges, total)) for total in totals)
    rates: Column = np.divide(work, observed_s, out=np.full(len(work), np.nan), where=observed_s > 0)
    return rates
