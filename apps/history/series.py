"""Each cell of a line of runs over its commits, with the changes found in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import geometric_mean

from apps.analysis.verdicts.change_points import departs_at_the_end, find_changes
from apps.comparisons.grouping import grouped
from apps.comparisons.study.cells import Cell, sort_into_cells
from apps.comparisons.study.measures import STALL_TIME, title_of, usual_measures
from apps.comparisons.study.results import StudyRun
from apps.comparisons.study.steps import line_of, step_of
from apps.comparisons.study.study import Study
from apps.comparisons.study.usable import copies_among
from apps.comparisons.study.values import Gauge
from apps.history.matching import ExpiryMatch

# Runs with one of these labels are proposals, and no part of a line's history.
PULL_REQUEST_LABELS = frozenset({"pr", "mr", "pull_request", "merge_request"})
MAX_STEPS = 2000


@dataclass(frozen=True)
class HistoryPoint:
    step: str
    commit: str | None
    at: str
    # The geometric mean of the step's runs, and that of all the steps between two changes.
    value: float
    level: float | None
    run_ids: list[int]


@dataclass(frozen=True)
class LevelChange:
    """A change of level in one cell's measure. `step` is the first step after it."""

    step: str
    previous_step: str
    place: str  # the cell in words
    workload: str | None
    concurrency: int | None
    measure: str
    title: str
    unit: str
    before: float
    after: float
    ratio: float
    worse: bool


@dataclass(frozen=True)
class Series:
    place: str  # the cell in words
    workload: str | None
    concurrency: int | None
    measure: str
    title: str
    unit: str
    lower_is_better: bool
    points: list[HistoryPoint]
    changes: list[LevelChange]
    # The line's last step against the level before it, if it is far off. One result is no change point yet.
    unconfirmed: LevelChange | None


def lines_of(study: Study) -> dict[str, list[StudyRun]]:
    """Returns the usable runs of each line, in order of time.

    Only lines with more than one step count, and the longest comes first.
    """
    expiring = [ExpiryMatch.parse(rule.match) for rule in study.experiment.expiry_rules.all()]
    lasting = [
        run
        for run in study.in_time
        if run.pk not in study.unusable
        and not any(run.labels.get(name) for name in PULL_REQUEST_LABELS)
        and not any(match.covers(run.variant, run.labels) for match in expiring)
    ]
    copies = copies_among(lasting, line_of)
    lines = grouped((run for run in lasting if run.pk not in copies), line_of)
    steps = {name: len(set(map(step_of, members))) for name, members in lines.items()}
    return {name: lines[name] for name in sorted(lines, key=lambda name: -steps[name]) if steps[name] > 1}


def series_of(line: Sequence[StudyRun], measure: str | None = None) -> list[Series]:
    """Returns a series for each cell and measure: `measure`, or else those that a verdict would judge."""
    first_runs = {step: runs[0] for step, runs in list(grouped(line, step_of).items())[-MAX_STEPS:]}
    line_end = next(reversed(first_runs), "")
    found = []
    for cell, runs in sort_into_cells(line).items():
        by_step = grouped(runs, step_of)
        steps = [(first, by_step[step]) for step, first in first_runs.items() if step in by_step]
        for name in filter(None, [measure] if measure else usual_measures(runs[-1:])):
            gauge = Gauge.of(name, reversed(runs))
            if gauge and (series := _series(cell, gauge, steps, line_end)).points:
                found.append(series)
    return found


def _series(
    cell: Cell, gauge: Gauge, steps: Sequence[tuple[StudyRun, list[StudyRun]]], line_end: str
) -> Series:
    known = [(first, runs, value) for first, runs in steps if (value := gauge.mean(runs)) is not None]
    values = [value for _, _, value in known]
    cuts: list[int] = []
    levels: list[float] = []
    usual = None
    # Changes are ratios, which a measure that is sometimes zero does not have.
    if values and all(values) and gauge.measure != STALL_TIME:
        resolution = gauge.resolution(cell.tool, values[-1])
        cuts = find_changes(values, resolution=resolution)
        since = max(cuts, default=0)
        if known[-1][0].step == line_end and departs_at_the_end(values, since, resolution=resolution):
            usual = geometric_mean(values[since:-1])
        for start, end in pairwise([0, *cuts, len(values)]):
            level = usual if usual and start == since else geometric_mean(values[start:end])
            levels += [level] * (end - start)
    points = [
        HistoryPoint(
            first.step,
            first.commit,
            first.at.isoformat(),
            value,
            levels[at] if levels else None,
            [run.pk for run in runs],
        )
        for at, (first, runs, value) in enumerate(known)
    ]
    title = title_of(gauge.measure)
    about = (str(cell), cell.workload, cell.concurrency, gauge.measure, title, gauge.unit)

    def change(at: int, before: float, after: float) -> LevelChange:
        worse = (after > before) == gauge.lower_is_better
        return LevelChange(points[at].step, points[at - 1].step, *about, before, after, after / before, worse)

    changes = [change(cut, levels[cut - 1], levels[cut]) for cut in cuts]
    unconfirmed = change(len(values) - 1, usual, values[-1]) if usual else None
    return Series(*about, gauge.lower_is_better, points, changes, unconfirmed)
