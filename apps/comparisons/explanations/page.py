"""What templates/comparisons/why.html and the exports show."""

from collections.abc import Iterator
from typing import Any

from django.http import QueryDict

from apps.comparisons.explanations.explanation import explanation
from apps.comparisons.explanations.model import CellTelemetry, GapExplanation, LimitCurve
from apps.comparisons.study.question import Unanswerable
from apps.comparisons.study.study import Study
from apps.comparisons.tables import ReportTable, Value, numbers, texts
from apps.comparisons.verdicts.phrases import signed
from apps.reasons.model import LIMITS
from apps.reasons.wording import MAX_RATIO, value_text
from apps.recordings.costs import COSTS

# The page's parameter for the cell whose evidence is shown.

CELL = "why"
OPEN_METRICS, OPEN_COLLAPSES, MAX_CURVES = 8, 4, 24
SHORT_LIMITS = {"cpu": "CPU", "client": "clients", "unknown": "\N{MIDDLE DOT}"}


def why_of(study: Study, place: str | None = None) -> GapExplanation | None:
    try:
        return explanation(study, place=place)
    except Unanswerable:  # the verdict says why
        return None


def reason_names(study: Study) -> list[str]:
    why = why_of(study)
    return [one.reason for one in why.reasons if one.confidence != "low"] if why else []


def is_worth_showing(why: GapExplanation) -> bool:
    return bool(why.slower or why.collapses or why.evidence or _curves(why))


def why_context(study: Study, query: QueryDict) -> dict[str, Any]:
    """Returns the explanation's part of the page's context."""
    if not (why := why_of(study, query.get(CELL))) or not is_worth_showing(why):
        return {}
    curves, evidence = _curves(why), why.evidence
    loads = sorted({cell.concurrency or 0 for curve in curves for cell in curve.cells})
    metrics = _metrics(evidence) if evidence else []
    cell = next((one for one in why.cells if evidence and one.place == evidence.place), None)
    relevant = [name for reason in (cell.reasons if cell else ()) for name in reason.metrics]
    shown = {
        "explanation": why,
        "groups": why.groups if why.groups[1:] else [],
        "loads": loads,
        "curves": [(_name(curve, curves), curve.sentence, _limits(curve, loads)) for curve in curves],
        "collapses": [why.collapses[:OPEN_COLLAPSES], why.collapses[OPEN_COLLAPSES:]],
        "cell": cell,
        "first_metric": next(iter([*relevant, *(row["metric"] for row in metrics)]), ""),
        "costs": _costs(evidence) if evidence else [],
        "metrics": [metrics[:OPEN_METRICS], metrics[OPEN_METRICS:]],
        "colours": [run.colour for run in study.find(evidence.run_ids)] if evidence else [],
    }
    return {"why": shown}


def why_tables(why: GapExplanation) -> Iterator[ReportTable]:
    curves, evidence = _curves(why), why.evidence
    groups = [[one.where, one.title, f"At {one.typical}: {one.sentence}"] for one in why.groups]
    found = [
        ("groups", "The reasons, by cell", ("cells", "reason", "for example"), groups if groups[1:] else []),
        (
            "limits",
            "What limits each side",
            ("side", "limit"),
            [[_name(one, curves), one.sentence] for one in curves],
        ),
        ("collapses", "Collapses past the peak", ("collapse",), [[one.sentence] for one in why.collapses]),
    ]
    if evidence:
        columns = ("title", "slower", "faster", "change")
        rows = [[one[name] for name in columns] for one in (*_costs(evidence), *_metrics(evidence))]
        found.append(
            ("evidence", f"At {evidence.place}", ("metric", evidence.slower, evidence.faster, "change"), rows)
        )
    return (ReportTable(name, title, texts(*headings), rows) for name, title, headings, rows in found if rows)


def reasons_table(why: GapExplanation | None) -> ReportTable:
    """Returns a table with a row for each reason of each cell."""
    rows: list[list[Value]] = [
        [
            cell.workload,
            cell.setup,
            cell.concurrency,
            cell.slower,
            one.reason,
            one.confidence,
            one.covers,
            cell.sentence,
        ]
        for cell in (why.cells if why else ())
        for one in cell.reasons
    ]
    columns = [*texts("workload", "setup"), *numbers("concurrency"), *texts("slower", "reason", "confidence")]
    return ReportTable(
        "reasons", why.sentence if why else "", [*columns, *numbers("covers"), *texts("sentence")], rows
    )


def _curves(why: GapExplanation) -> list[LimitCurve]:
    """Returns the curves with a known limit, with those of the same workload and set-up together."""
    known = [curve for curve in why.limits if curve.sentence]
    rows = list(dict.fromkeys((curve.workload, curve.setup) for curve in known))
    return sorted(known, key=lambda curve: rows.index((curve.workload, curve.setup)))[:MAX_CURVES]


def _name(curve: LimitCurve, curves: list[LimitCurve]) -> str:
    workload = curve.workload if len({one.workload for one in curves}) > 1 else None
    return ", ".join(filter(None, [curve.side, workload, curve.setup]))


def _limits(curve: LimitCurve, loads: list[int]) -> list[dict[str, str] | None]:
    cells = {
        cell.concurrency or 0: {
            "limit": cell.limit,
            "word": SHORT_LIMITS.get(cell.limit, cell.limit),
            "evidence": cell.evidence or LIMITS[cell.limit],
        }
        for cell in curve.cells
    }
    return [cells.get(load) for load in loads]


def _value_texts(slower: float | None, faster: float | None, unit: str) -> dict[str, str]:
    ratio = slower / faster if slower is not None and faster else None
    return {
        "slower": "" if slower is None else value_text(slower, unit),
        "faster": "" if faster is None else value_text(faster, unit),
        "change": "" if ratio is None or ratio > MAX_RATIO else signed(ratio),
    }


def _costs(evidence: CellTelemetry) -> list[dict[str, str]]:
    return [
        {"title": one.title, "absent": one.absent, **_value_texts(one.slower, one.faster, one.unit)}
        for one in evidence.costs
    ]


def _metrics(evidence: CellTelemetry) -> list[dict[str, str]]:
    """Returns the rows of the differing metrics, without those that a cost already states."""
    stated = {COSTS[cost.name].metrics for cost in evidence.costs if cost.slower is not None}
    return [
        {
            "metric": one.metric,
            "title": one.title + (", per transaction" if one.per_transaction else ""),
            **_value_texts(one.slower, one.faster, one.unit),
        }
        for one in evidence.metrics
        if not (one.per_transaction and (one.metric,) in stated)
    ]
