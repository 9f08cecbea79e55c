"""Puts two series of rates on one fine grid, and cross-correlates them."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from apps.analysis.arrays.intervals import Intervals
from apps.analysis.arrays.stretches import Mask
from apps.formats.model import Column
from apps.recordings.spacing import covered_spans, interval_of

MIN_STEPS = 15
MIN_OVERLAP = 0.8
PEAK_STEPS = 3  # a shift this near to the best is the same peak
IDLE_STEPS = 5  # of nothing before and after the reference, which make its edges count
SHIFTS_PER_STEP = 4
MAX_POINTS = 400_000


class Fit(NamedTuple):
    """A sample at `t` belongs at `t * (1 + drift) + shift_s`, give or take `within_s`."""

    shift_s: float
    drift: float
    within_s: float


@dataclass(frozen=True, eq=False)
class Overlap:
    """Two series on one grid. Each point is a mean over one step, so neither is sharper than the other."""

    step_s: float
    grid_s: float
    reference_s: Column
    reference: Column
    reference_seen: Mask
    own_s: Column
    own: Column
    own_seen: Mask

    @classmethod
    def of(cls, reference: Intervals, t_s: Column, values: Column) -> Self | None:
        """Resamples both series. Returns None if either is too short, or both together are too long."""
        if min(len(reference), len(t_s)) < MIN_STEPS:
            return None
        step_s = max(reference.interval_s, interval_of(t_s) or 0)
        start_s, end_s = reference.start_s - IDLE_STEPS * step_s, reference.end_s + IDLE_STEPS * step_s
        grid_s = max(step_s / SHIFTS_PER_STEP, (end_s - start_s + t_s[-1] - t_s[0]) / MAX_POINTS)
        if grid_s > step_s:
            return None
        reference_s, own_s = np.arange(start_s, end_s, grid_s), np.arange(t_s[0], t_s[-1], grid_s)
        half_s = step_s / 2
        done, done_s = np.subtract(
            reference.until(reference_s + half_s), reference.until(reference_s - half_s)
        )
        from_s, until_s = covered_spans(t_s, t_s[0], t_s[-1])
        lengths_s = (until_s - from_s) * ~np.isnan(values)
        amount, seen_s = (
            np.interp(own_s + half_s, t_s, total) - np.interp(own_s - half_s, t_s, total)
            for total in (np.cumsum(np.nan_to_num(values) * lengths_s), np.cumsum(lengths_s))
        )
        own = amount / np.maximum(seen_s, half_s)
        return cls(step_s, grid_s, reference_s, done, done_s > 0.99 * step_s, own_s, own, seen_s > half_s)

    @property
    def points_per_step(self) -> float:
        return self.step_s / self.grid_s

    @property
    def min_points(self) -> float:
        """The number of points that the two series must share."""
        shorter = min(self.reference_seen.sum(), self.own_seen.sum())
        return float(max(MIN_OVERLAP * shorter, MIN_STEPS * self.points_per_step))

    def shift_s(self, index: float) -> float:
        """Returns the shift that an index into the result of `cross_correlation` stands for."""
        return float(self.reference_s[0] - self.own_s[-1] + index * self.grid_s)

    def runner_up(self, scores: Column, best: int) -> float:
        """Returns the best score outside the peak, which ends early where the scores fall away."""
        distances = np.arange(len(scores)) - best
        reach = PEAK_STEPS * self.points_per_step
        low = distances[scores < scores[best] / 4]
        first, last = low[low < 0].max(initial=-int(reach) - 1), low[low > 0].min(initial=int(reach) + 1)
        return float(scores[(distances <= first) | (distances >= last)].max(initial=-1))


def cross_correlation(reference: Column, own: Column) -> Column:
    """Returns the sum of their products at every shift. `reference` may have several rows."""
    size = reference.shape[-1] + len(own) - 1
    padded = 1 << size.bit_length()
    return np.fft.irfft(np.fft.rfft(reference, padded) * np.fft.rfft(own[::-1], padded), padded)[..., :size]
