"""Finds the runs that the user means by a baseline and a contender."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import timedelta

from apps.comparisons.grouping import grouped
from apps.comparisons.study.question import Question, Unanswerable
from apps.comparisons.study.results import COMMIT, StudyRun
from apps.comparisons.study.steps import MIN_PREFIX_CHARS, line_title, shortened
from apps.formats.names.labels import parse_labels
from apps.formats.ordering import natural_key

LISTED_VARIANTS = 10
# Under a night, so that two nightly jobs are never taken for one.
MAX_BUILD_GAP = timedelta(hours=12)


@dataclass(frozen=True)
class Sides:
    """The runs of a baseline and a contender, each list in order of time."""

    contender: list[StudyRun]
    # The runs from which each cell's baseline is taken.
    candidates: list[StudyRun]
    # The baseline's history: all the runs that its name covers.
    line: list[StudyRun]
    baseline_is_named: bool

    def without(self, run_ids: Collection[int]) -> "Sides":
        contender, candidates, line = (
            [run for run in runs if run.pk not in run_ids]
            for runs in (self.contender, self.candidates, self.line)
        )
        return Sides(contender, candidates, line, self.baseline_is_named)


def side_titles(
    question: Question, baseline: Sequence[StudyRun], contender: Sequence[StudyRun]
) -> tuple[str, str]:
    """Returns the baseline's and the contender's titles, with commits where their names are the same."""
    names = line_title(str(question.baseline)), line_title(str(question.contender))
    if names[0] != names[1]:
        return names
    before, after = (
        {run.step if pinned else run.commit for run in runs}
        for runs, pinned in ((baseline, question.baseline_commit), (contender, question.contender_commit))
    )
    return (
        f"{names[0]} at {shortened(commit)}"
        if len(before) == 1 and (commit := before.pop())
        else f"earlier {names[0]}",
        f"{names[1]} at {shortened(commit)}"
        if after and (commit := after.pop())
        else f"the latest {names[1]}",
    )


def choose_sides(runs: Sequence[StudyRun], question: Question) -> Sides:
    """Returns the runs of the question's two sides, or raises Unanswerable. `runs` are in order of time."""
    assert question.baseline is not None
    contender = choose_contender(runs, question)
    chosen = {run.pk for run in contender}
    covered, commit = _matching(runs, question.baseline, "baseline")
    line = [run for run in covered if run.pk not in chosen]
    if commit := question.baseline_commit or commit:
        return Sides(contender, _of_commit(line, commit, "baseline"), line, True)
    if len(line) < len(covered):
        # The contender is a step of the baseline's own line, so it is held against what came before.
        batches = {run.batch for run in contender} - {None}
        step = next(run.step for run in covered if run.pk in chosen)
        first = next(run for run in covered if run.step == step)
        earlier = {run.step for run in covered[: covered.index(first)]}
        line = [run for run in line if run.step in earlier or (run.batch in batches and run.step != step)]
    if not line:
        raise Unanswerable("baseline", "It has no run from before the contender's.")
    return Sides(contender, line, line, False)


def choose_contender(runs: Sequence[StudyRun], question: Question) -> list[StudyRun]:
    found, commit = _matching(runs, str(question.contender), "contender")
    if question.batch:
        found = [run for run in found if run.batch == question.batch]
        if not found:
            raise Unanswerable("batch", f"The contender has no run in the batch “{question.batch}”.")
    if commit := question.contender_commit or commit:
        return _of_commit(found, commit, "contender")
    if question.baseline_commit:
        found = [run for run in found if not _is_commit(run, question.baseline_commit)] or found
    last = found[-1]
    if last.commit or question.baseline == question.contender:
        return [run for run in found if run.step == last.step]
    found = [run for run in found if not run.commit]
    if not question.for_gate:
        return found
    return _latest_build_runs(found)


def _latest_build_runs(runs: Sequence[StudyRun]) -> list[StudyRun]:
    """Returns the runs of the latest build. Without commits, only time tells it from earlier builds."""
    since = runs[-1].at - MAX_BUILD_GAP
    if runs[-1].batch:
        batches = grouped(runs, lambda run: run.batch)
        return [run for run in runs if run.batch and batches[run.batch][-1].at >= since]
    first = len(runs) - 1
    while first and runs[first].at - runs[first - 1].at < MAX_BUILD_GAP:
        first -= 1
    return list(runs[first:])


def _matching(runs: Sequence[StudyRun], name: str, side: str) -> tuple[list[StudyRun], str | None]:
    """Returns the runs of that variant, or with those labels; and the commit, if the labels name one."""
    if found := [run for run in runs if run.variant == name]:
        return found, None
    if "=" not in name:
        variants = sorted({run.variant for run in runs}, key=natural_key)
        listed = ", ".join(variants[:LISTED_VARIANTS]) + (", …" if len(variants) > LISTED_VARIANTS else "")
        known = f" The variants are: {listed}." if variants else ""
        raise Unanswerable(side, f"No run has the variant “{name}”.{known}")
    try:
        labels = parse_labels(name.split(","))
    except ValueError as error:
        raise Unanswerable(side, str(error)) from error
    variant, commit = labels.pop("variant", None), labels.pop(COMMIT, None)
    found = [run for run in runs if variant in (None, run.variant) and labels.items() <= run.labels.items()]
    if not found:
        raise Unanswerable(side, f"No run has {name}.")
    if commit and not (variant or labels):
        variants_of_commit = {run.variant for run in _of_commit(found, commit, side)}
        found = [run for run in found if run.variant in variants_of_commit]
    return found, commit


def _is_commit(run: StudyRun, commit: str) -> bool:
    """Returns whether the run is of that commit. Either hash may be abbreviated."""
    shorter, longer = sorted([run.commit or "", commit], key=len)
    return shorter == longer or (len(shorter) >= MIN_PREFIX_CHARS and longer.startswith(shorter))


def _of_commit(runs: Sequence[StudyRun], commit: str, side: str) -> list[StudyRun]:
    """Returns the runs of a commit, or raises Unanswerable. Runs without one match by batch or day."""
    found = [run for run in runs if run.step == commit] or [run for run in runs if _is_commit(run, commit)]
    if not found:
        raise Unanswerable(side, f"It has no run with the label commit={commit}.")
    if len({run.commit for run in found}) > 1:
        raise Unanswerable(side, f"Several commits begin with {commit}.")
    return found
