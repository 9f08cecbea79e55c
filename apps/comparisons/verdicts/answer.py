"""Builds the verdict on two sides. The page, the API, the exports and the gate all show it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from apps.analysis.quantities import counted, percent
from apps.analysis.verdicts.model import Verdict, combined
from apps.comparisons.comparability import incomplete_note, listed, unlike_repeats
from apps.comparisons.study.comparison import Comparison
from apps.comparisons.study.measures import (
    STALL_TIME,
    THROUGHPUT,
    available_measures,
    is_rate_limited,
    main_measures,
)
from apps.comparisons.study.pairing import Pairing
from apps.comparisons.study.question import Unanswerable
from apps.comparisons.study.results import StudyRun
from apps.comparisons.study.sides import Sides
from apps.comparisons.study.steps import shortened
from apps.comparisons.study.study import Study
from apps.comparisons.study.usable import LeftOut
from apps.comparisons.study.values import Gauge
from apps.comparisons.verdicts import faults
from apps.comparisons.verdicts.judging import Judged, judge_comparison
from apps.comparisons.verdicts.model import Answer, CellVerdict, OverallVerdict, Side, UnjudgedPart, loss_of
from apps.comparisons.verdicts.sentence import describe_answer

# An operation that seems this much worse keeps a verdict from being `unchanged`, even without proof.
MAX_UNPROVEN_LOSS = 0.25
NOISE_SOURCES = {
    "scatter": "With one run a cell, the noise ({}) is taken from how the ratios scatter across cells.",
    "within": "With one run a cell, the noise ({}) is taken from the variation within the runs.",
    "elsewhere": "With one run a cell, the noise ({}) is taken from repeats elsewhere in the experiment.",
    "given": "The noise ({}) is the value that you gave.",
    "assumed": "With no repeats or history, the noise is assumed ({}), so only a large change is reported.",
}


def answer(study: Study, baseline: str | None = None, contender: str | None = None) -> Answer:
    """Returns the verdict on the study's two sides, unless others are named. Raises Unanswerable."""
    comparison = study.comparison(baseline, contender)
    if (key := (Answer, comparison.question)) not in study.memo:
        study.memo[key] = _answer(study, comparison)
    found: Answer = study.memo[key]
    return found


def _answer(study: Study, comparison: Comparison) -> Answer:
    question, sides, pairings = comparison.question, comparison.sides, comparison.pairs.shared
    _check_measure(question.measure, [*sides.contender, *sides.candidates])
    judged = judge_comparison(study, comparison)
    expected = {pairing.cell: len(pairing.baseline) for pairing in pairings}
    problems = faults.crashes(sides.contender, comparison.reasons, expected)
    problems += [*faults.missing_cells(sides, comparison.pairs.every), *judged.problems]
    if not judged.cells:
        problems.append(
            UnjudgedPart(
                " have no cell in common with usable runs, so there is nothing to judge.", of_both_sides=True
            )
        )
    verdict = _verdict(judged, question.threshold)
    left_out = [*_left_out(comparison), *judged.left_out]
    main, titles = [cell for cell in judged.cells if cell.main], comparison.titles
    contender = describe_side(str(question.contender), comparison.contender, titles[1])
    found = Answer(
        verdict="inconclusive" if problems and verdict != "regression" else verdict,
        headline="inconclusive",
        sentence="",
        threshold=question.threshold,
        baseline=describe_side(str(question.baseline), comparison.baseline, titles[0], _how_chosen(pairings)),
        contender=contender,
        overall=judged.overall,
        by=judged.by,
        cells=judged.cells,
        unshared_cells=len(comparison.pairs.every) - len(pairings),
        failures=judged.failures,
        problems=[problem.sentence() for problem in problems],
        first_problem=problems[0].sentence(contender.title) if problems else "",
        unlike=sorted({name for pairing in pairings for name in pairing.unlike}),
        depends_on_cut=judged.depends_on_cut,
        left_out=left_out,
        notes=list(
            dict.fromkeys(
                [
                    *_noise_note(judged.overall, pairings),
                    *_left_out_note(left_out),
                    *_caveats(comparison),
                    *unlike_repeats(study, (runs for one in pairings for runs in (one.baseline, one.judged))),
                    *judged.notes,
                ]
            )
        ),
        detectable_loss=max(filter(None, (cell.detectable_loss for cell in main)), default=None),
        more_repeats=max(filter(None, (cell.more_repeats for cell in main)), default=None),
    )
    headline, sentence = describe_answer(found)
    return replace(found, headline=headline, sentence=sentence)


def _verdict(judged: Judged, threshold: float) -> Verdict:
    """Combines all the verdicts into one. It is no improvement while the main measure is worse overall."""
    overall = judged.overall
    verdicts = [cell.verdict for cell in (*judged.cells, *judged.failures) if _affects_verdict(cell)]
    # Cells that are all within the threshold are so on the whole too.
    verdict = combined(
        [*verdicts, overall.verdict] if overall and overall.verdict != "inconclusive" else verdicts
    )
    if overall and verdict == "improvement":
        loss = loss_of(overall.ratio, overall.lower_is_better)
        return "inconclusive" if loss > threshold else verdict
    return verdict


def _affects_verdict(cell: CellVerdict) -> bool:
    """Returns whether a cell counts towards the verdict.

    Among the many measures of operations, some are always too noisy to be shown unchanged.
    """
    if cell.operation is None or cell.verdict != "inconclusive":
        return True
    return cell.ratio is None or loss_of(cell.ratio, cell.lower_is_better) > MAX_UNPROVEN_LOSS


def describe_side(name: str, runs: Sequence[StudyRun], title: str = "", how: str = "") -> Side:
    commits = list(dict.fromkeys(filter(None, (run.commit for run in runs))))
    batches = list(dict.fromkeys(run.batch for run in runs if run.batch))
    parts = [counted(len(runs), "run")]
    if len(commits) == 1:
        parts.append(f"of commit {shortened(commits[0])}")
    elif commits:
        parts.append(f"of {len(commits)} commits, {shortened(commits[0])} to {shortened(commits[-1])},")
    if batches:
        parts.append(f"in batch {batches[0]}" if len(batches) == 1 else f"in {len(batches)} batches")
    description = f"{name}: {' '.join(parts).rstrip(',')}{how}"
    return Side(name, title or name, commits, batches, len(runs), description)


def _check_measure(measure: str | None, runs: Sequence[StudyRun]) -> None:
    if measure is None or measure in (STALL_TIME, main_measures(runs)[0]):
        return
    if not Gauge.of(measure, runs):
        raise Unanswerable("measure", f"No run has it. They have: {', '.join(available_measures(runs))}.")


def _left_out(comparison: Comparison) -> Iterator[LeftOut]:
    for run in _eligible_runs(comparison.sides, comparison.baseline):
        if run.pk in comparison.reasons:
            yield LeftOut(run.pk, comparison.reasons[run.pk])
    for pairing in comparison.pairs.shared:
        unpaired = {run.pk for run in pairing.contender} - {run.pk for run in pairing.judged}
        yield from (LeftOut(pk, "no baseline in its batch") for pk in sorted(unpaired))


def _eligible_runs(sides: Sides, used: Sequence[StudyRun]) -> list[StudyRun]:
    """Returns the runs that would have counted, had they been usable."""
    steps = {run.step for run in (*used, *sides.candidates[-1:])}
    batches = {run.batch for run in sides.contender} - {None}
    baseline_runs = [run for run in sides.candidates if run.batch in batches]
    if not baseline_runs or any(run.batch not in batches for run in used):
        baseline_runs = [run for run in sides.candidates if run.step in steps or run.batch in batches]
    return [*baseline_runs, *sides.contender]


def _how_chosen(pairings: Sequence[Pairing]) -> str:
    if changes := list(dict.fromkeys(filter(None, (pairing.changed_at for pairing in pairings)))):
        everywhere = len(changes) == 1 and all(pairing.changed_at for pairing in pairings)
        since = f"since the change at {listed(map(shortened, changes))}"
        return f", {since}" if everywhere else f", in some cells only {since}"
    paired = [pairing.is_paired for pairing in pairings]
    return ", paired with the contender" if paired and all(paired) else ""


def _left_out_note(left_out: Sequence[LeftOut]) -> list[str]:
    reasons = Counter(entry.reason for entry in left_out)
    return [f"Left out: {counted(count, 'run')} ({reason})." for reason, count in reasons.items()]


def _noise_note(overall: OverallVerdict | None, pairings: Sequence[Pairing]) -> Iterator[str]:
    if overall is None:
        return
    is_apart = not all(pairing.partners for pairing in pairings)
    is_repeated = any(pairing.baseline[1:] or pairing.judged[1:] for pairing in pairings)
    if overall.basis in NOISE_SOURCES and not (overall.basis == "assumed" and is_repeated):
        yield NOISE_SOURCES[overall.basis].format(f"{percent(overall.run_noise or 0)} a run")
    if is_apart and overall.basis in NOISE_SOURCES:
        yield (
            "The sides ran in different batches with no history, so batches are assumed to differ "
            "by 3%. Run both sides in one batch."
        )


def _caveats(comparison: Comparison) -> Iterator[str]:
    pairs, measure = comparison.pairs, comparison.question.measure
    if new := [str(pairing.cell) for pairing in pairs.every if pairing.contender and not pairing.candidates]:
        yield f"Not judged, since the baseline has no run there: {listed(new, '; ')}."
    if comparison.later_commit:
        commit = shortened(comparison.later_commit)
        yield f"No run of the contender's later commit, {commit}, passes the filters."
    if labels := pairs.pooled_labels:
        yield f"Runs that differ in {listed(labels)} count as repeats, since the sides' values never match."
    runs = [run for pairing in pairs.shared for run in pairing.judged]
    identities = {run.identity for run in comparison.baseline}
    if shared := sum(run.identity in identities for run in runs):
        yield f"The contender has the same output as the baseline in {counted(shared, 'run')}."
    if any(map(is_rate_limited, runs)) and measure is None:
        yield "Runs with a rate limit are judged on latency."
    if any(map(is_rate_limited, runs)) and measure == THROUGHPUT:
        yield "A rate limit set the throughput here: compare latency instead."
    if missed := sum(bool(run.stability and run.stability["rate_met"] is False) for run in runs):
        yield f"The contender missed its target rate in {counted(missed, 'run')}."
    yield from incomplete_note([*comparison.baseline, *runs])
