"""What the statistics take and what they give."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

Verdict = Literal["regression", "improvement", "unchanged", "inconclusive"]
# Where a cell's noise was taken from.
Basis = Literal["repeats", "history", "elsewhere", "given", "scatter", "within", "assumed", "counts"]
# A side's results, one a run, by batch. The key None holds the runs that name no batch.
Batches = Mapping[Hashable, Sequence[float]]


@dataclass(frozen=True)
class CellSample:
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
    # Orders the cells of one workload: neighbours have much the same true ratio.
    concurrency: int | None = None
    # `Stability.wobble` of those runs of both sides that have one.
    wobble: Sequence[float] = ()
    # The shortest steady window among the runs of both sides. 0 if one has no wobble.
    steady_s: float = 0.0
    # The number of cells in which one side has these same runs. Their errors do not average out.
    shared_by: int = 1
    # An operation's p99, which a few slow requests can multiply.
    is_far_tail: bool = False


class RunTally(NamedTuple):
    """One run's stall time or failures: `amount` in `exposure`, in clusters of about `cluster_size`."""

    amount: float
    exposure: float
    cluster_size: float = 1.0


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


@dataclass(frozen=True)
class Overall:
    """One measure over several cells."""

    verdict: Verdict
    # The geometric mean of the cells' ratios, and its 95% interval.
    ratio: float
    ci_low: float
    ci_high: float
    cells: int
    # By each cell's ratio alone, whether or not it is beyond chance.
    better: int
    worse: int
    # That of most cells.
    basis: Basis
    # The typical deviation of one run, as a share. None where history gives only that of whole batches.
    run_noise: float | None


def combined(verdicts: Sequence[Verdict]) -> Verdict:
    if "regression" in verdicts:
        return "regression"
    if "improvement" in verdicts:
        return "improvement"
    return "unchanged" if set(verdicts) == {"unchanged"} else "inconclusive"
