"""Selects the runs that charts draw, so that they are the runs that the verdicts judge."""

import copy
import itertools
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from apps.comparisons.study.comparison import Comparison
from apps.comparisons.study.results import StudyRun
from apps.comparisons.study.usable import LeftOut, copies_among


@dataclass(frozen=True)
class Selection:
    runs: list[StudyRun]  # in order of id
    left_out: list[LeftOut]
    # The ids of runs from other commits, batches or nights than those that are compared.
    set_aside: Collection[int] = ()


def every_run(runs: Sequence[StudyRun], unusable: Mapping[int, str]) -> Selection:
    """Selects every usable run, without copies."""
    usable = [run for run in runs if run.pk not in unusable]
    reasons = {**unusable, **copies_among(usable, lambda run: run.variant)}
    left_out = [LeftOut(run.pk, reasons[run.pk]) for run in runs if run.pk in reasons]
    return Selection([run for run in usable if run.pk not in reasons], left_out)


def compared_runs(
    runs: Sequence[StudyRun], unusable: Mapping[int, str], main: Comparison, others: Sequence[Comparison]
) -> Selection:
    """Selects the baseline's runs from `main`, and each contender's from its own comparison."""
    baseline = _once(run for pairing in main.pairs.every for run in pairing.in_occasions(pairing.baseline))
    pairings = (pairing for comparison in (main, *others) for pairing in comparison.pairs.every)
    contenders = _once(run for pairing in pairings for run in pairing.in_occasions(pairing.judged))
    names = {main.question.baseline, *(one.question.contender for one in (main, *others))}
    if len(names) > 1 and names <= {run.variant for run in runs}:
        rest = every_run([run for run in runs if run.variant not in names], unusable)
    else:
        baseline, contenders = _as_sides(main, baseline, contenders)
        rest = Selection([], [])
    shown = sorted([*baseline, *contenders, *rest.runs], key=lambda run: run.pk)

    steps = {
        (run.variant, run.step)
        for run in (*baseline, *(run for one in (main, *others) for run in one.sides.contender))
    }
    reasons = {pk: reason for one in (*others, main) for pk, reason in one.reasons.items()}
    drawn = {run.pk for run in shown}
    left_out = rest.left_out + [
        LeftOut(run.pk, reasons[run.pk])
        for run in runs
        if run.pk in reasons and run.pk not in drawn and (run.variant, run.step) in steps
    ]
    set_aside = {run.pk for run in runs} - drawn - {entry.run_id for entry in left_out}
    return Selection(shown, left_out, set_aside)


def partners_of(comparisons: Iterable[Comparison]) -> dict[int, list[StudyRun]]:
    """Returns, by run id, the baseline runs that each run is judged against. Variants may differ in them."""
    partners: dict[int, list[StudyRun]] = {}
    for pairing in (pairing for comparison in comparisons for pairing in comparison.pairs.shared):
        theirs = pairing.in_occasions(pairing.baseline)
        for run in pairing.judged:
            partners[run.pk] = [*partners[run.pk], *theirs] if run.pk in partners else theirs
    return partners


def _once(runs: Iterable[StudyRun]) -> list[StudyRun]:
    return list({run.pk: run for run in runs}.values())


def _as_sides(
    comparison: Comparison, baseline: Sequence[StudyRun], contender: Sequence[StudyRun]
) -> tuple[list[StudyRun], list[StudyRun]]:
    """Returns copies of the runs with their side's name and colour, for sides that are commits or labels."""
    colour = contender[0].colour if contender else 0
    other = next(
        index for index in itertools.chain((run.colour for run in baseline), (0, 1)) if index != colour
    )
    sides: tuple[list[StudyRun], list[StudyRun]] = ([*map(copy.copy, baseline)], [*map(copy.copy, contender)])
    for side, title, index in zip(sides, comparison.titles, (other, colour), strict=True):
        for run in side:
            run.side, run.colour = title, index
    return sides
