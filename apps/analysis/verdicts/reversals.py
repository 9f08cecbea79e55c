"""Pairs of variants whose order depends on where the warm-up is cut."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from apps.analysis import quantities
from apps.analysis.arrays.intervals import Intervals
from apps.formats.model import Column

# Cuts are tried from the start of the runs to the middle of the shared window.
CUTS = 16
# A lead counts from this share, and from this many standard errors.
LEAD = 0.01
SIGMAS = 3
# A run's own noise is judged from the means of parts of the window: long enough to outlast the memory
# between intervals, and short against a swing.
PART_INTERVALS = 15
MIN_PARTS, MAX_PARTS = 8, 300


@dataclass(frozen=True)
class Reversal:
    """`variant` leads `other` with one cut and trails it with another; differences are shares of `other`."""

    variant: str
    other: str
    ahead: float
    ahead_from_s: float
    behind: float
    behind_from_s: float

    @property
    def text(self) -> str:
        return (
            f"Which is faster depends on the cut: {self.variant} is {quantities.percent(self.ahead)} ahead "
            f"of {self.other} when measured from {quantities.moment(self.ahead_from_s)}, but "
            f"{quantities.percent(self.behind)} behind from {quantities.moment(self.behind_from_s)}."
        )


def find_reversals(runs: Sequence[tuple[str, Intervals]], start_s: float, end_s: float) -> list[Reversal]:
    """Returns the pairs of variants whose order depends on the cut, the largest reversal first."""
    earliest_s = max(intervals.start_s for _, intervals in runs)
    cuts_s = np.append(np.linspace(earliest_s, (start_s + end_s) / 2, CUTS), start_s)
    by_variant: dict[str, list[tuple[Column, Column]]] = defaultdict(list)
    part_s = PART_INTERVALS * max(intervals.interval_s for _, intervals in runs)
    parts = int(np.clip((end_s - start_s) / part_s, MIN_PARTS, MAX_PARTS))
    times_s = np.concatenate((cuts_s, np.linspace(start_s, end_s, parts + 1)))
    for variant, intervals in runs:
        by_variant[variant].append(_means_from(intervals, times_s, len(cuts_s)))
    names = list(by_variant)
    means, variances = np.array([_pooled(repeats) for repeats in by_variant.values()]).transpose(1, 0, 2)

    reversals = []
    for at, name in enumerate(names[:-1]):
        others = np.maximum(means[at + 1 :], 1e-300)
        gaps = means[at] - others
        clear = (np.abs(gaps) >= LEAD * others) & (
            gaps**2 >= SIGMAS**2 * (variances[at] + variances[at + 1 :])
        )
        leads = np.where(clear & (others > 1e-300), gaps, 0) / others
        for row in np.flatnonzero((leads.max(axis=1) > 0) & (leads.min(axis=1) < 0)):
            best, worst = leads[row].argmax(), leads[row].argmin()
            ahead, behind = float(leads[row, best]), -float(leads[row, worst])
            other = names[at + 1 + row]
            reversals.append(Reversal(name, other, ahead, float(cuts_s[best]), behind, float(cuts_s[worst])))
    return sorted(reversals, key=lambda reversal: -min(reversal.ahead, reversal.behind))


def _means_from(intervals: Intervals, times_s: Column, cuts: int) -> tuple[Column, Column]:
    """Returns a run's throughput from each cut to the end, and its variance from short-term noise."""
    work, observed_s = intervals.until(times_s)
    spans_s = np.maximum(observed_s[-1] - observed_s[:cuts], 1e-9)
    part_s = times_s[-1] - times_s[-2]
    # Successive differences leave out slow movement, which is the very thing that reverses an order.
    steps = np.diff(work[cuts:], 2) / part_s
    variance = float(steps @ steps) / len(steps) / 2
    return (work[-1] - work[:cuts]) / spans_s, variance * max(part_s, intervals.interval_s) / spans_s


def _pooled(repeats: list[tuple[Column, Column]]) -> tuple[Column, Column]:
    """Returns a variant's mean and its variance: within the runs or between them, whichever is larger."""
    means, variances = np.array(repeats).transpose(1, 0, 2)
    between = means.var(axis=0, ddof=1) if len(repeats) > 1 else 0.0
    return means.mean(axis=0), np.maximum(variances.mean(axis=0), between) / len(repeats)
