"""From a run's findings and its telemetry to an explanation of each."""

from collections.abc import Sequence
from statistics import median

import numpy as np

from apps.analysis.causes.blind_spots import EVERYTHING, would_help
from apps.analysis.causes.case import Case
from apps.analysis.causes.lead import Lead
from apps.analysis.causes.model import Cause, Explanation, Readings
from apps.analysis.causes.movements import movements
from apps.analysis.causes.ranking import rank
from apps.analysis.causes.registry import SUSPECTS
from apps.analysis.causes.repeats import Tally
from apps.analysis.causes.source import Source
from apps.analysis.causes.windows import Timeline
from apps.analysis.intervals import Intervals
from apps.analysis.model import Finding, Trace

# Raise it with any change that alters a result, so that stored runs are explained again.
CAUSES_VERSION = 4
EXPLAINED_KINDS = ("stall", "dip", "shift")
# A server whose work tracks the throughput this much worse than another's is not the one measured.
TRACKING_GAP = 0.25
OPENINGS = {"high": "Caused by", "medium": "Probably caused by", "low": "Possibly caused by"}
UNWATCHED = Explanation("No cause can be given: this run has no telemetry.", would_help=EVERYTHING)


def explain(
    trace: Trace, findings: Sequence[Finding], readings: Sequence[Readings]
) -> list[Explanation | None]:
    """One for each finding, in their order. Warm-up and shutdown get None."""
    explanations = [UNWATCHED if finding.kind in EXPLAINED_KINDS else None for finding in findings]
    readings = [one for one in readings if len(one.t_s)]
    if not readings or not any(explanations) or not len(intervals := Intervals.of(trace)):
        return explanations
    timeline = Timeline(intervals, findings)
    sources = [Source(one, timeline) for one in readings]
    bystanders = _bystanders(sources, intervals)
    for kind in EXPLAINED_KINDS:
        places = [place for place, finding in enumerate(findings) if finding.kind == kind]
        if not places:
            continue
        cases = [Case(timeline.window(findings[place]), sources, bystanders) for place in places]
        found = list(map(_leads, cases))
        length_s = max(median(case.window.length_s for case in cases), intervals.interval_s)
        depth = median(case.window.depth for case in cases)
        controls = [] if kind == "shift" else timeline.controls(length_s, depth)
        tally = Tally(kind, found, [_leads(Case(window, sources, bystanders)) for window in controls])
        for place, case, leads in zip(places, cases, found, strict=True):
            ranked = rank(list(filter(None, map(tally.weighed, leads))))
            explanations[place] = _explanation(findings[place], case, ranked)
    return explanations


def _bystanders(sources: Sequence[Source], intervals: Intervals) -> set[Source]:
    tracking = {source: value for source in sources if (value := source.tracking(intervals)) is not None}
    best = max(tracking.values(), default=0)
    return {source for source, value in tracking.items() if value < best - TRACKING_GAP}


def _leads(case: Case) -> list[Lead]:
    return [Lead(suspect, sign) for suspect in SUSPECTS for sign in suspect.examine(case)]


def _explanation(finding: Finding, case: Case, ranked: list[tuple[Lead, Cause]]) -> Explanation:
    causes = tuple(cause for _, cause in ranked)
    certain = bool(causes) and causes[0].confidence == "high"
    hints = () if certain else would_help(case, explained=bool(causes))
    if ranked:
        sentence = _sentence(finding, case, *ranked[0])
    elif any(np.isfinite(contrast.figures).all(axis=0).any() for contrast in case.contrasts):
        sentence = "No known cause fits the telemetry."
    else:
        sentence = "No cause can be given: too little telemetry covers this part of the run."
    return Explanation(sentence, causes, movements(case), hints)


def _sentence(finding: Finding, case: Case, lead: Lead, cause: Cause) -> str:
    opening = OPENINGS[cause.confidence]
    if finding.level_after is not None and finding.level_after > finding.level:
        opening = f"Until then, {opening.lower().replace('caused', 'held back')}"
    place = [cause.host] if len(case.hosts) > 1 else []
    place += [f"instance {cause.instance}"] if cause.instance and len(case.databases) > 1 else []
    where = f" ({', '.join(place)})" if place else ""
    return " ".join(
        (f"{opening} {lead.suspect.phrase}{where}.", *lead.sign.evidence[:2], lead.repeats)
    ).strip()
