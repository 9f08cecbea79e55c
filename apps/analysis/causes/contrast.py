"""One source's metrics in a window, set against the steady samples nearest to it."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from apps.analysis.arrays.stretches import Index
from apps.analysis.causes.model import Chart
from apps.analysis.causes.source import SourceSamples
from apps.analysis.causes.windows import MIN_STEADY, STEADY_SAMPLES, CaseWindow
from apps.formats.model import Column

WINDOW_SAMPLES = 200  # bounds the work that a finding takes
# A mean of this many samples varies less than one does, so it need only leave the steady ones' middle half.
MANY_SAMPLES = 8
STAT_COUNT = 9
VALUES_AT_ONCE = 250_000
# A rate that covers less of the window than this, and the window less of it, says nothing of it.
TOUCHING = 0.25


@dataclass(frozen=True)
class MetricChange:
    """One metric in a window, and in the steady samples around it."""

    chart: Chart
    # The median of the steady samples, and the range that chance explains.
    usual: float
    low: float
    high: float
    during: float
    least: float
    most: float
    samples: int
    # The share of the samples' time that lies in the window. Slow polls dilute a rate.
    focus: float
    middle: float

    @property
    def level(self) -> float:
        """How high the metric went. Where a short window is split between two samples, the higher counts."""
        if self.samples >= MANY_SAMPLES:  # its edges may well be steady
            return max(self.during, self.middle)
        return self.most if self.focus < 0.8 and self.samples <= 2 else self.during

    @property
    def undiluted(self) -> float:
        """The level in the window alone, if the metric was usual for the rest of the sample's time.

        It is for thresholds, and is never quoted.
        """
        if self.focus >= 0.4 or self.level <= self.high:
            return self.level
        return self.usual + (self.level - self.usual) / max(self.focus, 0.2)

    @property
    def ratio(self) -> float:
        return self.level / self.usual if self.usual > 0 else math.inf if self.level > 0 else 1.0

    def rose(self, factor: float, to: float) -> bool:
        """Whether the metric left its steady range, and reached both `factor` times the usual and `to`."""
        # What has a ceiling stays at it when the trouble outlasts the window.
        at_ceiling = self.samples >= MANY_SAMPLES and self.level == self.high > self.usual
        return (self.level > self.high or at_ceiling) and self.undiluted >= max(factor * self.usual, to)


class WindowContrast:
    def __init__(self, source: SourceSamples, window: CaseWindow) -> None:
        self.source = source
        self.window = window
        t_s = source.t_s
        first = int(np.searchsorted(t_s, window.start_s))
        stop = int(np.searchsorted(source.since_s, window.end_s, side="right"))
        self._near = np.arange(first, stop, max(1, (stop - first) // WINDOW_SAMPLES))
        self._stats: Column | None = None

    def chart(self, name: str) -> Chart:
        return Chart(self.source.readings.host, self.source.readings.instance, name)

    def change(self, name: str) -> MetricChange | None:
        """Returns the metric's change, or None unless it is known both in the window and outside it."""
        row = self.source.rows.get(name)
        if row is None or not all(map(math.isfinite, stats := self.stats[:, row].tolist())):
            return None
        usual, low, high, during, least, most, samples, focus, middle = stats
        return MetricChange(
            self.chart(name), usual, low, high, during, least, most, int(samples), focus, middle
        )

    def earlier(self, length_s: float) -> "WindowContrast":
        """Returns the contrast of the seconds just before the window."""
        start_s = self.window.start_s
        return WindowContrast(self.source, replace(self.window, start_s=start_s - length_s, end_s=start_s))

    def around(self, name: str, before_s: float, after_s: float) -> tuple[Column, Column]:
        """Returns the times and known values in the widened window, and one sample beyond each end."""
        if name not in self.source.rows:
            return np.empty(0), np.empty(0)
        t_s = self.source.t_s
        first = max(int(np.searchsorted(t_s, self.window.start_s - before_s, side="right")) - 1, 0)
        stop = int(np.searchsorted(t_s, self.window.end_s + after_s)) + 1
        t_s, values = t_s[first:stop], self.source.columns[self.source.rows[name]][first:stop]
        # What lies beyond a long gap happened at some other time.
        reach_s = 3 * self.source.interval_s + max(before_s, after_s)
        known = np.isfinite(values) & (t_s >= self.window.start_s - reach_s)
        known &= t_s <= self.window.end_s + reach_s
        return t_s[known], values[known]

    def total(self, name: str, before_s: float, after_s: float) -> float | None:
        """Returns what a rate adds up to in about the widened window. Unknown samples add nothing."""
        t_s, values = self.around(name, before_s, after_s)
        covered_s = t_s - self.source.since_s[np.searchsorted(self.source.t_s, t_s)]
        return float(values[1:] @ covered_s[1:]) if len(t_s) > 1 else None

    @property
    def stats(self) -> Column:
        """The statistics, with a row for each number of a MetricChange and a column for each metric."""
        if self._stats is None:
            compute_stats([self])
        assert self._stats is not None
        return self._stats

    def _steady(self) -> Index:
        """Returns the nearest steady samples.

        If slow polls leave too few, it takes any outside the window. Those may hide a change, but never make
        one.
        """
        source = self.source
        for indices, t_s in ((source.steady, source.steady_t_s), (None, source.t_s)):
            first, middle, stop = np.searchsorted(
                t_s, (self.window.reference[0], self.window.start_s, self.window.reference[1])
            ).tolist()
            middle = min(max(middle, first), stop)
            near = np.arange(max(first, middle - STEADY_SAMPLES), min(stop, middle + STEADY_SAMPLES))
            near = near[np.argsort(np.abs(t_s[near] - self.window.start_s), kind="stable")]
            near = near if indices is None else indices[near]
            near = near[(source.t_s[near] < self.window.start_s) | (source.since_s[near] > self.window.end_s)]
            if len(near) >= MIN_STEADY:
                break
        return near[:STEADY_SAMPLES]


def compute_stats(contrasts: Iterable[WindowContrast]) -> None:
    """Computes the contrasts' statistics. Those of one source and size are done together, for speed."""
    alike: dict[tuple[SourceSamples, int, int], list[tuple[WindowContrast, Index]]] = defaultdict(list)
    for contrast in contrasts:
        if contrast._stats is None:
            steady = contrast._steady()
            alike[contrast.source, len(steady), len(contrast._near)].append((contrast, steady))
    for (source, steady_count, near_count), members in alike.items():
        at_once = max(VALUES_AT_ONCE // max(len(source.names) * (steady_count + near_count), 1), 1)
        for first in range(0, len(members), at_once):
            some, steadies = zip(*members[first : first + at_once], strict=True)
            if near_count and steady_count >= MIN_STEADY and source.names:
                windows, near = [one.window for one in some], np.array([one._near for one in some])
                stats = _window_stats(source, windows, np.array(steadies), near)
            else:
                stats = np.full((STAT_COUNT, len(source.names), len(some)), np.nan)
            for place, contrast in enumerate(some):
                contrast._stats = stats[:, :, place]


def _window_stats(source: SourceSamples, windows: Sequence[CaseWindow], steady: Index, near: Index) -> Column:
    """Returns an array by statistic, metric and window. `steady` and `near` have a row for each window."""
    wanted = np.hstack((steady, near))
    values = np.array([column[wanted] for column in source.columns])
    values[~np.isfinite(values)] = np.nan
    tail = 0.25 if near.shape[1] > MANY_SAMPLES else 0.1
    usual = quantiles(values[..., : steady.shape[1]], 0.5, tail, 1 - tail)
    return np.vstack((usual, _in_windows(source, windows, near, values[..., steady.shape[1] :])))


def _in_windows(source: SourceSamples, windows: Sequence[CaseWindow], near: Index, values: Column) -> Column:
    start_s, end_s = np.array([(one.start_s, one.end_s) for one in windows]).T[:, :, None]
    since_s, t_s, is_rate = source.since_s[near], source.t_s[near], source.is_rate[:, None, None]
    shared_s = np.maximum(np.minimum(t_s, end_s) - np.maximum(since_s, start_s), 0)
    inside = shared_s / np.maximum(t_s - since_s, 1e-9)
    touches = shared_s >= TOUCHING * np.minimum(t_s - since_s, end_s - start_s)
    weights = np.where(is_rate, shared_s * inside * touches, t_s <= end_s) * np.isfinite(values)
    counted = weights > 0
    with np.errstate(all="ignore"):
        weights = weights / weights.sum(axis=-1, keepdims=True)
        return np.array(
            [
                (np.where(counted, values, 0) * weights).sum(axis=-1),
                np.where(counted, values, np.inf).min(axis=-1),
                np.where(counted, values, -np.inf).max(axis=-1),
                counted.sum(axis=-1),
                (np.where(is_rate, inside, 1) * weights).sum(axis=-1),
                quantiles(np.where(counted, values, np.nan), 0.5)[0],
            ]
        )


def quantiles(values: Column, *shares: float) -> Column:
    """Returns quantiles of the known values along the last axis.

    NumPy's nanquantile is slow: it goes row by row as soon as one value is NaN.
    """
    last = np.maximum(np.isfinite(values).sum(axis=-1) - 1, 0)
    places = np.rint(last[..., None] * np.array(shares)).astype(np.intp)
    return np.moveaxis(np.take_along_axis(np.sort(values), places, axis=-1), -1, 0)
