"""Turns the cells' runs into the numbers that the statistics take, and their judgements into a reply."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from apps.analysis.verdicts.counts import judge_failures
from apps.analysis.verdicts.judge import Tallies, judge
from apps.analysis.verdicts.model import Judgement, Sample, Tally
from apps.comparisons.cells import LeftOut
from apps.comparisons.grouping import grouped
from apps.comparisons.measures import THROUGHPUT, title_of
from apps.comparisons.verdicts import figures
from apps.comparisons.verdicts.figures import FAILED, STALL_TIME, Gauge
from apps.comparisons.verdicts.model import CellVerdict, Question
from apps.comparisons.verdicts.pairing import Pairing
from apps.comparisons.verdicts.results import Result
from apps.runs.storage.series import load_series

# Beyond these, reading the series would take too long, and each run keeps its own steady window.
WINDOWED_RUNS = 150
WINDOWED_INTERVALS = 1_000_000
ZERO_THROUGHOUT = Judgement("unchanged", 0.0, 0.0, 1.0, 1.0, 1.0, "counts")


@dataclass(eq=False)
class Entry:
    """One measure in one cell, with the runs that have it."""

    pairing: Pairing
    gauge: Gauge
    main: bool
    baseline: list[Result]
    contender: list[Result]

    def reply(self, judgement: Judgement) -> CellVerdict:
        place, gauge = self.pairing.place, self.gauge
        if judgement.basis == "counts":
            judgement = replace(
                judgement, baseline=100 * judgement.baseline, contender=100 * judgement.contender
            )
        return CellVerdict(
            **vars(replace(judgement, paired=self.pairing.is_paired)),
            measure=gauge.measure,
            unit=gauge.unit,
            lower_is_better=gauge.lower_is_better,
            workload=place.workload,
            concurrency=place.concurrency,
            tool=place.tool,
            setup=place.setup,
            place=str(place),
            title=title_of(gauge.measure).replace("_", " "),
            main=self.main,
            baseline_run_ids=tuple(run.pk for run in self.baseline),
            contender_run_ids=tuple(run.pk for run in self.contender),
        )


@dataclass
class Judged:
    cells: list[CellVerdict] = field(default_factory=list)
    failures: list[CellVerdict] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def judge_pairings(pairings: Sequence[Pairing], question: Question) -> Judged:
    judged = Judged()
    entries = [entry for pairing in pairings for entry in _entries(pairing, question.measure, judged)]
    naught = [
        entry for entry in entries if not any(map(entry.gauge.read, (*entry.baseline, *entry.contender)))
    ]
    judged.cells += [entry.reply(ZERO_THROUGHOUT) for entry in naught]
    entries = [entry for entry in entries if entry not in naught]
    windowed = _windowed([entry for entry in entries if entry.gauge.measure == THROUGHPUT], question, judged)
    by_measure: dict[bool, dict[str, list[Entry]]] = {True: defaultdict(list), False: defaultdict(list)}
    for entry in entries:
        by_measure[entry.main][entry.gauge.measure].append(entry)
    main, tail = (
        [[_sample(entry, windowed, judged) for entry in cells] for cells in by_measure[is_main].values()]
        for is_main in (True, False)
    )
    stalls = []
    if question.measure in (None, STALL_TIME):
        stalls = _counted(pairings, STALL_TIME, figures.stall_tally, main=question.measure == STALL_TIME)
    found = judge(main, tail, [tallies for _, tallies in stalls], question.threshold, question.must_detect)
    for cells, judgements in zip(
        [*by_measure[True].values(), *by_measure[False].values(), [entry for entry, _ in stalls]],
        [*found.main, *found.tail, found.stalls],
        strict=True,
    ):
        judged.cells += map(Entry.reply, cells, judgements)

    failing = _counted(
        [one for one in pairings if any(map(figures.failed, one.judged))],
        FAILED,
        figures.failure_tally,
        main=False,
    )
    for (entry, _), judgement in zip(
        failing, judge_failures([tallies for _, tallies in failing]), strict=True
    ):
        if judgement.verdict == "regression":
            judged.failures.append(entry.reply(judgement))
    return judged


def _entries(pairing: Pairing, asked: str | None, judged: Judged) -> Iterable[Entry]:
    if asked == STALL_TIME:
        return
    main, tail = (asked, None) if asked else figures.usual_measures(pairing.baseline, pairing.judged)
    if main is None:
        judged.problems.append(f"The sides have no result in common at {pairing.place}, not even a latency.")
    for measure in filter(None, (main, tail)):
        gauge = Gauge.of(measure, [*pairing.baseline, *pairing.judged])
        if gauge is None:
            judged.notes.append(f"No run has {title_of(measure)} at {pairing.place}.")
            continue
        baseline, contender = (
            [run for run in side if gauge.read(run) is not None]
            for side in (pairing.baseline, pairing.judged)
        )
        if measure == main:
            lacking = (run for run in (*pairing.baseline, *pairing.judged) if gauge.read(run) is None)
            judged.left_out += [LeftOut(run.pk, f"no {title_of(measure)}") for run in lacking]
        if baseline and contender:
            yield Entry(pairing, gauge, measure == main, baseline, contender)
        elif baseline:
            judged.problems.append(f"The contender has no {title_of(measure)} at {pairing.place}.")
        else:
            judged.notes.append(f"The baseline has no {title_of(measure)} at {pairing.place}.")


def _windowed(entries: Sequence[Entry], question: Question, judged: Judged) -> dict[int, float]:
    """Throughput over the window that a cell's runs share, where that is not each run's own."""

    def windows(entry: Entry) -> set[object]:
        runs = (*entry.baseline, *entry.contender)
        return {
            run.steady and (run.steady["start_s"], run.steady["end_s"], run.steady["reached"]) for run in runs
        }

    # Against history, every run keeps its own window, as the runs that tell the noise do.
    uneven = [
        entry
        for entry in entries
        if (entry.pairing.partners or not entry.pairing.has_history)
        and (
            len(windows(entry)) > 1
            or any(run.steady and not run.steady["reached"] for run in entry.contender)
        )
    ]
    runs = [run for entry in uneven for run in (*entry.baseline, *entry.contender)]
    if len(runs) > WINDOWED_RUNS or sum(run.intervals for run in runs) > WINDOWED_INTERVALS:
        judged.notes.append("With so many runs, each counts with its own steady window.")
        return {}
    series = load_series([run.pk for run in runs], {"t_s", THROUGHPUT}) if runs else {}
    names = (str(question.baseline), question.contender)
    values: dict[int, float] = {}
    places = defaultdict(list)
    for entry in uneven:
        shared, notes = figures.over_shared_window(
            (entry.baseline, entry.contender),
            names if names[0] != names[1] else ("baseline", "contender"),
            series,
        )
        values |= shared
        for note in notes:
            places[note].append(str(entry.pairing.place))
    judged.notes += [
        f"At {'; '.join(where)}: {note}" if len(entries) > 1 else note for note, where in places.items()
    ]
    return values


def _sample(entry: Entry, windowed: Mapping[int, float], judged: Judged) -> Sample:
    pairing, gauge = entry.pairing, entry.gauge
    shared = windowed if gauge.measure == THROUGHPUT else {}
    values = {
        run.pk: shared.get(run.pk, gauge.read(run) or 0.0) for run in (*entry.baseline, *entry.contender)
    }
    largest = max(values.values())
    for_zero = min(filter(None, [*values.values(), largest * figures.FOR_ZERO]), default=1.0)
    if not all(values.values()):
        judged.notes.append(f"A {title_of(gauge.measure)} of zero counts as 1% of the largest in its cell.")

    def batches(runs: Sequence[Result]) -> dict[object, list[float]]:
        by_batch = grouped(runs, pairing.batch_of)
        return {batch: [values[run.pk] or for_zero for run in members] for batch, members in by_batch.items()}

    def results(groups: Iterable[Sequence[Result]]) -> list[list[float]]:
        return [found for runs in groups if (found := list(filter(None, map(gauge.read, runs))))]

    return Sample(
        baseline=batches(entry.baseline),
        contender=batches(entry.contender),
        lower_is_better=gauge.lower_is_better,
        repeats=results(pairing.repeats),
        history=[results(stretch) for stretch in pairing.history],
        resolution=gauge.resolution(pairing.place.tool, largest),
        workload=pairing.place.row,
    )


def _counted(
    pairings: Sequence[Pairing], measure: str, tally: Callable[[Result], Tally | None], main: bool
) -> list[tuple[Entry, Tallies]]:
    counted: list[tuple[Entry, Tallies]] = []
    for pairing in pairings:
        baseline, contender = (
            {run: found for run in side if (found := tally(run))}
            for side in (pairing.baseline, pairing.judged)
        )
        if baseline and contender:
            entry = Entry(pairing, Gauge(measure, "%", True), main, list(baseline), list(contender))
            counted.append((entry, (list(baseline.values()), list(contender.values()))))
    return counted
