"""The verdict. The page, the API, the exports and the gate all show what `answer` returns."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from apps.analysis import quantities as say
from apps.analysis.verdicts.model import overall
from apps.comparisons.cells import LeftOut, is_rate_limited
from apps.comparisons.copies import copies_among
from apps.comparisons.measures import THROUGHPUT, available_measures
from apps.comparisons.verdicts import faults
from apps.comparisons.verdicts.figures import STALL_TIME, Gauge
from apps.comparisons.verdicts.model import Answer, CellVerdict, Question, Side, Unanswerable
from apps.comparisons.verdicts.pairing import Pairing, pair
from apps.comparisons.verdicts.results import Result
from apps.comparisons.verdicts.samples import judge_pairings
from apps.comparisons.verdicts.sentence import sentence
from apps.comparisons.verdicts.sides import Sides, choose_sides
from apps.comparisons.verdicts.steps import shortened
from apps.runs.models import Experiment

LISTED_PLACES = 4


def answer(experiment: Experiment, runs: Sequence[Result], question: Question) -> Answer:
    """`runs` are in order of time. Raises Unanswerable if a side has no run at all."""
    sides = choose_sides(runs, question)
    _check_measure(question.measure, [*sides.contender, *sides.candidates])
    reasons = faults.unusable(runs)
    copies = _copies(runs, sides, reasons)
    in_view, sides = sides, sides.without(copies)
    usable = [run for run in runs if run.pk not in reasons and run.pk not in copies]
    every = pair(sides, usable, question.measure, _dismissed(experiment))
    pairings = [pairing for pairing in every if pairing.contender and pairing.candidates]
    judged = judge_pairings(pairings, question)

    expected = {pairing.place: len(pairing.baseline) for pairing in pairings}
    problems = [*faults.crashes(sides.contender, reasons, expected), *faults.missing_cells(sides, every)]
    problems += judged.problems
    if not judged.cells:
        problems.append("The sides have no cell in common with usable runs, so there is nothing to judge.")
    verdict = overall([cell.verdict for cell in (*judged.cells, *judged.failures)])
    if problems and verdict != "regression":
        verdict = "inconclusive"

    chosen = {run for pairing in pairings for run in pairing.baseline}
    used = [run for run in runs if run in chosen]
    baseline = describe_side(str(question.baseline), used, _how_chosen(pairings))
    contender = describe_side(question.contender, [run for run in sides.contender if run.pk not in reasons])
    reasons |= dict.fromkeys(copies, "a copy")
    left_out = [LeftOut(run.pk, reasons[run.pk]) for run in _in_view(in_view, used) if run.pk in reasons]
    left_out += judged.left_out
    for pairing in pairings:
        unpaired = {run.pk for run in pairing.contender} - {run.pk for run in pairing.judged}
        left_out += [LeftOut(pk, "no baseline in its batch") for pk in sorted(unpaired)]
    main = [cell for cell in judged.cells if cell.main]
    unlike = sorted({name for pairing in pairings for name in pairing.unlike})
    found = Answer(
        verdict=verdict,
        sentence="",
        threshold=question.threshold,
        baseline=baseline,
        contender=contender,
        cells=judged.cells,
        failures=judged.failures,
        problems=problems,
        unlike=unlike,
        left_out=left_out,
        notes=list(
            dict.fromkeys([*_left_out_note(left_out), *_caveats(every, main, question), *judged.notes])
        ),
        detectable_loss=max(filter(None, (cell.detectable_loss for cell in main)), default=None),
        more_repeats=max(filter(None, (cell.more_repeats for cell in main)), default=None),
    )
    return replace(found, sentence=sentence(found))


def _copies(runs: Sequence[Result], sides: Sides, unusable: Collection[int]) -> set[int]:
    """Within each side, and among the other runs, which tell the noise."""
    batches, candidates = {run.batch for run in sides.contender}, set(sides.candidates)
    # Of the baseline's copies, the one that can be paired with the contender stays.
    line = sorted(sides.line, key=lambda run: (run not in candidates, run.batch not in batches))
    in_sides = {*sides.contender, *line}
    others = [run for run in runs if run not in in_sides]

    def among(group: Iterable[Result]) -> set[int]:
        return set(copies_among(run for run in group if run.pk not in unusable))

    return among(sides.contender) | among(line) | among([*in_sides, *others]) & {run.pk for run in others}


def describe_side(name: str, runs: Sequence[Result], how: str = "") -> Side:
    commits = list(dict.fromkeys(filter(None, (run.commit for run in runs))))
    batches = list(dict.fromkeys(run.batch for run in runs if run.batch))
    parts = [say.counted(len(runs), "run")]
    if len(commits) == 1:
        parts.append(f"of commit {shortened(commits[0])}")
    elif commits:
        parts.append(f"of {len(commits)} commits, {shortened(commits[0])} to {shortened(commits[-1])},")
    if batches:
        parts.append(f"in batch {batches[0]}" if len(batches) == 1 else f"in {len(batches)} batches")
    return Side(name, commits, batches, len(runs), f"{name}: {' '.join(parts).rstrip(',')}{how}")


def _dismissed(experiment: Experiment) -> set[tuple[str, str]]:
    return set(experiment.change_points.filter(state="dismissed").values_list("line", "step"))


def _check_measure(measure: str | None, runs: Sequence[Result]) -> None:
    if measure not in (None, STALL_TIME) and not Gauge.of(str(measure), runs):
        known = ", ".join([*available_measures([run.as_run for run in runs]), STALL_TIME])
        raise Unanswerable("measure", f"No run has it. They have: {known}.")


def _in_view(sides: Sides, used: Sequence[Result]) -> list[Result]:
    """The runs that would have counted, had they been usable."""
    steps = {run.step for run in (*used, *sides.candidates[-1:])}
    batches = {run.batch for run in sides.contender} - {None}
    beside = [run for run in sides.candidates if run.batch in batches]
    if not beside or any(run.batch not in batches for run in used):
        beside = [run for run in sides.candidates if run.step in steps or run.batch in batches]
    return [*beside, *sides.contender]


def _how_chosen(pairings: Sequence[Pairing]) -> str:
    if changes := list(dict.fromkeys(filter(None, (pairing.changed_at for pairing in pairings)))):
        everywhere = len(changes) == 1 and all(pairing.changed_at for pairing in pairings)
        since = f"since the change at {_listed(map(shortened, changes))}"
        return f", {since}" if everywhere else f", in some cells only {since}"
    paired = [pairing.is_paired for pairing in pairings]
    return ", paired with the contender" if paired and all(paired) else ""


def _listed(places: Iterable[object]) -> str:
    names = list(map(str, places))
    more = f"; and {len(names) - LISTED_PLACES} more" if len(names) > LISTED_PLACES else ""
    return "; ".join(names[:LISTED_PLACES]) + more


def _left_out_note(left_out: Sequence[LeftOut]) -> list[str]:
    reasons = Counter(entry.reason for entry in left_out)
    return [f"Left out: {say.counted(count, 'run')} ({reason})." for reason, count in reasons.items()]


def _caveats(every: Sequence[Pairing], main: Sequence[CellVerdict], question: Question) -> Iterable[str]:
    if new := [pairing.place for pairing in every if pairing.contender and not pairing.candidates]:
        yield f"Not judged, for want of a comparable run of the baseline: {_listed(new)}."
    pairings = [pairing for pairing in every if pairing.contender and pairing.candidates]
    if labels := sorted({name for pairing in pairings for name in pairing.pooled_labels}):
        yield f"Runs that differ in {' and '.join(labels)} count as repeats. Filter by label if they are not."
    runs = [run for pairing in pairings for run in pairing.judged]
    identities = {run.identity for pairing in pairings for run in pairing.baseline}
    if shared := sum(run.identity in identities for run in runs):
        yield f"The contender has the same output as the baseline in {say.counted(shared, 'run')}."
    if any(is_rate_limited(run.as_run) for run in runs):
        if question.measure is None:
            yield "Runs with a rate limit are judged on latency."
        elif question.measure == THROUGHPUT:
            yield "A rate limit set the throughput here: compare latency instead."
    if missed := sum(bool(run.stability and run.stability["rate_met"] is False) for run in runs):
        yield f"The contender missed its target rate in {say.counted(missed, 'run')}."
    if unfinished := sum(not run.complete for run in runs):
        yield f"For want of a complete one, {say.counted(unfinished, 'run')} with no visible end counted."
    if any(cell.basis == "assumed" for cell in main):
        if all(pairing.partners for pairing in pairings):
            yield "With no repeats or history, noise is taken as 10%, so only a gross change is called."
        else:
            yield (
                "The sides ran in different batches with no history, so batches are assumed to differ "
                "by 3%. Run both sides in one batch."
            )
