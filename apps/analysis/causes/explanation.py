"""Turns one case's candidate causes into its explanation."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from apps.analysis.causes.blind_spots import would_help
from apps.analysis.causes.candidates import Candidate, rank
from apps.analysis.causes.case import Case
from apps.analysis.causes.model import Cause, Explanation
from apps.analysis.causes.movements import movements
from apps.analysis.causes.pattern import Pattern

OPENINGS = {"high": "Caused by", "medium": "Probably caused by", "low": "Possibly caused by"}
QUOTED_EVENTS = 2


def explanation_of(
    case: Case, candidates: Sequence[Candidate], pattern: Pattern | None = None, is_rise: bool = False
) -> Explanation:
    """Returns a case's explanation. It quotes the `pattern`, unless its first cause is the finding's own."""
    ranked = rank([_with_events(case, candidate) for candidate in candidates])
    causes = tuple(cause for _, cause in ranked)
    certain = bool(causes) and causes[0].confidence == "high" and not ranked[0][0].suspect.is_symptom
    hints = () if certain else would_help(case, explained=bool(causes))
    shared = pattern if not ranked or ranked[0][0].is_overlaid else None
    contrasts = (shared.case if shared else case).contrasts
    if ranked:
        sentence = _sentence(case, *ranked[0], is_rise)
    elif case.telemetry.events or any(np.isfinite(one.stats).all(axis=0).any() for one in contrasts):
        logged = case.events("vacuum", "page-cleaner", "long-statement")[:1]
        sentence = " ".join(["No known cause fits the telemetry.", *(one.text for one in logged)])
    else:
        sentence = "No cause can be given: too little telemetry covers this part of the run."
    return Explanation(
        sentence, causes, shared.moved if shared else movements(case), hints, shared.size if shared else 0
    )


def _with_events(case: Case, candidate: Candidate) -> Candidate:
    """Adds the server's events to a candidate's evidence, and so names the session at fault."""
    sign = candidate.sign
    texts = (
        one.text
        for kind in candidate.suspect.events
        for one in case.events(kind)
        if one.host == sign.host and sign.instance in ("", one.instance)
    )
    quoted = list(dict.fromkeys(texts))[:QUOTED_EVENTS]
    evidence = dict.fromkeys([*sign.evidence[:1], *quoted[:1], *sign.evidence[1:], *quoted[1:]])
    return replace(candidate, sign=replace(sign, evidence=tuple(evidence))) if quoted else candidate


def _sentence(case: Case, candidate: Candidate, cause: Cause, is_rise: bool) -> str:
    opening = OPENINGS[cause.confidence]
    if is_rise:
        opening = f"Until then, {opening.lower().replace('caused', 'held back')}"
    place = [cause.host] if len(case.hosts) > 1 else []
    place += [f"instance {cause.instance}"] if cause.instance and len(case.databases) > 1 else []
    where = f" ({', '.join(place)})" if place else ""
    return " ".join(
        (f"{opening} {candidate.suspect.phrase}{where}.", *candidate.sign.evidence[:2], candidate.repeats)
    ).strip()
