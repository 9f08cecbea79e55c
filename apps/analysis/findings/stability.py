"""Measures how steady a run is within its steady window."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from apps.analysis.arrays.intervals import Intervals
from apps.analysis.findings.chance import Chance
from apps.analysis.findings.severity import grade
from apps.analysis.findings.thresholds import STALLED
from apps.analysis.model import Finding, Stability, Steady
from apps.formats.model import Column

# A target counts as met within this share, or within three deviations of random arrivals.
RATE_TOLERANCE = 0.01
# Few enough that a block outlasts most of the correlation between intervals, and shows a drift.
WOBBLE_BLOCKS = 10
MIN_WOBBLE_BLOCKS = 5


@dataclass(frozen=True)
class Variation:
    """The CV and low percentiles of the intervals. `cv` is None for one interval, or without work."""

    cv: float | None
    p1: float
    p5: float

    @classmethod
    def of(cls, rates: Column) -> Self:
        ranks, mean = np.array([0.01, 0.05]) * (len(rates) - 1), float(rates.mean())
        highest = math.ceil(ranks[-1])
        lowest = np.sort(np.partition(rates, highest)[: highest + 1])  # far quicker than sorting them all
        p1, p5 = np.interp(ranks, np.arange(len(lowest)), lowest).tolist()
        return cls(float(rates.std(ddof=1)) / mean if mean > 0 and len(rates) > 1 else None, p1, p5)


def measure_stability(
    intervals: Intervals, steady: Steady, findings: list[Finding], target_rate: float | None, chance: Chance
) -> Stability:
    """Measures the steady window. The caller has removed what is dismissed from both inputs."""
    stalls = [finding for finding in findings if finding.kind == "stall"]
    lengths_s = [min(stall.end_s, steady.end_s) - max(stall.start_s, steady.start_s) for stall in stalls]
    lengths_s = [length_s for length_s in lengths_s if length_s > 0]
    window_s = steady.counted_s
    stalled_share = min(sum(lengths_s) / window_s, 1.0)
    rates = intervals.resample(steady.start_s, steady.end_s, intervals.interval_s)
    variation = Variation.of(rates if len(rates) else np.array([steady.throughput]))
    rate_met = None
    if target_rate:
        tolerance = max(RATE_TOLERANCE, 3 / math.sqrt(target_rate * window_s))
        rate_met = steady.throughput >= target_rate * (1 - tolerance)
    return Stability(
        stalls=len(lengths_s),
        stalled_share=stalled_share,
        longest_stall_s=max(lengths_s, default=0.0),
        cv=variation.cv,
        p1=variation.p1,
        p5=variation.p5,
        rate_met=rate_met,
        interval_s=intervals.interval_s,
        shortest_visible_stall_s=_shortest_visible_s(intervals, steady, chance),
        wobble=_relative_standard_error(rates),
        severity=grade(bool(stalls), sum(lengths_s), stalled_share),
        lasting_fall=_lasting_fall(intervals, steady, findings),
    )


def _lasting_fall(intervals: Intervals, steady: Steady, findings: list[Finding]) -> float | None:
    """Returns the depth of the last shift, if throughput stays below half from there to the window's end."""
    shifts = [f for f in findings if f.kind == "shift" and steady.start_s < f.start_s < steady.end_s]
    if not shifts or shifts[-1].depth <= STALLED:
        return None
    # The first quarter may hold the rest of a gradual fall.
    edges_s = np.linspace(shifts[-1].start_s, steady.end_s, 5)[1:].tolist()
    highest = max(intervals.mean(*part) or 0 for part in pairwise(edges_s))
    return shifts[-1].depth if highest < STALLED * shifts[-1].level else None


def _relative_standard_error(rates: Column) -> float | None:
    """Returns the relative standard error of the mean, by batch means; None with too little data."""
    blocks = min(len(rates), WOBBLE_BLOCKS)
    if blocks < MIN_WOBBLE_BLOCKS or not rates.any():
        return None
    means = np.array([block.mean() for block in np.array_split(rates, blocks)])
    return float(means.std(ddof=1) / means.mean()) / math.sqrt(blocks)


def _shortest_visible_s(intervals: Intervals, steady: Steady, chance: Chance) -> float:
    """Returns the length of the shortest stall that this run would show.

    A full stop of one interval halves some interval wherever it falls; few events need a longer one.
    """
    usual = steady.throughput or float(intervals.rate.mean())
    events = usual * intervals.interval_s / chance.event_size
    return intervals.interval_s * math.ceil(chance.evidence / events)
