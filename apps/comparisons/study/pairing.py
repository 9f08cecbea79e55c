"""Finds, for each cell of the contender, the baseline runs to compare it with."""

import copy
import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from apps.analysis.verdicts.noise import logs, mean
from apps.analysis.verdicts.recent import HISTORY_STEPS, baseline_start, cuts_in, ends_in_a_leap
from apps.comparisons.dimensions import NOT_STATED, positions
from apps.comparisons.grouping import grouped
from apps.comparisons.study.cells import (
    MIN_HISTORY_DAYS,
    Cell,
    axes_of,
    by_full_cell,
    cell_of,
    configuration_key,
    differing_options,
    distinguishing_axes,
    label_values,
    labels_fixed_per_side,
    options_within,
    repeat_key,
    settings_of,
    setup_of,
    swept_labels,
)
from apps.comparisons.study.measures import usual_measures
from apps.comparisons.study.results import StudyRun
from apps.comparisons.study.sides import Sides
from apps.comparisons.study.steps import line_of, step_of
from apps.comparisons.study.values import Gauge

EARLIER_RUNS = 100
ENOUGH_BATCHES = 5


@dataclass
class Pairing:
    """The two sides' runs in one cell. They are all usable, and in order of time."""

    cell: Cell
    contender: list[StudyRun]
    candidates: list[StudyRun]
    line: list[StudyRun]
    # Of any variant and set-up at this workload and concurrency, the sides' own runs included.
    neighbours: Sequence[StudyRun]
    baseline_is_named: bool
    measure: str | None
    # The lines and steps of change points that someone has dismissed.
    dismissed: Collection[tuple[str, str]]
    unlike: Sequence[str] = ()
    # The number of cells, this one included, in which one side has these same runs.
    shared_by: int = 1

    @cached_property
    def others(self) -> list[StudyRun]:
        """Returns this cell's runs that are on neither side, without copies. They only estimate the noise."""
        seen = {run.identity for run in (*self.baseline, *self.judged)}
        traits = {*self.cell.traits}
        alike = (
            run
            for run in self.neighbours
            if not traits or traits <= {*settings_of(run).items(), *setup_of(run).items()}
        )
        return list({run.identity: run for run in alike if run.identity not in seen}.values())

    @cached_property
    def steps(self) -> dict[str, list[StudyRun]]:
        return dict(list(grouped(self.line, step_of).items())[-HISTORY_STEPS:])

    @cached_property
    def has_history(self) -> bool:
        return len(self.steps) >= (2 if self.line and self.line[-1].commit else MIN_HISTORY_DAYS)

    def batch_of(self, run: StudyRun) -> str | None:
        """Returns the run's batch. Without one, the runs of a commit or a night share a batch effect."""
        return run.batch or (run.step if self.has_history else None)

    def in_occasions(self, runs: Iterable[StudyRun]) -> list[StudyRun]:
        """Returns the runs with `occasion` set to their batch, by which this cell's mean is weighted."""
        marked = list(runs)
        for at, run in enumerate(marked):
            if run.occasion != (batch := self.batch_of(run)):
                marked[at] = copy.copy(run)
                marked[at].occasion = batch
        return marked

    @cached_property
    def partners(self) -> list[StudyRun]:
        """Returns the baseline's runs in the contender's batches."""
        batches = set(map(self.batch_of, self.contender))
        found = [run for run in self.candidates if self.batch_of(run) in batches]
        return [run for run in found if run.commit == found[-1].commit]

    @property
    def is_paired(self) -> bool:
        """Returns whether the sides share a named batch. Having no batch at all does not pair them."""
        return any(run.batch for run in self.partners)

    @cached_property
    def cuts(self) -> list[int]:
        """Returns the indexes of the steps at which the baseline's history has a change point."""
        dismissed = [
            at
            for at, (step, runs) in enumerate(self.steps.items())
            if (line_of(runs[0]), step) in self.dismissed
        ]
        cuts: set[int] = set()
        for measure in filter(None, {self.measure, *usual_measures(self.line)} if self.steps else ()):
            if gauge := Gauge.of(measure, reversed(self.line)):
                results = [list(filter(None, map(gauge.read, runs))) for runs in self.steps.values()]
                if indexes := [at for at, values in enumerate(results) if values]:
                    levels = [math.exp(mean(logs(results[at]))) for at in indexes]
                    known = [sum(at < step for at in indexes) for step in dismissed]
                    found = cuts_in(levels, gauge.resolution(self.cell.tool, levels[-1]), known)
                    if self.line[-1].commit and ends_in_a_leap([logs(results[at]) for at in indexes]):
                        found.append(len(indexes) - 1)
                    cuts.update(indexes[cut] for cut in found)
        return sorted(cuts)

    @cached_property
    def baseline(self) -> list[StudyRun]:
        """Returns the runs to compare with: the partners, the named commit's, or else the recent ones."""
        if self.partners or self.baseline_is_named or not self.candidates:
            return self.partners or self.candidates
        recent = list(self.steps.values())[baseline_start(len(self.steps), self.cuts) :]
        return [run for runs in recent for run in runs]

    @cached_property
    def judged(self) -> list[StudyRun]:
        """Returns the contender's runs. If some have a baseline run in their batch, only those."""
        batches = set(map(self.batch_of, self.partners))
        return [run for run in self.contender if not batches or self.batch_of(run) in batches]

    @property
    def changed_at(self) -> str | None:
        """Returns the step of the change point at which the baseline begins, if there is one."""
        if self.partners or self.baseline_is_named or not self.cuts:
            return None
        return (
            list(self.steps)[self.cuts[-1]]
            if baseline_start(len(self.steps), self.cuts) in self.cuts
            else None
        )

    @cached_property
    def repeats(self) -> list[list[StudyRun]]:
        """Returns groups of other runs that differ by nothing but chance."""
        others = self.others[-EARLIER_RUNS:]
        if len({(run.variant, run.batch, run.step) for run in others}) == len(others):
            return []
        return list(grouped(others, repeat_key).values())

    @cached_property
    def history(self) -> list[list[list[StudyRun]]]:
        """Returns stretches of batches with no known change, from which the batch effect is estimated."""
        if self.partners and len(self.baseline) + len(self.judged) > 4:
            return []
        steps = list(self.steps.values())
        stretches = [
            [run for runs in steps[start:end] for run in runs]
            for start, end in pairwise([0, *self.cuts, len(steps)])
        ]
        if len(set(map(self.batch_of, self.line))) < ENOUGH_BATCHES:
            known = {run.pk for run in (*self.line, *self.contender)}
            others = [run for run in self.others if run.pk not in known and run.batch][-EARLIER_RUNS:]
            stretches += grouped(others, configuration_key).values()
        return [list(grouped(runs, self.batch_of).values()) for runs in (*stretches, self.judged)]


@dataclass(frozen=True)
class Pairs:
    """The cells of two sides, including those that only one side has."""

    every: list[Pairing]
    # Settings that a side varies, but that pair no runs since the other shares none of their values.
    pooled_labels: list[str]

    @property
    def shared(self) -> list[Pairing]:
        return [pairing for pairing in self.every if pairing.contender and pairing.candidates]


def pair(
    sides: Sides,
    usable: Mapping[Cell, Sequence[StudyRun]],
    measure: str | None,
    dismissed: Collection[tuple[str, str]],
    unfiltered: Sides | None = None,
) -> Pairs:
    """Pairs the runs of the two sides, cell by cell.

    The sides hold usable runs only. `usable` are those of every variant, by `cell_of`. What a label means is
    settled on the `unfiltered` sides, so that a filter does not change which runs are paired.
    """
    both = (sides.contender, sides.candidates)
    whole = (unfiltered.contender, unfiltered.candidates) if unfiltered else both
    axes = dict.fromkeys(axes_of(both), both) | dict.fromkeys(axes_of(whole) if unfiltered else (), whole)
    one_sided = {name for name, runs in axes.items() if _is_one_sided(name, *runs)}
    pooled = sorted(name for name in axes.keys() - one_sided if not _can_pair(name, *axes[name]))
    labels = distinguishing_axes(axes.keys() - {*pooled}, [*sides.contender, *sides.candidates])
    options, apart = options_within(both), labels_fixed_per_side(whole, {*labels} - one_sided)

    def by_cell(runs: Sequence[StudyRun]) -> dict[Cell, list[StudyRun]]:
        return by_full_cell(runs, labels, apart, options)

    contender, candidates = map(by_cell, both)
    line = candidates if sides.line == sides.candidates else by_cell(sides.line)
    if one_sided:
        cells = [*contender, *candidates]
        contender, candidates, line = (
            _repeated_across(side, cells, one_sided) for side in (contender, candidates, line)
        )
    uses = Counter(id(runs) for side in (contender, candidates) for runs in side.values())
    pairings = []
    for cell in sorted(contender.keys() | candidates.keys(), key=lambda cell: cell.order):
        ours, theirs, earlier = (runs.get(cell, []) for runs in (contender, candidates, line))
        neighbours = usable[cell._replace(traits=())]
        unlike = [*differing_options([*ours, *theirs]), *apart.get(cell._replace(traits=()), ())]
        pairings.append(
            Pairing(
                cell,
                ours,
                theirs,
                earlier,
                neighbours,
                sides.baseline_is_named,
                measure,
                dismissed,
                unlike,
                max(uses[id(ours)], uses[id(theirs)], 1),
            )
        )
    return Pairs(pairings, pooled)


def _is_one_sided(name: str, *sides: Sequence[StudyRun]) -> bool:
    """Returns whether one side sweeps a setting that the other does not have, such as a new feature's."""
    stating = [side for side in sides if name in label_values(side)]
    if len(stating) != 1 or NOT_STATED in (values := label_values(stating[0])[name]):
        return False
    repeats = Counter((cell_of(run), run.labels[name]) for run in stating[0])
    return min(repeats.values()) > 1 or positions(name, values) is not None


def _repeated_across(
    side: dict[Cell, list[StudyRun]], cells: Iterable[Cell], names: Collection[str]
) -> dict[Cell, list[StudyRun]]:
    """Returns the side's cells, with its runs repeated for each value of the `names` that it lacks."""
    lacking = {name for cell in side for name, value in cell.traits if name in names and value == NOT_STATED}
    sources = {
        cell: cell._replace(
            traits=tuple((name, NOT_STATED if name in lacking else value) for name, value in cell.traits)
        )
        for cell in cells
    }
    spread = {cell: side[source] for cell, source in sources.items() if source != cell and source in side}
    used = {sources[cell] for cell in spread}
    return spread | {cell: runs for cell, runs in side.items() if cell not in used}


def _can_pair(name: str, *sides: Sequence[StudyRun]) -> bool:
    """Returns whether a label makes cells: the sides share a value of it, or sweep it as a number.

    Two numeric sweeps with no shared value have no cell in common, whereas unshared ids mark repeats.
    """
    ours, theirs = (label_values(side).get(name, {NOT_STATED}) for side in sides)
    is_numeric = NOT_STATED not in ours | theirs and positions(name, ours | theirs) is not None
    return bool(ours & theirs) or (is_numeric and any(name in swept_labels(side) for side in sides))
