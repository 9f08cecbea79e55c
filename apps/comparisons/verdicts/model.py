"""What a verdict is asked, and what it answers."""

from dataclasses import dataclass

from apps.analysis.verdicts.model import Judgement, Verdict
from apps.comparisons.cells import LeftOut

DEFAULT_THRESHOLD = 0.02


@dataclass(frozen=True)
class Question:
    # A variant, or labels such as `branch=main,os=linux`. A gate with only limits has no baseline.
    baseline: str | None
    contender: str
    baseline_commit: str | None = None
    contender_commit: str | None = None
    batch: str | None = None
    measure: str | None = None
    threshold: float = DEFAULT_THRESHOLD
    must_detect: float | None = None
    # Where there are no commits: the contender is its latest runs, and not all of them.
    latest_only: bool = False


class Unanswerable(Exception):
    def __init__(self, field: str, reason: str) -> None:
        super().__init__(f"{field.capitalize()}: {reason}")
        self.field, self.reason = field, reason


@dataclass(frozen=True, kw_only=True)
class CellVerdict(Judgement):
    workload: str | None
    concurrency: int | None
    tool: str
    # What else sets the cell apart, such as "scale=10", and all of that in words.
    setup: str
    place: str
    measure: str
    title: str
    unit: str
    lower_is_better: bool
    # What the cell's runs are about, as against the tail latency and the stalls beside it.
    main: bool
    baseline_run_ids: tuple[int, ...]
    contender_run_ids: tuple[int, ...]


@dataclass(frozen=True)
class Side:
    name: str
    commits: list[str]
    batches: list[str]
    runs: int
    description: str


@dataclass(frozen=True)
class Answer:
    verdict: Verdict
    sentence: str
    threshold: float
    baseline: Side
    contender: Side
    cells: list[CellVerdict]
    # Cells in which clearly more of the contender's transactions failed. They make it a regression.
    failures: list[CellVerdict]
    # Why part of the contender could not be judged. With any, only a regression is called.
    problems: list[str]
    # In what the sides are not set up alike.
    unlike: list[str]
    left_out: list[LeftOut]
    notes: list[str]
    # Of the main measures: the largest of the cells' `detectable_loss`, and of their `more_repeats`.
    detectable_loss: float | None
    more_repeats: int | None
