"""The reasons of many cells as one ranking. A cell counts by the size of its gap."""

from collections import defaultdict
from collections.abc import Sequence

from apps.analysis.causes.model import Confidence
from apps.comparisons.explanations.cases import CellGap, typical
from apps.comparisons.explanations.model import GivenReason
from apps.reasons.model import TITLES, Reason, ReasonName

WEIGHTS = {"high": 1.0, "medium": 0.7, "low": 0.3}
SECOND = 0.3
# Shares of the whole gap, in cells where a reason is first.
MOST, MUCH = 0.7, 0.4
LITTLE = 0.1


def given(reason: Reason) -> GivenReason:
    covers = None if reason.covers is None else round(reason.covers, 2)
    return GivenReason(
        reason.reason, TITLES[reason.reason], reason.confidence, covers, [*reason.evidence], [*reason.metrics]
    )


def led_by(name: ReasonName, cases: Sequence[CellGap]) -> list[CellGap]:
    return [case for case in cases if case.reasons and case.reasons[0].reason == name]


def ranked(cases: Sequence[CellGap]) -> list[GivenReason]:
    """Ranks the reasons over cells in which the same side is slower."""
    if len(cases) == 1:
        return list(map(given, cases[0].reasons))
    scores: dict[ReasonName, float] = defaultdict(float)
    for case in cases:
        for place, reason in enumerate(case.reasons):
            scores[reason.reason] += case.weight * WEIGHTS[reason.confidence] * (SECOND if place else 1)
    leading = {case.reasons[0].reason for case in cases if case.reasons}
    names = sorted(scores, key=lambda name: (name not in leading, -scores[name]))
    found = (_overall(name, cases) for name in names)
    return [one for one in found if one.reason in leading or one.covers is None or one.covers >= LITTLE]


def _overall(name: ReasonName, cases: Sequence[CellGap]) -> GivenReason:
    own = {case: one for case in cases for one in case.reasons if one.reason == name}
    whole, led = sum(case.weight for case in cases), led_by(name, cases)

    def share(*levels: Confidence) -> float:
        return sum(case.weight for case in led if own[case].confidence in levels) / whole

    confidence: Confidence = (
        "high" if share("high") >= MOST else "medium" if share("high", "medium") >= MUCH else "low"
    )
    covered = [case.weight * one.covers for case, one in own.items() if one.covers is not None]
    shown = typical(led or list(own))
    return GivenReason(
        name,
        TITLES[name],
        confidence,
        round(sum(covered) / whole, 2) if covered else None,
        [f"At {shown.cell.place}, {own[shown].clause}.", *own[shown].evidence],
        [*own[shown].metrics],
    )
