"""What the run page says of causes and of telemetry."""

from collections.abc import Mapping
from typing import Any

from rest_framework.exceptions import ValidationError

from apps.analysis.causes.headline import headline_cause
from apps.analysis.findings.groups import FindingGroup
from apps.analysis.quantities import moment
from apps.recordings.costs import TITLES
from apps.recordings.folding import Fold, fold_explanations
from apps.recordings.wording import amount, clock_sentence, movement, place_of
from apps.runs.api.run_inputs import SpanSerializer
from apps.runs.models import Run
from apps.runs.run_telemetry.span import span_causes
from apps.runs.run_telemetry.viewing import pending_fetches
from apps.web.fields import validated

MAX_FOLDS = 12


def telemetry_context(run: Run, groups: list[FindingGroup], query: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the run page's context for causes and telemetry.

    If `query` names a `finding`, or `start_s` and `end_s`, that explanation comes first.
    """
    asked = query.get("finding")
    span, span_error = _asked_span(run, query)
    telemetry = {"recordings": [], "clocks": [], "costs": [], **run.telemetry}
    findings = sorted((one for group in groups for one in group.findings), key=lambda one: one["number"])
    folds = fold_explanations(findings)
    chosen = [
        Fold([finding], 1)
        for finding in findings
        if str(finding["number"]) == asked and finding.get("explanation")
    ]
    shown = chosen + [fold for fold in folds if fold.findings not in [one.findings for one in chosen]]
    has_samples = any(one["samples"] or one.get("events") for one in telemetry["recordings"])
    return {
        "has_samples": has_samples,
        "pending_fetches": pending_fetches(run) if run.hosts else [],
        "leading_fold": next((_fold(fold) for fold in folds if headline_cause(fold.typical)), None),
        "folds": [*([_span_fold(span)] if span else []), *map(_fold, shown[:MAX_FOLDS])],
        "span": span,
        "span_error": span_error,
        "folds_left_out": max(len(shown) - MAX_FOLDS, 0),
        "clocks": [_clock(clock, telemetry["recordings"]) for clock in telemetry["clocks"]],
        "costs": [
            (TITLES[name], amount(run.measures[name]["value"], run.measures[name]["unit"]))
            for name in TITLES
            if name in telemetry["costs"]
        ],
        "absent_costs": [(TITLES[name], why) for name, why in telemetry.get("absent_costs", {}).items()],
        "own_measures": {name: one for name, one in run.measures.items() if name not in telemetry["costs"]},
    }


def _asked_span(run: Run, query: Mapping[str, Any]) -> tuple[dict[str, Any] | None, str]:
    if "start_s" not in query:
        return None, ""
    try:
        return span_causes(run, **validated(SpanSerializer, query)), ""
    except ValidationError:
        return None, "That span is not a part of this run. Drag across a chart to choose one."


def _span_fold(span: dict[str, Any]) -> dict[str, Any]:
    fold = _fold(Fold([{**span, "kind": "asked", "number": "span", "lost_work": 0}], 1))
    subject = f"From {moment(span['start_s'])} to {moment(span['end_s'])}"
    return fold | {"subject": subject, "headline": f"{span['summary']} {fold['headline']}"}


def _fold(fold: Fold) -> dict[str, Any]:
    finding = fold.typical
    headline, stop, rest = finding["explanation"]["sentence"].partition(". ")
    return {
        "headline": headline + stop,
        "rest": rest,
        "subject": fold.subject,
        "count": len(fold.findings),
        "finding": finding,
        **finding["explanation"],
        "causes": [{**cause, "place": place_of(cause)} for cause in finding["causes"]],
        "moved": [{**movement(one), "place": place_of(one)} for one in finding["explanation"]["moved"]],
    }


def _clock(clock: dict[str, Any], recordings: list[dict[str, Any]]) -> dict[str, Any]:
    own = [{**one, "place": place_of(one)} for one in recordings if one["clock"] == clock["name"]]
    is_questioned = clock["suggested_offset_s"] is not None
    return {
        **clock,
        "sentence": clock_sentence(clock),
        "needs_a_look": is_questioned or clock["basis"] in ("assumed", "unknown"),
        "recordings": own,
        "warnings": list(dict.fromkeys(warning for one in own for warning in one["warnings"])),
    }
