"""Puts the causes of one finding in order: a cause before its effects, and doubt where two compete."""

from collections.abc import Sequence

from apps.analysis.causes.lead import Lead, roots_of
from apps.analysis.causes.model import Cause, Confidence
from apps.analysis.causes.suspect import Grade

CONFIDENCE: dict[Grade, Confidence] = {Grade.WEAK: "low", Grade.FAIR: "medium", Grade.STRONG: "high"}


def rank(leads: Sequence[Lead]) -> list[tuple[Lead, Cause]]:
    """Returns the causes, best first, from candidates in the registry's order.

    Only the first cause can have high confidence.
    """
    best: dict[tuple[str, str, str], Lead] = {}
    for lead in sorted(leads, key=lambda lead: -lead.sign.grade):
        best.setdefault(lead.key, lead)
    leads = list(best.values())
    roots = roots_of(leads)
    if not roots:
        return []
    roots.sort(key=lambda root: _weight(root, leads), reverse=True)
    first = roots[0]
    rivalled = any(other.sign.grade == Grade.STRONG for other in roots[1:])
    ranked = [(first, _cause(first, Grade.FAIR if rivalled else Grade.STRONG))]
    for lead in leads:
        if lead is not first:
            origin = next((other for other in leads if other.brings(lead)), None)
            ranked.append((lead, _cause(lead, Grade.FAIR, origin)))
    return ranked


def _weight(root: Lead, leads: Sequence[Lead]) -> tuple[Grade, bool]:
    """Returns a root cause's sort key: the best grade of itself and of its effects."""
    grade = max(lead.sign.grade for lead in leads if lead is root or root.brings(lead))
    return grade, root.sign.stands_alone


def _cause(lead: Lead, at_most: Grade, origin: Lead | None = None) -> Cause:
    suspect, sign = lead.suspect, lead.sign
    link = f"This goes together with {origin.suspect.phrase}." if origin else ""
    return Cause(
        cause=suspect.name,
        title=suspect.title,
        confidence=CONFIDENCE[min(sign.grade, at_most)],
        evidence=tuple(filter(None, (*sign.evidence, lead.repeats, link))),
        host=sign.host,
        instance=sign.instance,
        charts=sign.charts,
        advice=sign.advice,
    )
