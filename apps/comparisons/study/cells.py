"""Sorts runs into cells. The runs of one side in one cell are repeats of each other."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from apps.comparisons.dimensions import NOT_STATED, size_of
from apps.comparisons.grouping import grouped
from apps.comparisons.study.measures import is_rate_limited
from apps.comparisons.study.results import (
    StudyRun,
    grouped_by_conditions,
    once_per_conditions,
    one_per_conditions,
)
from apps.comparisons.study.steps import step_of
from apps.formats.names.label_kinds import is_setting, is_version
from apps.formats.ordering import natural_key
from apps.formats.tools import facts_of
from apps.runs.models import concurrency_text

HARDWARE = "hardware"
UNKNOWN = "unknown"
# Runs on fewer days than this are one study, and no history.
MIN_HISTORY_DAYS = 4

Traits = tuple[tuple[str, str], ...]


class Cell(NamedTuple):
    """What the runs that are compared with each other have in common, whichever their variant."""

    workload: str | None
    tool: str
    unit: str
    concurrency: int | None
    # What else sets it apart from the other cells: swept labels and options, as names and values.
    traits: Traits = ()

    @property
    def setup(self) -> str:
        return ", ".join(f"{name}={value}" for name, value in self.traits)

    @property
    def order(self) -> tuple[object, ...]:
        traits = [(name, size_of(value), natural_key(value)) for name, value in self.traits]
        return natural_key(self.workload), self.tool, self.unit, traits, self.concurrency or 0

    @property
    def row(self) -> str:
        return ", ".join(filter(None, [self.workload, self.setup]))

    def __str__(self) -> str:
        return (
            ", ".join(filter(None, [self.row, concurrency_text(self.concurrency, self.tool)]))
            or "the only cell"
        )


@once_per_conditions
def cell_of(run: StudyRun) -> Cell:
    """Returns the run's cell without its traits, which depend on what the other runs sweep."""
    return Cell(run.workload, run.tool, run.throughput_unit or "", run.concurrency)


@once_per_conditions
def settings_of(run: StudyRun) -> dict[str, str]:
    """Returns the run's labels that are settings, apart from its hardware."""
    return {name: value for name, value in run.labels.items() if name != HARDWARE and is_setting(name, value)}


@once_per_conditions
def setup_of(run: StudyRun) -> dict[str, str]:
    """Returns the run's options that change how much work a transaction is, and its hardware."""
    own = facts_of(run.tool).setup
    setup = {name: run.options[name] for name in (*own, HARDWARE) if name in run.options}
    limit = f"{run.target_rate:g}" if run.target_rate else "limited"
    setup["rate"] = limit if is_rate_limited(run) else "unlimited"
    for name, default in own.items():
        if default and run.complete:
            setup.setdefault(name, default)
    return setup | ({HARDWARE: run.labels[HARDWARE]} if run.labels.get(HARDWARE) else {})


def configuration_key(run: StudyRun) -> Hashable:
    """Returns a key that is equal for runs of one variant with the same cell, settings and set-up."""
    return run.variant, cell_of(run), *sorted((settings_of(run) | setup_of(run)).items())


def repeat_key(run: StudyRun) -> Hashable:
    """Returns a key that is equal for runs that differ by nothing but chance."""
    return configuration_key(run), run.batch, run.step


def differing_options(runs: Iterable[StudyRun]) -> list[str]:
    """Returns the options for which the runs state different values. An unstated value is no difference."""
    stated = Counter(
        name for name, _ in {pair for run in one_per_conditions(runs) for pair in setup_of(run).items()}
    )
    return sorted(name for name, values in stated.items() if values > 1)


def label_values(runs: Sequence[StudyRun]) -> dict[str, set[str]]:
    """Returns the values of each setting that any of the runs states."""
    distinct = [
        dict(pairs) for pairs in {frozenset(settings_of(run).items()) for run in one_per_conditions(runs)}
    ]
    names = {name for settings in distinct for name in settings}
    return {name: {settings.get(name, NOT_STATED) for settings in distinct} for name in names}


def swept_labels(runs: Sequence[StudyRun]) -> set[str]:
    """Returns the settings that one side sweeps, as opposed to those that only change over its history.

    Without commits, only a version counts as history, since a study may try one value of a setting a day.
    """
    varied = {name: values for name, values in label_values(runs).items() if len(values) > 1}
    if any(run.commit for run in runs):
        changing = set(varied)
    else:
        changing = {name for name, values in varied.items() if is_version(name, values)}
        if not changing or len({run.at.date() for run in runs}) < MIN_HISTORY_DAYS:
            return set(varied)
    steps = [step for step in grouped(runs, step_of).values() if step[1:]] if changing else []
    within = {name for step in steps for name, values in label_values(step).items() if len(values) > 1}
    return (varied.keys() - changing) | within


def axes_of(sides: Collection[Sequence[StudyRun]]) -> set[str]:
    """Returns the labels that make cells: those that a side sweeps, or with several values in common."""
    stated = Counter(
        (name, value) for side in sides for name, values in label_values(side).items() for value in values
    )
    shared = Counter(name for (name, _), count in stated.items() if count > 1)
    return {name for side in sides for name in swept_labels(side)} | {
        name for name in shared if shared[name] > 1
    }


def distinguishing_axes(axes: Collection[str], runs: Sequence[StudyRun]) -> list[str]:
    """Returns the axes that tell runs apart, except those that only follow the workload or concurrency."""
    groups = grouped(one_per_conditions(runs), cell_of).values() if axes else ()
    return sorted(
        {name for alike in groups for name, values in label_values(alike).items() if len(values) > 1}
        & {*axes}
    )


def labels_fixed_per_side(
    sides: Iterable[Sequence[StudyRun]], labels: Collection[str]
) -> dict[Cell, list[str]]:
    """Returns, for each cell, the labels of which every side has one value, and no two the same.

    In that cell they are part of what is compared, even if other cells sweep them.
    """
    cells: dict[Cell, list[dict[str, set[str]]]] = defaultdict(list)
    for side in sides if labels else ():
        for cell, runs in grouped(one_per_conditions(side), cell_of).items():
            cells[cell].append(label_values(runs))
    apart = defaultdict(list)
    for (cell, stated), name in product(cells.items(), labels):
        values = [value for one in stated for value in one.get(name, [NOT_STATED])]
        if 1 < len(stated) == len(values) == len(set(values)):
            apart[cell].append(name)
    return apart


def traits_of(run: StudyRun, labels: Sequence[str], options: Sequence[str] = ()) -> Traits:
    setup: Mapping[str, str] = setup_of(run) if options else {}
    stated = [(name, run.labels.get(name) or NOT_STATED) for name in labels]
    return tuple(sorted([*stated, *((name, setup.get(name, UNKNOWN)) for name in options)]))


def _full_cell(
    run: StudyRun, labels: Sequence[str], apart: Mapping[Cell, list[str]], options: Mapping[Cell, list[str]]
) -> Cell:
    """Returns the run's cell with its traits: the swept labels, and the options that vary within a side."""
    cell = cell_of(run)
    if not (labels or options.get(cell)):
        return cell
    swept = [name for name in labels if name not in apart.get(cell, ())]
    return cell._replace(traits=traits_of(run, swept, options.get(cell, ())))


def by_full_cell(
    runs: Sequence[StudyRun],
    labels: Sequence[str],
    apart: Mapping[Cell, list[str]],
    options: Mapping[Cell, list[str]],
) -> dict[Cell, list[StudyRun]]:
    """Groups the runs by their cell with its traits."""
    return grouped_by_conditions(runs, lambda run: _full_cell(run, labels, apart, options))


def sort_into_cells(
    runs: Sequence[StudyRun],
    sides: Collection[Sequence[StudyRun]] | None = None,
    pooled: Collection[str] = (),
) -> dict[Cell, list[StudyRun]]:
    """Returns the runs of each cell, with the cells in order.

    Without `sides`, the runs are one side. The values of a `pooled` label share a cell.
    """
    sides = [runs] if sides is None else sides
    labels = distinguishing_axes(axes_of(sides) - {*pooled}, runs)
    options, apart = options_within(sides), labels_fixed_per_side(sides, labels)
    cells = by_full_cell(runs, labels, apart, options)
    return {cell: cells[cell] for cell in sorted(cells, key=lambda cell: cell.order)}


def options_within(sides: Iterable[Sequence[StudyRun]]) -> dict[Cell, list[str]]:
    """Returns the options that a side varies in each cell.

    An option that differs only between the sides may be what is under test, so it makes no cell.
    """
    names: dict[Cell, set[str]] = defaultdict(set)
    for side in sides:
        for cell, alike in grouped(one_per_conditions(side), cell_of).items():
            names[cell].update(differing_options(alike) if alike[1:] else ())
    return {cell: sorted(found) for cell, found in names.items()}
