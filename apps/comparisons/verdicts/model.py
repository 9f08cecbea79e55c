"""The fields of a verdict, as the API returns them."""

from dataclasses import dataclass
from typing import Literal

from apps.analysis.verdicts.model import Basis, Overall, Verdict
from apps.comparisons.study.measures import FAMILY
from apps.comparisons.study.usable import LeftOut

# What the sentence comes to. Where no one verdict would be true of it, it is mixed or a trade-off.
Headline = Literal["regression", "improvement", "unchanged", "inconclusive", "mixed", "trade-off"]


def loss_of(ratio: float, lower_is_better: bool) -> float:
    """Returns the share by which a ratio is worse than 1; negative for a gain."""
    return ratio - 1 if lower_is_better else 1 - ratio


@dataclass(frozen=True)
class CellVerdict:
    """One measure in one cell. Its first fields are those of a Judgement."""

    verdict: Verdict
    baseline: float
    contender: float
    # Null against a baseline of zero; the interval also where the contender's count is zero.
    ratio: float | None
    ci_low: float | None
    ci_high: float | None
    basis: Basis
    paired: bool
    # Null where only a change of more than the whole would show.
    detectable_loss: float | None
    more_repeats: int | None
    aimed_loss: float | None

    workload: str | None
    concurrency: int | None
    tool: str
    # What else sets the cell apart, such as "scale=10".
    setup: str
    # The whole cell in words.
    place: str
    measure: str
    title: str
    unit: str
    lower_is_better: bool
    # Whether this is the cell's main measure, as opposed to its tail latency or stall time.
    main: bool
    baseline_run_ids: tuple[int, ...]
    contender_run_ids: tuple[int, ...]
    # The operation, such as UPDATE, that the measure belongs to.
    operation: str | None = None


@dataclass(frozen=True)
class OverallVerdict(Overall):
    measure: str
    title: str
    lower_is_better: bool

    def covers(self, cell: CellVerdict) -> bool:
        return cell.main and self.measure in (cell.measure, f"{FAMILY}{cell.unit}")


@dataclass(frozen=True)
class Subset:
    """The overall result for the cells that have one value of one dimension."""

    dimension: str
    value: str
    verdict: Verdict
    ratio: float
    ci_low: float
    ci_high: float
    cells: int
    better: int
    worse: int


@dataclass(frozen=True)
class Side:
    name: str
    # As sentences name it: with its commit, where both sides are one variant.
    title: str
    commits: list[str]
    batches: list[str]
    runs: int
    description: str


@dataclass(frozen=True)
class UnjudgedPart:
    """Why part of the contender could not be judged: a sentence with its subject kept apart."""

    predicate: str  # with its leading space, or "'s"
    of_both_sides: bool = False

    def sentence(self, contender: str = "The contender") -> str:
        return ("The sides" if self.of_both_sides else contender) + self.predicate


@dataclass(frozen=True)
class Answer:
    # What a gate goes by. A regression in any cell makes it a regression.
    verdict: Verdict
    headline: Headline
    sentence: str
    threshold: float
    baseline: Side
    contender: Side
    # Null without a cell in common, and for stall time, which has no ratio.
    overall: OverallVerdict | None
    by: list[Subset]
    cells: list[CellVerdict]
    # How many cells only one of the sides has.
    unshared_cells: int
    # Cells in which clearly more of the contender's transactions failed. They make it a regression.
    failures: list[CellVerdict]
    # Why part of the contender could not be judged. With any, `verdict` calls only a regression.
    problems: list[str]
    # The first of them with the contender named, or empty.
    first_problem: str
    # The options in which the sides' set-ups differ.
    unlike: list[str]
    # The cells in which the order of the sides depends on where their runs are cut.
    depends_on_cut: list[str]
    left_out: list[LeftOut]
    notes: list[str]
    # Of the main measures: the largest of the cells' `detectable_loss`, and of their `more_repeats`.
    detectable_loss: float | None
    more_repeats: int | None
