"""Gathers samples, each one measure of one run, from which every chart of whole runs is made."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from apps.comparisons.boxes import summarise
from apps.comparisons.comparability import listed
from apps.comparisons.dimensions import CONCURRENCY, MEASURE, NOT_STATED, VARIANT, WORKLOAD, DimensionValues
from apps.comparisons.figures.model import Choice, NothingToDrawError
from apps.comparisons.figures.view import View
from apps.comparisons.study.cells import Cell
from apps.comparisons.study.measures import (
    THROUGHPUT,
    available_measures,
    measure_of,
    stated_measures,
    title_of,
)
from apps.comparisons.study.operations import charted_measures
from apps.comparisons.study.results import StudyRun
from apps.comparisons.study.selection import Selection
from apps.comparisons.study.study import Study
from apps.comparisons.study.usable import LeftOut
from apps.formats.model import Column, Measure
from apps.formats.ordering import natural_key
from apps.formats.tools import advice

STATEMENTS = "each:statement"
LATENCIES = "each:latency"
OPERATIONS = "each:operation:"  # and a measure, such as `latency_p95_ms`
_LATENCY_ORDER = {"latency_min_ms": 0, "latency_avg_ms": 1, "latency_max_ms": 3}
# Among many variants some pair is always close, and a warning for each would bury the chart.
MAX_CUT_WARNINGS = 3
MANY_CUT_WARNINGS = "The order of some variants depends on where the warm-up is cut. Compare two to see how."


@dataclass(frozen=True, eq=False)
class RunSample:
    run: StudyRun
    dimensions: DimensionValues
    measure: str  # its title
    measured: Measure
    intervals: Column | None = None
    name: str = ""  # the measure's own, where it is one of a run's

    def at(self, key: str) -> str:
        return self.measure if key == MEASURE else self.dimensions.get(key, NOT_STATED)


@dataclass
class RunSamples:
    selection: Selection
    found: list[RunSample] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class AvailableMeasures:
    """The measures that the runs have, alone and as families such as the time of each query."""

    def __init__(self, study: Study) -> None:
        runs = study.counted or study.runs
        self.single = stated_measures(runs)
        self.families = _families(runs, self.single)
        self.choices = [Choice(name, title_of(name)) for name in available_measures(runs)]
        self.choices += [Choice(name, family_title(name)) for name in self.families]
        if study.has("statements"):
            self.choices.append(Choice(STATEMENTS, family_title(STATEMENTS)))

    @property
    def default(self) -> str:
        first = self.single[0] if self.single else THROUGHPUT
        whole = (name for name, members in self.families.items() if first in members and name != LATENCIES)
        return next(whole, first)

    def check(self, name: str) -> None:
        if name == STATEMENTS and all(choice.value != name for choice in self.choices):
            raise NothingToDrawError(
                f"No run has per-statement latencies. They come from {advice('for_statements')}."
            )
        if all(choice.value != name for choice in self.choices):
            others = listed(self.single) if self.single else "no measures at all"
            raise NothingToDrawError(f"No run has the measure “{name}”. They have {others}.")


def family_title(name: str) -> str:
    if name.startswith(OPERATIONS):
        return f"{title_of(name.removeprefix(OPERATIONS))} of each operation"
    titles = {STATEMENTS: "latency of each statement", LATENCIES: "each latency", "each:s": "each time"}
    return titles.get(name, f"each measure in {name.removeprefix('each:')}")


def _families(runs: Sequence[StudyRun], names: Sequence[str]) -> dict[str, list[str]]:
    by_unit = defaultdict(set)
    for run in runs:
        for name, measure in run.measures.items() if run.tool == "table" else ():
            by_unit[f"each:{measure['unit']}"].add(name)
    families = {name: sorted(members, key=natural_key) for name, members in sorted(by_unit.items())}
    latencies = [name for name in names if name.startswith("latency_") and "stddev" not in name]
    families[LATENCIES] = sorted(latencies, key=lambda name: (_LATENCY_ORDER.get(name, 2), name))
    families |= {f"{OPERATIONS}{name}": members for name, members in charted_measures(runs).items()}
    return {name: members for name, members in families.items() if len(members) > 1 and name != "each:"}


def selection_for(study: Study, view: View) -> Selection:
    """Returns the runs that the verdict compares, or all if the view shows what only other commits have."""
    chosen = study.selection
    keys = {view.x, view.series, *view.facet} - {VARIANT, WORKLOAD, CONCURRENCY}
    aside = [run for run in study.everything.runs if run.pk in chosen.set_aside] if chosen.set_aside else []
    for key in keys if aside else ():
        drawn = {study.dimensions_by_run[run.pk].get(key) for run in chosen.runs}
        if any(study.dimensions_by_run[run.pk].get(key) not in drawn for run in aside):
            return study.everything
    return chosen


def gather(
    study: Study, view: View, available: AvailableMeasures, names: Sequence[str], over: str = "runs"
) -> RunSamples:
    samples = no_samples(study, view)
    for name in names:
        available.check(name)
    wanted = dict.fromkeys(member for name in names for member in available.families.get(name, [name]))
    titles = Counter(map(title_of, wanted))
    for name in wanted:
        if name == STATEMENTS:
            _statements(study, samples)
        else:
            _measured(study, name, title_of(name) if titles[title_of(name)] == 1 else name, over, samples)
    samples.left_out = list(dict.fromkeys(samples.left_out))
    samples.notes = list(dict.fromkeys(samples.notes))
    return samples


def no_samples(study: Study, view: View) -> RunSamples:
    selection = selection_for(study, view)
    return RunSamples(selection, left_out=list(selection.left_out))


def _measured(study: Study, name: str, title: str, over: str, samples: RunSamples) -> None:
    pools: Mapping[int, Column] = {}
    if name == THROUGHPUT or over == "intervals":
        summary = summarise(study, samples.selection, name, over)
        pools, noted = summary.pools, defaultdict(list)
        is_crowded = (
            len({warning for group in summary.groups for warning in group.cut_warnings}) > MAX_CUT_WARNINGS
        )
        for group in summary.groups:
            for note in {
                MANY_CUT_WARNINGS if is_crowded and note in group.cut_warnings else note
                for note in group.notes
            }:
                noted[note].append(group.cell)
        cells = [group.cell for group in summary.groups]
        samples.notes += [f"{_where(where, cells)}{note}" for note, where in sorted(noted.items())]
    for run in samples.selection.runs:
        if (measured := measure_of(run, name)) is None:
            samples.left_out.append(LeftOut(run.pk, f"no {title_of(name)}"))
        elif over == "intervals" and run.pk not in pools:
            samples.left_out.append(LeftOut(run.pk, f"too few intervals of {title}"))
        else:
            samples.found.append(
                RunSample(run, study.dimensions_of(run), title, measured, pools.get(run.pk), name)
            )


def _where(some: Sequence[Cell], every: Sequence[Cell]) -> str:
    if len(some) == len(every):
        return ""
    has_workloads = len({cell.workload for cell in every}) > 1
    titles = (str(cell if has_workloads else cell._replace(workload=None)) for cell in some)
    return f"At {listed(titles, '; ')}: "


def _statements(study: Study, samples: RunSamples) -> None:
    reports = study.statements()
    for run in samples.selection.runs:
        if run.pk not in reports:
            samples.left_out.append(LeftOut(run.pk, "no per-statement latencies"))
            continue
        seen: Counter[str] = Counter()
        several = len({statement["script"] for statement in reports[run.pk]}) > 1
        for statement in reports[run.pk]:
            name = f"{statement['script']}: {statement['sql']}" if several else statement["sql"]
            seen[name] += 1
            title = name if seen[name] == 1 else f"{name} ({seen[name]})"
            measured = Measure(statement["latency_ms"], "ms", True)
            samples.found.append(RunSample(run, study.dimensions_of(run), title, measured))
