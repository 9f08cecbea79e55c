"""Significance tests for a fall in throughput: Poisson for few events, and gamma for a noisy rate."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from apps.analysis.arrays.intervals import Intervals
from apps.analysis.arrays.stretches import Mask
from apps.formats.model import Column
from apps.formats.tables.units import period_s

# Beyond this many events, counting noise (a fifth of the level) no longer imitates a stall.
ENOUGH_EVENTS = 25
_TINY = 1e-12


@dataclass(frozen=True)
class Chance:
    """Tests whether a fall in one run is beyond chance."""

    # The work that arrives at once, as rate times seconds: one transaction, or one batch of rows.
    event_size: float
    # The log-likelihood ratio that a fall must reach; it grows with the number of intervals tested.
    evidence: float

    @classmethod
    def of(cls, intervals: Intervals, unit: str | None, false_alarm: float) -> Self:
        work = intervals.rate * intervals.lengths_s
        counted = "B/s" not in (unit or "")
        smallest = period_s(unit) if counted else float(work.max()) * _TINY
        return cls(max(smallest, _batch_size(work)), math.log(len(intervals) / false_alarm))

    def count_evidence(self, work: Column, expected: Column) -> Column:
        """Returns the Poisson log-likelihood ratio of a shortfall."""
        share = np.clip(work / np.maximum(expected, _TINY), _TINY, 1)
        return expected / self.event_size * (share * np.log(share) + 1 - share)

    def too_few(self, work: Column, expected: Column) -> Mask:
        """Returns where the work falls short of the expected by more than counting noise explains."""
        return self.count_evidence(work, expected) >= self.evidence

    def beyond_noise(self, share: Column, noise: Column, intervals: Column) -> Mask:
        """Returns where a fall is beyond noise that multiplies the rate (gamma), which never reaches zero.

        Neighbouring intervals are correlated, so n of them count as the square root of n.
        """
        share = np.clip(share, _TINY, 1)
        return (share - 1 - np.log(share)) * np.sqrt(intervals) >= self.evidence * noise**2


def _batch_size(work: Column) -> float:
    """Returns the size of a batch, if each interval holds a small and varying number of them; else 0."""
    smallest = float(work.min(where=work > 0, initial=np.inf))
    batches = work[:: len(work) // 10_000 + 1] / smallest
    whole = np.round(batches)
    if np.mean(np.abs(batches - whole) < 0.1) < 0.9 or len(np.unique(whole)) < 3:
        return 0.0
    # Random arrivals change from one interval to the next; a constant rate with stalls in it does not.
    is_varying = np.mean(np.diff(whole) != 0) > 0.5
    return smallest if is_varying and whole.mean() < ENOUGH_EVENTS else 0.0


def binomial_evidence(hits: int, trials: int, base_rate: float) -> float:
    """Returns the log-likelihood ratio of so many hits against `base_rate`; 0 if they do not exceed it."""
    share = hits / trials
    if share <= base_rate:
        return 0.0
    missed = (1 - share) * math.log((1 - share) / (1 - base_rate)) if share < 1 else 0.0
    return trials * (share * math.log(share / base_rate) + missed)
