"""Judges every measure in every cell that two sides share, and the main measure overall."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from statistics import geometric_mean

from apps.analysis.verdicts.counts import judge_failures
from apps.analysis.verdicts.judge import Judgements, Tallies, judge
from apps.analysis.verdicts.model import Judgement, Overall, RunTally
from apps.comparisons.comparability import listed
from apps.comparisons.dimensions import CONCURRENCY, MEASURE, NOT_STATED, WORKLOAD, label_key, ordered
from apps.comparisons.grouping import grouped
from apps.comparisons.study.cells import Cell, cell_of
from apps.comparisons.study.comparison import Comparison
from apps.comparisons.study.measures import STALL_TIME, THROUGHPUT, main_measures, title_of, usual_measures
from apps.comparisons.study.operations import ERRORS, judged_measures, lost_operations, shared_operations
from apps.comparisons.study.pairing import Pairing
from apps.comparisons.study.results import StudyRun
from apps.comparisons.study.study import Study
from apps.comparisons.study.usable import LeftOut
from apps.comparisons.study.values import Gauge
from apps.comparisons.verdicts import tallies
from apps.comparisons.verdicts.entries import CellMeasure
from apps.comparisons.verdicts.model import CellVerdict, OverallVerdict, Subset, UnjudgedPart
from apps.comparisons.verdicts.windows import WindowCheck, allowing_for, check_windows, slow_starts
from apps.formats.series.operations import operation_measure, split_operation_measure

ZERO_THROUGHOUT = Judgement("unchanged", 0.0, 0.0, 1.0, 1.0, 1.0, "counts")
MAX_GROUPS_ELSEWHERE = 200
FEW_CELLS = 3
ASSUMED_OPERATION_NOISE = (
    "With one run a side, an operation is called on the size of its change alone. A latency that varies by "
    "30% between runs can change that much by chance: repeat the runs to be sure."
)


@dataclass
class Judged:
    overall: OverallVerdict | None = None
    by: list[Subset] = field(default_factory=list)
    cells: list[CellVerdict] = field(default_factory=list)
    failures: list[CellVerdict] = field(default_factory=list)
    depends_on_cut: list[str] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    problems: list[UnjudgedPart] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def judge_comparison(study: Study, comparison: Comparison) -> Judged:
    judged, question, pairings = Judged(), comparison.question, comparison.pairs.shared
    entries = [entry for pairing in pairings for entry in _entries(pairing, question.measure, judged)]
    judged.cells += [entry.reply(ZERO_THROUGHOUT) for entry in entries if not any(entry.means)]
    entries = [entry for entry in entries if any(entry.means)]
    main, tail, operations = (
        sorted(grouped((one for one in entries if _part(one) == part), _kind).values(), key=len, reverse=True)
        for part in ("main", "tail", "operations")
    )
    stalls = []
    if question.measure in (None, STALL_TIME):
        stalls = _counted(pairings, STALL_TIME, tallies.stall_tally, main=question.measure == STALL_TIME)
    found = judge(
        [[entry.sample() for entry in cells] for cells in main],
        [[entry.sample() for entry in cells] for cells in tail],
        stalls=[counts for _, counts in stalls],
        threshold=question.threshold,
        aimed_loss=question.must_detect,
        noise=question.noise,
        elsewhere=_repeats_elsewhere(study, main[0]) if main else (),
        variants=_variants(main[0]) if main else (),
        operations=[[entry.sample() for entry in cells] for cells in operations],
    )
    throughputs = [one for one in entries if one.gauge.measure == THROUGHPUT]
    windows = check_windows(study, throughputs, comparison.titles)
    judged.notes += [*slow_starts(throughputs, comparison.titles), *windows.notes]
    judged.depends_on_cut = [str(entry.pairing.cell) for entry in windows.depends_on_cut]
    measures = [*main, *tail, *operations, [entry for entry, _ in stalls]]
    outcomes = [*found.main, *found.tail, *found.operations, found.stalls]
    for cells, judgements in zip(measures, outcomes, strict=True):
        for entry, judgement in zip(cells, judgements, strict=True):
            if entry in windows.shifts:
                judgement = allowing_for(judgement, windows.shifts[entry], question.threshold)
            judged.cells.append(entry.reply(judgement))
    if any(map(_rests_on_assumed_noise, judged.cells)):
        judged.notes.append(ASSUMED_OPERATION_NOISE)
    if main:
        judged.overall, judged.by = _overall(found, main[0], windows, question.threshold)
    judged.failures = _failures(pairings)
    return judged


def _rests_on_assumed_noise(cell: CellVerdict) -> bool:
    """Whether an operation's measure is called with nothing to show how much it varies."""
    is_lone_pair = len(cell.baseline_run_ids) == len(cell.contender_run_ids) == 1
    is_called = cell.verdict in ("regression", "improvement")
    return bool(cell.operation) and not cell.main and is_lone_pair and is_called and cell.basis == "assumed"


def _part(entry: CellMeasure) -> str:
    return (
        "main" if entry.main else "operations" if split_operation_measure(entry.gauge.measure)[0] else "tail"
    )


def _kind(entry: CellMeasure) -> tuple[str, bool]:
    return entry.kind, entry.gauge.lower_is_better


def _entries(pairing: Pairing, asked: str | None, judged: Judged) -> Iterator[CellMeasure]:
    if asked == STALL_TIME:
        return
    runs = [*pairing.baseline, *pairing.judged]
    (main, members), tail = main_measures(runs, asked), None if asked else usual_measures(runs)[1]
    if main is None:
        judged.problems.append(
            UnjudgedPart(
                f" have no result in common at {pairing.cell}, not even a latency.", of_both_sides=True
            )
        )
    for measure in filter(None, (*members, tail)):
        if (gauge := Gauge.of(measure, runs)) is None:
            judged.notes.append(f"No run has {title_of(measure)} at {pairing.cell}.")
            continue
        baseline, contender = (
            [run for run in side if gauge.read(run) is not None]
            for side in (pairing.baseline, pairing.judged)
        )
        if measure == main and len(baseline) + len(contender) < len(runs):
            judged.left_out += [
                LeftOut(run.pk, f"no {title_of(measure)}") for run in runs if gauge.read(run) is None
            ]
        entry = CellMeasure(
            pairing, gauge, measure in members, baseline, contender, str(main if measure in members else tail)
        )
        if not baseline:
            judged.notes.append(f"The baseline has no {title_of(measure)} at {pairing.cell}.")
        elif not contender:
            judged.problems.append(UnjudgedPart(f" has no {title_of(measure)} at {pairing.cell}."))
        elif measure != THROUGHPUT or all(entry.means):
            yield entry
        elif entry.means[0]:
            judged.problems.append(UnjudgedPart(f" did no work at {pairing.cell}."))
        else:
            judged.notes.append(f"The baseline did no work at {pairing.cell}.")
    if asked is None:
        yield from _operation_entries(pairing, tail or main, judged)


def _operation_entries(pairing: Pairing, tail: str | None, judged: Judged) -> Iterator[CellMeasure]:
    sides = (pairing.baseline, pairing.judged)
    for measure in judged_measures(*sides, tail):
        if gauge := Gauge.of(measure, pairing.baseline):
            baseline, contender = ([run for run in side if gauge.read(run) is not None] for side in sides)
            if baseline and contender:
                # Operations tell each other's noise by their repeats. Their scatter would be mostly real.
                kind = split_operation_measure(measure)[1] if baseline[1:] and contender[1:] else measure
                yield CellMeasure(pairing, gauge, False, baseline, contender, kind)
    if lost := lost_operations(*sides):
        judged.notes.append(f"The contender has no results for {listed(lost)} at {pairing.cell}.")


def _repeats_elsewhere(study: Study, entries: Sequence[CellMeasure]) -> list[list[float]]:
    """Returns the repeats in the experiment's other cells, if some compared cell has none."""
    if all(entry.baseline[1:] or entry.contender[1:] for entry in entries):
        return []
    own, gauge = {entry.pairing.cell._replace(traits=()) for entry in entries}, entries[0].gauge
    groups = [runs for runs in study.repeats if cell_of(runs[0]) not in own][-MAX_GROUPS_ELSEWHERE:]
    return [values for runs in groups if len(values := list(filter(None, map(gauge.read, runs)))) > 1]


def _variants(entries: Sequence[CellMeasure]) -> list[list[float]]:
    """Returns one result a cell for each variant that ran in all the cells, if these are few."""
    if len(entries) > FEW_CELLS:
        return []
    rows: dict[object, list[float]] = defaultdict(list)
    for entry in entries:
        latest = {run.variant: run for run in entry.pairing.others[-MAX_GROUPS_ELSEWHERE:]}
        for side, run in [*enumerate([entry.baseline[-1], entry.contender[-1]]), *latest.items()]:
            rows[side] += filter(None, [entry.gauge.read(run)])
    return [row for row in rows.values() if len(row) == len(entries)]


def _overall(
    found: Judgements, entries: Sequence[CellMeasure], windows: WindowCheck, threshold: float
) -> tuple[OverallVerdict, list[Subset]]:
    def over(cells: Sequence[int], among: int = 1) -> Overall:
        shift = geometric_mean(windows.shifts.get(entries[at], 1) for at in cells)
        return allowing_for(found.overall(0, cells, among), shift, threshold)

    members: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for at, entry in enumerate(entries):
        for dimension, value in dimensions_of(entry.pairing.cell).items():
            members[dimension][value].append(at)
        members[MEASURE][entry.gauge.measure].append(at)
    varying = {dimension: values for dimension, values in members.items() if len(values) > 1}
    among = sum(map(len, varying.values()))
    by = [
        Subset(
            dimension,
            value,
            one.verdict,
            one.ratio,
            one.ci_low,
            one.ci_high,
            one.cells,
            one.better,
            one.worse,
        )
        for dimension, values in varying.items()
        for value in ordered(dimension, values)
        for one in [over(values[value], among)]
    ]
    overall = OverallVerdict(
        **vars(over(range(len(entries)))),
        measure=entries[0].kind,
        title=title_of(entries[0].kind),
        lower_is_better=entries[0].gauge.lower_is_better,
    )
    return overall, by


def dimensions_of(cell: Cell) -> dict[str, str]:
    stated = {WORKLOAD: cell.workload or NOT_STATED, CONCURRENCY: str(cell.concurrency or NOT_STATED)}
    return stated | {label_key(name): value for name, value in cell.traits}


def _failures(pairings: Sequence[Pairing]) -> list[CellVerdict]:
    failing = [one for one in pairings if any(map(tallies.failed, one.judged))]
    counted = _counted(failing, tallies.FAILED, tallies.failure_tally, main=False)
    for pairing in failing:
        for name in shared_operations(pairing.judged) if len(pairing.judged[0].operations) > 1 else ():
            tally = partial(tallies.operation_tally, name=name)
            counted += _counted([pairing], operation_measure(name, ERRORS), tally, main=False)
    judgements = judge_failures([counts for _, counts in counted])
    return [
        entry.reply(judgement)
        for (entry, _), judgement in zip(counted, judgements, strict=True)
        if judgement.verdict == "regression"
    ]


def _counted(
    pairings: Sequence[Pairing], measure: str, tally: Callable[[StudyRun], RunTally | None], main: bool
) -> list[tuple[CellMeasure, Tallies]]:
    counted: list[tuple[CellMeasure, Tallies]] = []
    for pairing in pairings:
        baseline, contender = (
            {run: found for run in side if (found := tally(run))}
            for side in (pairing.baseline, pairing.judged)
        )
        if baseline and contender:
            entry = CellMeasure(
                pairing, Gauge(measure, "%", True), main, list(baseline), list(contender), measure
            )
            counted.append((entry, (list(baseline.values()), list(contender.values()))))
    return counted
