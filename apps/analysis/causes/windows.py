"""Which stretch of the run is examined for a finding, and which stretches count as steady."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median

import numpy as np

from apps.analysis.arrays.intervals import Intervals
from apps.analysis.arrays.stretches import Mask, Stretches
from apps.analysis.causes.model import Span
from apps.analysis.findings.thresholds import STALLED
from apps.analysis.model import Finding
from apps.formats.model import Column

# What sets a stall off, and the catching up after it, are not steady either.
MARGIN_S = 1.5
# How much of the lower level is examined for a shift, in intervals.
SHIFT_INTERVALS = 60
CONTROLS = 40
# Only the nearest steady samples count, since a run drifts. This also bounds the work for a finding.
STEADY_SAMPLES = 90
MIN_STEADY = 3
# A stall's core is where throughput stays this near to its lowest, as a share of the whole fall.
CORE = 0.25
TRICKLE = 0.4  # of the intervals


@dataclass(frozen=True)
class CaseWindow:
    start_s: float
    end_s: float
    # Where the steady samples are taken from.
    reference: Span
    # The share of the level lost in its deepest interval.
    depth: float
    # A shift's window is a lasting state, and no event.
    lasting: bool = False
    # The throughput over the whole of it, as a share of the level.
    kept: float = 0.0
    # True if work was done in much of it, between its first and last interval.
    trickles: bool = False

    @property
    def length_s(self) -> float:
        return self.end_s - self.start_s


def are_separate(findings: Sequence[Finding]) -> bool:
    """Whether steady time lies between most of the findings. If not, they are pieces of one incident."""
    return median(later.start_s - one.end_s for one, later in pairwise(findings)) > 2 * MARGIN_S


class RunTimeline:
    """Tells a run's steady time from its findings, and makes the windows to examine.

    The spans that are `asked` about count as unsteady too.
    """

    def __init__(self, intervals: Intervals, findings: Sequence[Finding], *asked: Span) -> None:
        self._intervals = intervals
        shifts = sorted(finding.start_s for finding in findings if finding.kind == "shift")
        self._levels_s = np.array([intervals.start_s, *shifts, intervals.end_s])
        unsteady = [*asked, *((finding.start_s, finding.end_s) for finding in findings)]
        spans = sorted((start_s - MARGIN_S, end_s + MARGIN_S) for start_s, end_s in unsteady)
        self._starts_s = np.array([-np.inf, *(start_s for start_s, _ in spans)])
        self._ends_s = np.maximum.accumulate([intervals.start_s, *(end_s for _, end_s in spans)])

    def steady(self, starts_s: Column, ends_s: Column) -> Mask:
        """Returns which of these spans lie within the run and touch no finding."""
        last_begun = np.searchsorted(self._starts_s, ends_s) - 1
        return np.asarray((self._ends_s[last_begun] <= starts_s) & (ends_s <= self._intervals.end_s))

    def window(self, finding: Finding) -> CaseWindow:
        if finding.kind != "shift":
            core = CaseWindow(*self._core(finding), self._level_at(finding.start_s), finding.depth)
            return self._measured(core, finding.level)
        at_s, reach_s = finding.start_s, SHIFT_INTERVALS * self._intervals.interval_s
        before, after = self._level_at(at_s - 1e-6), self._level_at(at_s)
        if finding.level_after is not None and finding.level_after > finding.level:
            # A rise is explained by what held the run back until then.
            depth = 1 - finding.level / finding.level_after
            held = CaseWindow(max(before[0], at_s - reach_s), at_s, after, depth, lasting=True)
            return self._measured(held, finding.level_after)
        fallen = CaseWindow(at_s, min(after[1], at_s + reach_s), before, finding.depth, lasting=True)
        return self._measured(fallen, finding.level)

    def span(self, start_s: float, end_s: float) -> CaseWindow:
        """Returns the window of any span, measured against the steady intervals nearest to it."""
        intervals = self._intervals
        steady = self.steady(intervals.starts_s, intervals.ends_s)
        outside = (intervals.ends_s <= start_s) | (intervals.starts_s >= end_s)
        others = intervals[steady if steady.sum() >= MIN_STEADY else outside]
        distances_s = np.maximum(start_s - others.ends_s, others.starts_s - end_s)
        rates = others.rate[np.argsort(distances_s)[:STEADY_SAMPLES]]
        window = CaseWindow(start_s, end_s, (intervals.start_s, intervals.end_s), depth=0)
        window = self._measured(window, float(rates.mean()) if len(rates) else 0)
        return replace(window, depth=max(1 - window.kept, 0))

    def is_stalled_outside(self, start_s: float, end_s: float) -> bool:
        """Whether the run is stalled outside this span. If so, ordinary work would look like a cause."""
        intervals = self._intervals
        if self.steady(intervals.starts_s, intervals.ends_s).sum() >= MIN_STEADY:
            return False
        rest = intervals.rate[(intervals.ends_s <= start_s) | (intervals.starts_s >= end_s)]
        return bool(len(rest) and rest.mean() < STALLED * (intervals.mean(start_s, end_s) or 0))

    def controls(self, like: Sequence[CaseWindow]) -> list[CaseWindow]:
        """Returns steady windows to examine as if they were findings. A sign seen there proves nothing."""
        length_s = max(median(window.length_s for window in like), self._intervals.interval_s)
        typical = sorted(like, key=lambda window: window.depth)[len(like) // 2]
        first_s, last_s = self._intervals.start_s, self._intervals.end_s
        starts_s = np.arange(first_s, last_s, max(self._intervals.interval_s, (last_s - first_s) / 10_000))
        apart: list[float] = []
        for start_s in starts_s[self.steady(starts_s, starts_s + length_s)].tolist():
            if not apart or start_s >= apart[-1] + length_s:
                apart.append(start_s)
        chosen = [apart[at] for at in np.linspace(0, len(apart) - 1, min(len(apart), CONTROLS), dtype=int)]
        return [
            replace(typical, start_s=start_s, end_s=start_s + length_s, reference=self._level_at(start_s))
            for start_s in chosen
        ]

    def _measured(self, window: CaseWindow, level: float) -> CaseWindow:
        mean = self._intervals.mean(window.start_s, window.end_s)
        inner = self._part(window.start_s, window.end_s).rate[1:-1]
        trickles = bool(len(inner) and (inner > 0).mean() >= TRICKLE)
        return replace(window, kept=mean / level if level and mean is not None else 1, trickles=trickles)

    def _part(self, start_s: float, end_s: float) -> Intervals:
        first = int(np.searchsorted(self._intervals.ends_s, start_s, side="right"))
        return self._intervals[first : int(np.searchsorted(self._intervals.starts_s, end_s))]

    def _core(self, finding: Finding) -> Span:
        """Returns the deepest stretch of a stall, or the whole of any other finding.

        The edges of a stall are part steady, and its shallow parts may have causes of their own.
        """
        part = self._part(finding.start_s, finding.end_s)
        if finding.kind != "stall" or not len(part):
            return finding.start_s, finding.end_s
        lowest = part.rate.min()
        deep = Stretches.where(part.rate <= lowest + CORE * max(finding.level - lowest, 0))
        worst = np.argmax(deep.across(finding.level * part.time_before_s - part.work_before))
        return float(part.starts_s[deep.first[worst]]), float(part.ends_s[deep.stop[worst] - 1])

    def _level_at(self, time_s: float) -> Span:
        at = int(np.clip(np.searchsorted(self._levels_s, time_s, side="right"), 1, len(self._levels_s) - 1))
        return float(self._levels_s[at - 1]), float(self._levels_s[at])
