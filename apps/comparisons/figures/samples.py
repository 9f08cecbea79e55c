"""One figure of one run: what every chart of whole runs is made from."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from apps.comparisons.boxes import UNLIKE_SETUPS
from apps.comparisons.cells import LeftOut, Setting, sort_into_cells
from apps.comparisons.comparability import listed
from apps.comparisons.dimensions import MEASURE, NOT_STATED, Place
from apps.comparisons.figures.model import Choice, NothingToDrawError
from apps.comparisons.measures import THROUGHPUT, available_measures, measure_of, title_of
from apps.comparisons.study import Study
from apps.formats.model import Column, Measure
from apps.formats.ordering import natural_key
from apps.runs.models import Run

WHOLE_RUN = "whole_run_throughput"
STATEMENTS = "each:statement"
LATENCIES = "each:latency"
_LATENCY_ORDER = {"latency_min_ms": 0, "latency_avg_ms": 1, "latency_max_ms": 3}


@dataclass(frozen=True, eq=False)
class Sample:
    run: Run
    place: Place
    measure: str  # its title
    figure: Measure
    intervals: Column | None = None

    def at(self, key: str) -> str:
        return self.measure if key == MEASURE else self.place.get(key, NOT_STATED)


@dataclass
class Samples:
    found: list[Sample] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class Offer:
    """The measures that the runs have, alone and as families such as the time of each query."""

    def __init__(self, study: Study) -> None:
        runs = study.counted or study.runs
        self.single = available_measures(runs)
        self.families = _families(runs, self.single)
        self.choices = [Choice(name, title_of(name)) for name in self.single]
        if any(run.steady for run in runs):
            self.choices.insert(1, Choice(WHOLE_RUN, "throughput of the whole run"))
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
            raise NothingToDrawError("No run has per-statement latencies. pgbench reports them with -r.")
        if all(choice.value != name for choice in self.choices):
            others = listed(self.single) if self.single else "no figures at all"
            raise NothingToDrawError(f"No run has the measure “{name}”. They have {others}.")


def family_title(name: str) -> str:
    titles = {STATEMENTS: "latency of each statement", LATENCIES: "each latency", "each:s": "each time"}
    return titles.get(name, f"each measure in {name.removeprefix('each:')}")


def _families(runs: Sequence[Run], names: Sequence[str]) -> dict[str, list[str]]:
    by_unit = defaultdict(set)
    for run in runs:
        for name, measure in run.measures.items() if run.tool == "table" else ():
            by_unit[f"each:{measure['unit']}"].add(name)
    families = {name: sorted(members, key=natural_key) for name, members in sorted(by_unit.items())}
    latencies = [name for name in names if name.startswith("latency_") and "stddev" not in name]
    families[LATENCIES] = sorted(latencies, key=lambda name: (_LATENCY_ORDER.get(name, 2), name))
    return {name: members for name, members in families.items() if len(members) > 1 and name != "each:"}


def gather(study: Study, offer: Offer, names: Sequence[str], over: str = "runs") -> Samples:
    samples = Samples()
    for name in names:
        offer.check(name)
    wanted = dict.fromkeys(member for name in names for member in offer.families.get(name, [name]))
    titles = Counter(map(title_of, wanted))
    for name in wanted:
        title = title_of(name) if titles[title_of(name)] == 1 else name
        if name == STATEMENTS:
            _statements(study, samples)
        elif name == WHOLE_RUN:
            _as_reported(study, THROUGHPUT, "throughput of the whole run", samples)
        elif name == THROUGHPUT or over == "intervals":
            _windowed(study, name, title, over, samples)
        else:
            _as_reported(study, name, title, samples)
    samples.left_out = list(dict.fromkeys(samples.left_out))
    samples.notes = list(dict.fromkeys(samples.notes))
    return samples


def usable_runs(study: Study, measure: str, samples: Samples) -> list[Run]:
    cells, left_out = sort_into_cells(study.runs, measure)
    samples.left_out += left_out
    return [run for group in cells.values() for cell in group for run in cell.runs]


def _as_reported(study: Study, name: str, title: str, samples: Samples) -> None:
    for run in usable_runs(study, name, samples):
        if figure := measure_of(run, name):
            samples.found.append(Sample(run, study.places[run.pk], title, figure))


def _windowed(study: Study, name: str, title: str, over: str, samples: Samples) -> None:
    summary = study.summary(name, "runs" if name == THROUGHPUT else over)
    runs = {run.pk: run for run in study.runs}
    samples.left_out += summary.left_out
    noted = defaultdict(list)
    for group in summary.groups:
        # Unlike set-ups are judged by what the figure puts side by side, which need not be a group.
        for note in (note for note in group.notes if not note.startswith(UNLIKE_SETUPS)):
            noted[note].append(group.setting)
        for box in group.boxes:
            for run_id, value in zip(box.run_ids, box.run_values, strict=True):
                pool = summary.pools.get(run_id) if over == "intervals" else None
                if over == "intervals" and pool is None:
                    samples.left_out.append(LeftOut(run_id, f"too few intervals of {title}"))
                    continue
                figure = Measure(value, box.unit, box.lower_is_better)
                samples.found.append(Sample(runs[run_id], study.places[run_id], title, figure, pool))
    settings = [group.setting for group in summary.groups]
    samples.notes += [f"{_where(where, settings)}{note}" for note, where in sorted(noted.items())]


def _where(some: Sequence[Setting], every: Sequence[Setting]) -> str:
    if len(some) == len(every):
        return ""
    named = len({setting.workload for setting in every}) > 1
    places = (
        f"{setting.concurrency or NOT_STATED}{f' ({setting.workload})' if named and setting.workload else ''}"
        for setting in some
    )
    return f"Concurrency {listed(places)}: "


def _statements(study: Study, samples: Samples) -> None:
    reports = study.statements()
    for run in usable_runs(study, THROUGHPUT, samples):
        if run.pk not in reports:
            samples.left_out.append(LeftOut(run.pk, "no per-statement latencies"))
            continue
        seen: Counter[str] = Counter()
        several = len({statement["script"] for statement in reports[run.pk]}) > 1
        for statement in reports[run.pk]:
            name = f"{statement['script']}: {statement['sql']}" if several else statement["sql"]
            seen[name] += 1
            title = name if seen[name] == 1 else f"{name} ({seen[name]})"
            figure = Measure(statement["latency_ms"], "ms", True)
            samples.found.append(Sample(run, study.places[run.pk], title, figure))
