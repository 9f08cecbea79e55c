"""From a run's findings, or any span of it, and its telemetry to an explanation of each."""

from collections import defaultdict
from collections.abc import Sequence

from apps.analysis.arrays.intervals import Intervals
from apps.analysis.causes.blind_spots import EVERYTHING
from apps.analysis.causes.case import Case
from apps.analysis.causes.contrast import work_out
from apps.analysis.causes.evidence import Evidence
from apps.analysis.causes.explanation import explanation_of
from apps.analysis.causes.lead import Lead
from apps.analysis.causes.model import Explanation, Readings, Span
from apps.analysis.causes.pattern import Pattern
from apps.analysis.causes.registry import leads_of
from apps.analysis.causes.repeats import FEWEST_REPEATS, Tally
from apps.analysis.causes.windows import Timeline, Window, come_apart
from apps.analysis.model import Finding, Trace

# Raise it with any change that alters a result, so that stored runs are explained again.
CAUSES_VERSION = 8
# What each kind that has causes is called.
EXPLAINED_KINDS = {"stall": "stall", "dip": "dip", "shift": "shift", "latency": "latency episode"}
UNWATCHED = Explanation("No cause can be given: this run has no telemetry.", would_help=EVERYTHING)
UNMATCHED = Explanation("No cause can be given: the rest of the run has no steady time to set this against.")
# If so many of a pattern have no cause, what moved in all of them is said for each.
NEARLY_ALL = 0.8


def explain(
    trace: Trace, findings: Sequence[Finding], readings: Sequence[Readings]
) -> list[Explanation | None]:
    """Returns an explanation for each finding, in their order. Warm-up and shutdown get None."""
    explanations = [UNWATCHED if finding.kind in EXPLAINED_KINDS else None for finding in findings]
    if not readings or not any(explanations) or not len(intervals := Intervals.of(trace)):
        return explanations
    timeline = Timeline(intervals, findings)
    evidence = Evidence(readings, intervals, timeline, trace)
    for kind in EXPLAINED_KINDS if evidence.sources or evidence.events else ():
        if places := [place for place, finding in enumerate(findings) if finding.kind == kind]:
            found = _explain_alike([findings[place] for place in places], timeline, evidence)
            for place, explanation in zip(places, found, strict=True):
                explanations[place] = explanation
    return explanations


def explain_span(
    trace: Trace, findings: Sequence[Finding], readings: Sequence[Readings], span: Span
) -> Explanation:
    if not readings or not len(intervals := Intervals.of(trace)):
        return UNWATCHED
    timeline = Timeline(intervals, findings, span)
    if timeline.is_all_that_is_well(*span):
        return UNMATCHED
    evidence = Evidence(readings, intervals, timeline, trace)
    (case,), (leads,), _ = _examine("span", [timeline.span(*span)], timeline, evidence)
    return explanation_of(case, leads)


def _explain_alike(findings: Sequence[Finding], timeline: Timeline, evidence: Evidence) -> list[Explanation]:
    """Explains findings of one kind.

    All are overlaid at once, and those left unexplained rhythm by rhythm.
    """
    name = EXPLAINED_KINDS[findings[0].kind]
    cases, found, controls = _examine(name, list(map(timeline.window, findings)), timeline, evidence)
    patterns: dict[int, Pattern] = {}
    explained: set[int] = set()

    def lay_over(places: Sequence[int]) -> None:
        if len(places) < FEWEST_REPEATS or not evidence.sources or cases[0].window.lasting:
            return
        recurs = come_apart([findings[place] for place in places])
        pattern = Pattern(name, [cases[place] for place in places], controls, recurs)
        for place in places:
            if leads := pattern.leads_for(cases[place], found[place]):
                found[place], patterns[place] = [*leads, *found[place]], pattern
                explained.add(place)
        mute = [place for place in places if not found[place]]
        if len(mute) >= NEARLY_ALL * len(places):
            patterns.update(dict.fromkeys(mute, pattern))

    lay_over(range(len(findings)))
    rhythms = defaultdict(list)
    for place, finding in enumerate(findings):
        if finding.rhythm is not None and place not in explained:
            rhythms[finding.rhythm].append(place)
    for places in rhythms.values():
        if len(places) < len(findings):
            lay_over(places)
    return [
        explanation_of(cases[place], found[place], patterns.get(place), (one.level_after or 0) > one.level)
        for place, one in enumerate(findings)
    ]


def _examine(
    name: str, windows: Sequence[Window], timeline: Timeline, evidence: Evidence
) -> tuple[list[Case], list[list[Lead]], list[Case]]:
    """Returns the windows' cases, their leads as weighed against steady periods, and those periods."""
    cases = [Case(window, evidence) for window in windows]
    controls = [] if windows[0].lasting else [Case(window, evidence) for window in timeline.controls(windows)]
    work_out(contrast for case in (*cases, *controls) for contrast in case.contrasts)
    found = list(map(leads_of, cases))
    tally = Tally(name, found, list(map(leads_of, controls)))
    return cases, [list(filter(None, map(tally.weighed, leads))) for leads in found], controls
