"""Sorts the runs of both sides by cell, so that only like is held against like."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from apps.comparisons.cells import setup_of as options_of
from apps.comparisons.dimensions import size_of
from apps.comparisons.grouping import grouped
from apps.comparisons.verdicts.results import Result
from apps.comparisons.verdicts.steps import step_of
from apps.formats.ordering import natural_key

# Labels that say which run it was, and not what was run.
BOOKKEEPING = re.compile(
    r"(ci[_-]|git[_-])?(rep(eat|etition|licate)?|run|round|trial|iter(ation)?|attempt|try|seed|sample|commit|sha"
    r"|rev(ision)?|branch|ref|pr|mr|build|job|pipeline|batch|date|day|night|time(stamp)?|started_at|status"
    r"|runner|notes?|comments?|url|file|path|id)([_-]?(id|no|number))?",
    re.IGNORECASE,
)
HARDWARE = "hardware"


class Place(NamedTuple):
    """A cell, whichever the variant."""

    workload: str | None
    tool: str
    unit: str
    concurrency: int | None
    # What else sets it apart from the other cells, as names and values.
    traits: tuple[tuple[str, str], ...] = ()

    @property
    def setup(self) -> str:
        return ", ".join(f"{name}={value}" for name, value in self.traits)

    @property
    def order(self) -> tuple[object, ...]:
        return (
            natural_key(self.workload),
            self.tool,
            self.unit,
            [(name, size_of(value), natural_key(value)) for name, value in self.traits],
            self.concurrency or 0,
        )

    @property
    def noun(self) -> str:
        return "thread" if self.tool == "sysbench" else "client"

    @property
    def row(self) -> str:
        return ", ".join(filter(None, [self.workload, self.setup]))

    def __str__(self) -> str:
        load = self.concurrency and f"{self.concurrency} {self.noun}{'' if self.concurrency == 1 else 's'}"
        return ", ".join(filter(None, [self.row, load or ""])) or "the only cell"


def place_of(run: Result) -> Place:
    return Place(run.workload, run.tool, run.throughput_unit or "", run.concurrency)


def setup_of(run: Result) -> dict[str, str]:
    hardware = run.labels.get(HARDWARE) or run.options.get(HARDWARE)
    return options_of(run.as_run) | ({HARDWARE: hardware} if hardware else {})


def setup_with(axes: Sequence[str], run: Result) -> dict[str, str]:
    return setup_of(run) | {name: run.labels[name] for name in axes if name in run.labels}


def traits_of(run: Result) -> tuple[tuple[str, str], ...]:
    return tuple(sorted(pair for pair in run.labels.items() if not BOOKKEEPING.fullmatch(pair[0])))


def differing(setups: Collection[Mapping[str, str]]) -> list[str]:
    """A run that says nothing contradicts none."""
    stated = Counter(name for name, _ in {pair for setup in setups for pair in setup.items()})
    return sorted(name for name, values in stated.items() if values > 1)


def _values_in_common(baseline: Sequence[Result], contender: Sequence[Result]) -> Counter[str]:
    """How many, for each label that says what was run."""
    ours, theirs = ({pair for run in side for pair in run.labels.items()} for side in (baseline, contender))
    return Counter(name for name, _ in ours & theirs if name != HARDWARE and not BOOKKEEPING.fullmatch(name))


def shared_labels(baseline: Sequence[Result], contender: Sequence[Result]) -> list[str]:
    """Labels such as `nodes`, of which both sides have the same several values."""
    return sorted(name for name, values in _values_in_common(baseline, contender).items() if values > 1)


def swept_labels(runs: Sequence[Result]) -> set[str]:
    """Those with several values within one step."""
    steps = grouped(runs, step_of).values()
    return {name for step in steps for name in shared_labels(step, step) if is_axis(name, step)}


def partly_shared_labels(baseline: Sequence[Result], contender: Sequence[Result]) -> list[str]:
    """Those that a side sweeps, while the other has run just one of those values."""
    once = {name for name, values in _values_in_common(baseline, contender).items() if values == 1}
    return sorted(once & (swept_labels(baseline) | swept_labels(contender))) if once else []


def is_axis(name: str, runs: Sequence[Result]) -> bool:
    """Not if it only numbers the runs: 1, 2 and 3, once each."""
    endings = (re.search("[0-9]{1,9}$", run.labels.get(name, "")) for run in runs)
    numbers = sorted(int(ending[0]) for ending in endings if ending)
    return not any(numbers == list(range(first, first + len(runs))) for first in (0, 1))


def picked(setup: Mapping[str, str], names: Sequence[str]) -> tuple[tuple[str, str], ...]:
    return tuple((name, setup.get(name, "unknown")) for name in names)


def places_within(runs: Sequence[Result]) -> dict[Place, list[Result]]:
    """The cells of one side."""
    cells: dict[Place, list[Result]] = {}
    for place, alike in grouped(runs, place_of).items():
        axes = list(swept_labels(alike))
        setups = {run.pk: setup_with(axes, run) for run in alike}
        names = differing(setups.values())
        for run in alike:
            cell = place._replace(traits=picked(setups[run.pk], names)) if names else place
            cells.setdefault(cell, []).append(run)
    return {place: cells[place] for place in sorted(cells, key=lambda place: place.order)}
