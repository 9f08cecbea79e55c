"""Decides whether a build passes, from the verdict, the absolute limits and the user's modes."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from apps.analysis.quantities import counted, percent
from apps.analysis.verdicts.model import Verdict
from apps.analysis.verdicts.wording import change, interval
from apps.comparisons.explanations.explanation import explanation
from apps.comparisons.study.cells import sort_into_cells
from apps.comparisons.study.question import Question, Unanswerable
from apps.comparisons.study.sides import choose_contender
from apps.comparisons.study.study import Study
from apps.comparisons.study.usable import LeftOut, copies_among
from apps.comparisons.verdicts import faults
from apps.comparisons.verdicts.answer import answer, describe_side
from apps.comparisons.verdicts.limits import Check, check_limits
from apps.comparisons.verdicts.model import Answer, CellVerdict, OverallVerdict, Side, Subset
from apps.runs.importing.fields import experiment_slug
from apps.runs.models import Upload

Outcome = Literal["passed", "warning", "failed", "unjudged"]
# The gravest first.
EXIT_CODES: dict[Outcome, int] = {"failed": 1, "unjudged": 2, "warning": 0, "passed": 0}


@dataclass(frozen=True)
class Gate:
    outcome: Outcome
    exit_code: int
    experiment: str
    sentence: str
    checks: list[Check]
    url: str | None = None
    # Why the slower side is slower. Null unless the runs show a reason.
    reason: str | None = None
    # Null or empty without a baseline, and when there was nothing to judge.
    verdict: Verdict | None = None
    baseline: Side | None = None
    contender: Side | None = None
    overall: OverallVerdict | None = None
    by: list[Subset] = field(default_factory=list)
    cells: list[CellVerdict] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    pending_uploads: list[int] = field(default_factory=list)


def unjudged(slug: str, reason: str) -> Gate:
    return Gate("unjudged", EXIT_CODES["unjudged"], slug, reason, [Check("runs", "unjudged", reason)])


def pending_uploads(slug: str, batch: str | None, up_to: int | None) -> list[int]:
    """Returns the ids of the unfinished uploads that may hold runs of this gate.

    Other jobs' uploads must not keep it waiting for ever.
    """
    waiting = Upload.objects.filter(status__in=[Upload.Status.QUEUED, Upload.Status.IMPORTING])
    return [
        pk
        for pk, fields in waiting.order_by("id").values_list("id", "fields")
        if experiment_slug(fields) == slug
        and not fields.get("dry_run")
        and (batch is None or fields.get("batch") in (None, batch))
        and (up_to is None or pk <= up_to)
    ]


def gate(study: Study, modes: Mapping[str, Any]) -> Gate:
    question, experiment = study.asked, study.experiment
    try:
        contender = choose_contender(study.in_time, question)
        found = answer(study) if question.baseline else None
    except Unanswerable as error:
        return unjudged(experiment.slug, str(error))
    reasons = {run.pk: study.unusable[run.pk] for run in contender if run.pk in study.unusable}
    reasons |= copies_among(run for run in contender if run.pk not in reasons)
    usable = [run for run in contender if run.pk not in reasons]
    if found:
        problems = found.problems
    else:
        expected = dict.fromkeys(sort_into_cells(contender), faults.ENOUGH_REPEATS)
        problems = [crash.sentence() for crash in faults.crashes(contender, reasons, expected)]
    if not (usable or problems):
        problems = ["The contender has no usable run."]
    soft = [*(_verdict_checks(found, question, modes) if found else ()), *check_limits(usable, modes)]
    if modes.get("warn_only"):
        soft = [replace(check, outcome="warning") if check.outcome == "failed" else check for check in soft]
    checks = [
        *(Check("runs", "unjudged", problem) for problem in problems),
        *(_hard_checks(found, modes) if found else ()),
        *soft,
    ]
    outcome = next(name for name in EXIT_CODES if any(check.outcome == name for check in checks))
    if found:
        shown = {
            name: getattr(found, name)
            for name in ("verdict", "baseline", "contender", "overall", "by", "left_out", "notes")
        }
        cells, why = [*found.failures, *found.cells], explanation(study)
        shown["reason"] = why.summary
        return Gate(
            outcome, EXIT_CODES[outcome], experiment.slug, found.sentence, checks, cells=cells, **shown
        )
    how = {"passed": "keeps within its limits", "unjudged": "could not be checked against its limits"}
    return Gate(
        outcome,
        EXIT_CODES[outcome],
        experiment.slug,
        f"{question.contender} {how.get(outcome, 'breaks a limit')}.",
        checks,
        contender=describe_side(str(question.contender), usable),
        left_out=[LeftOut(*entry) for entry in reasons.items()],
    )


def _cell_check(cell: CellVerdict) -> Check:
    detail = f"{cell.verdict}: {change(vars(cell))} ({interval(vars(cell))})"
    return Check(
        f"{cell.title} at {cell.place}", "failed" if cell.verdict == "regression" else "passed", detail, True
    )


def _hard_checks(found: Answer, modes: Mapping[str, Any]) -> Iterator[Check]:
    """Yields the checks that `warn_only` does not soften: failing transactions, and unlike set-ups."""
    yield from map(_cell_check, found.failures)
    if found.unlike and not modes.get("allow_unlike"):
        reason = f"The sides differ in {' and '.join(found.unlike)}. If that is intended, use --allow-unlike."
        yield Check("set-up", "unjudged", reason)


def _verdict_checks(found: Answer, question: Question, modes: Mapping[str, Any]) -> Iterator[Check]:
    if (overall := found.overall) and overall.cells > 1:
        detail = f"{overall.verdict}: {change(vars(overall))} ({interval(vars(overall))})"
        outcome: Outcome = "failed" if overall.verdict == "regression" else "passed"
        yield Check(f"{overall.title} overall", outcome, detail, True)
    yield from map(_cell_check, found.cells)
    if found.problems or found.verdict == "regression":
        return
    main = [cell for cell in found.cells if cell.main]
    if modes.get("fail_on_inconclusive"):
        # A gain in one cell does not settle another.
        may_hide_loss = any(
            cell.verdict == "inconclusive" and _worst_loss(cell) > found.threshold for cell in main
        )
        if found.verdict == "inconclusive" or may_hide_loss:
            yield Check(
                "conclusive", "failed", "The comparison is inconclusive, which this gate does not accept."
            )
    if (loss := question.must_detect) is None:
        return
    name = f"must detect {100 * loss:g}%"
    blind = [
        cell for cell in main if min(cell.detectable_loss or _worst_loss(cell), _worst_loss(cell)) > loss
    ]
    if not blind:
        yield Check(name, "passed", "In every cell, such a loss is ruled out or would have been detected.")
        return
    worst = max(blind, key=lambda cell: cell.detectable_loss or 1)
    reason = f"Such a loss could have gone unseen in {counted(len(blind), 'cell')}."
    if worst.detectable_loss:
        reason += f" At {worst.place} the smallest detectable is {percent(worst.detectable_loss)}."
    if more := max(cell.more_repeats or 0 for cell in blind):
        reason += f" Run {counted(more, 'more repeat')} a side, in one batch."
    yield Check(name, "warning" if modes.get("warn_only") else "unjudged", reason)


def _worst_loss(cell: CellVerdict) -> float:
    """Returns the largest loss that the cell's interval admits. Variation within runs rules none out."""
    if cell.basis == "within":
        return math.inf
    if cell.ci_low is None or cell.ci_high is None:  # a side is at zero
        return math.inf if (cell.contender > cell.baseline) == cell.lower_is_better else 0.0
    return cell.ci_high - 1 if cell.lower_is_better else 1 - cell.ci_low
