"""Collects the usable runs of two sides, cell by cell. Verdicts judge them, and charts draw them."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from statistics import geometric_mean

from apps.comparisons.study.cells import Cell
from apps.comparisons.study.measures import main_measures
from apps.comparisons.study.pairing import Pairs, pair
from apps.comparisons.study.question import Question, Unanswerable
from apps.comparisons.study.results import StudyRun
from apps.comparisons.study.sides import Sides, choose_sides, side_titles
from apps.comparisons.study.usable import copies_among
from apps.comparisons.study.values import Gauge


@dataclass(frozen=True)
class Comparison:
    question: Question
    sides: Sides  # with the runs that do not count
    reasons: Mapping[int, str]  # why they do not, by run id
    pairs: Pairs
    # The contender's latest commit, if none of its runs passes the filters.
    later_commit: str | None = None

    @cached_property
    def baseline(self) -> list[StudyRun]:
        """Returns the baseline's runs in the cells that both sides have, in order of time."""
        chosen = {run for pairing in self.pairs.shared for run in pairing.baseline}
        return [run for run in self.sides.line if run in chosen]

    @cached_property
    def contender(self) -> list[StudyRun]:
        return [run for run in self.sides.contender if run.pk not in self.reasons]

    @property
    def titles(self) -> tuple[str, str]:
        return side_titles(self.question, self.baseline, self.contender)

    @cached_property
    def gain(self) -> float:
        """Returns the ratio in the main measure: above 1 if the contender is better, and 0 if unknown."""
        gains = []
        for pairing in self.pairs.shared:
            runs = [*pairing.baseline, *pairing.judged]
            for gauge in filter(
                None, (Gauge.of(one, runs) for one in main_measures(runs, self.question.measure)[1])
            ):
                before, after = (
                    gauge.mean(pairing.in_occasions(side)) for side in (pairing.baseline, pairing.judged)
                )
                if before and after:
                    gains.append(before / after if gauge.lower_is_better else after / before)
        return geometric_mean(gains) if gains else 0.0


def compare(
    runs: Sequence[StudyRun],
    unusable: Mapping[int, str],
    usable: Mapping[Cell, Sequence[StudyRun]],
    question: Question,
    dismissed: Collection[tuple[str, str]],
    unfiltered: Sequence[StudyRun] = (),
) -> Comparison:
    """Chooses the two sides and pairs their runs. Raises Unanswerable if a side has no run at all.

    `runs` are in order of time. So are `unfiltered`, the usable runs before any filter on cells.
    """
    sides = choose_sides(runs, question)
    batches, candidates = {run.batch for run in sides.contender}, set(sides.candidates)
    # Of the baseline's copies, the one that can be paired with the contender stays.
    line = sorted(sides.line, key=lambda run: (run not in candidates, run.batch not in batches))
    reasons = {run.pk: unusable[run.pk] for run in (*sides.contender, *line) if run.pk in unusable}
    for side in (sides.contender, line):
        reasons |= copies_among(run for run in side if run.pk not in unusable)
    whole = later = None
    with suppress(Unanswerable):  # none of a side's runs is usable
        whole = choose_sides(unfiltered, question) if unfiltered else None
    if whole and whole.contender[-1].commit != sides.contender[-1].commit:
        later = whole.contender[-1].commit if whole.contender[-1].at > sides.contender[-1].at else None
    pairs = pair(sides.without(reasons), usable, question.measure, dismissed, whole)
    return Comparison(question, sides, reasons, pairs, later)
