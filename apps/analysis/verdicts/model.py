"""What the statistics take and what they give."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

Verdict = Literal["regression", "improvement", "unchanged", "inconclusive"]
# Where a cell's noise was taken from.
Basis = Literal["repeats", "history", "assumed", "counts"]
# A side's results, one a run, by batch. The key None holds the runs that name no batch.
Batches = Mapping[Hashable, Sequence[float]]


@dataclass(frozen=True)
class Sample:
    """One measure in one cell. All results are positive."""

    baseline: Batches
    contender: Batches
    lower_is_better: bool = False
    # Other runs of the cell: groups of true repeats, which tell the noise within a batch,
    repeats: Sequence[Sequence[float]] = ()
    # and stretches of batches with no change in them, which tell the noise between batches.
    history: Sequence[Sequence[Sequence[float]]] = ()
    # The step, as a share, to which the tool rounds this measure.
    resolution: float = 0.0
    # Cells of one workload are more alike in their noise than the others.
    workload: Hashable = None


class Tally(NamedTuple):
    """Something unwelcome in one run: `amount` of it in `exposure`, in lumps of about `lump`."""

    amount: float
    exposure: float
    lump: float = 1.0


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    baseline: float
    contender: float
    # Contender over baseline, and its 95% interval.
    ratio: float
    ci_low: float
    ci_high: float
    basis: Basis
    paired: bool = False
    # The smallest change for the worse, as a share, that would be called four times in five.
    detectable_loss: float | None = None
    # If inconclusive: the further repeats a side, in one batch, that would detect `aimed_loss`.
    more_repeats: int | None = None
    aimed_loss: float | None = None


def overall(verdicts: Sequence[Verdict]) -> Verdict:
    if "regression" in verdicts:
        return "regression"
    if "improvement" in verdicts:
        return "improvement"
    return "unchanged" if set(verdicts) == {"unchanged"} else "inconclusive"
