"""Puts the causes of one finding in order: a cause before its effects, and doubt where two compete."""

from collections.abc import Sequence

from apps.analysis.causes.model import Cause, Confidence
from apps.analysis.causes.repeats import Lead
from apps.analysis.causes.suspect import Grade

CONFIDENCE: dict[Grade, Confidence] = {Grade.WEAK: "low", Grade.FAIR: "medium", Grade.STRONG: "high"}


def rank(leads: Sequence[Lead]) -> list[tuple[Lead, Cause]]:
    """`leads` come in the registry's order. Only the first cause can have high confidence."""
    best: dict[tuple[str, str, str], Lead] = {}
    for lead in sorted(leads, key=lambda lead: -lead.sign.grade):
        best.setdefault(lead.key, lead)
    leads = list(best.values())
    roots = [lead for lead in leads if not any(_brings(other, lead) for other in leads)]
    if not roots:
        return []
    # A root is as good a candidate as the clearest thing that it accounts for.
    roots.sort(
        key=lambda root: -max(lead.sign.grade for lead in leads if lead is root or _brings(root, lead))
    )
    first = roots[0]
    rivalled = any(other.sign.grade == Grade.STRONG for other in roots[1:])
    ranked = [(first, _cause(first, Grade.FAIR if rivalled else Grade.STRONG))]
    for lead in leads:
        if lead is not first:
            origin = next((other for other in leads if _brings(other, lead)), None)
            ranked.append((lead, _cause(lead, Grade.FAIR, origin)))
    return ranked


def _brings(lead: Lead, other: Lead) -> bool:
    """A weak sign does not explain a better one away."""
    return (
        other.suspect.name in lead.suspect.brings
        and lead.sign.host == other.sign.host
        and lead.sign.grade >= min(other.sign.grade, Grade.FAIR)
    )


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
