"""From a run's findings, or any span of it, and its telemetry to an explanation of each."""

from collections import defaultdict
from collections.abc import Sequence

from apps.analysis.arrays.intervals import Intervals
from apps.analysis.causes.blind_spots import EVERYTHING
from apps.analysis.causes.candidates import Candidate
from apps.analysis.causes.case import Case
from apps.analysis.causes.contrast import compute_stats
from apps.analysis.causes.explanation import explanation_of
from apps.analysis.causes.model import Explanation, Readings, Span
from apps.analysis.causes.pattern import Pattern
from apps.analysis.causes.registry import candidates_of
from apps.analysis.causes.repeats import MIN_REPEATS, SignCounts
from apps.analysis.causes.telemetry import RunTelemetry
from apps.analysis.causes.windows import CaseWindow, RunTimeline, are_separate
from apps.analysis.model import Finding, RunTrace

# Raise it with any change that alters a result, so that stored runs are explained again.
CAUSES_VERSION = 8
# What each kind that has causes is called.
EXPLAINED_KINDS = {"stall": "stall", "dip": "dip", "shift": "shift", "latency": "latency episode"}
NO_TELEMETRY = Explanation("No cause can be given: this run has no telemetry.", would_help=EVERYTHING)
NO_STEADY_TIME = Explanation(
    "No cause can be given: the rest of the run has no steady time to compare this with."
)
# If so many of a pattern have no cause, what moved in all of them is said for each.
NEARLY_ALL = 0.8


def explain(
    trace: RunTrace, findings: Sequence[Finding], readings: Sequence[Readings]
) -> list[Explanation | None]:
    """Returns an explanation for each finding, in their order. Warm-up and shutdown get None."""
    explanations = [NO_TELEMETRY if finding.kind in EXPLAINED_KINDS else None for finding in findings]
    if not readings or not any(explanations) or not len(intervals := Intervals.of(trace)):
        return explanations
    timeline = RunTimeline(intervals, findings)
    telemetry = RunTelemetry(readings, intervals, timeline, trace)
    for kind in EXPLAINED_KINDS if telemetry.sources or telemetry.events else ():
        if positions := [at for at, finding in enumerate(findings) if finding.kind == kind]:
            found = _explain_alike([findings[at] for at in positions], timeline, telemetry)
            for at, explanation in zip(positions, found, strict=True):
                explanations[at] = explanation
    return explanations


def explain_span(
    trace: RunTrace, findings: Sequence[Finding], readings: Sequence[Readings], span: Span
) -> Explanation:
    if not readings or not len(intervals := Intervals.of(trace)):
        return NO_TELEMETRY
    timeline = RunTimeline(intervals, findings, span)
    if timeline.is_stalled_outside(*span):
        return NO_STEADY_TIME
    telemetry = RunTelemetry(readings, intervals, timeline, trace)
    (case,), (candidates,), _ = _examine("span", [timeline.span(*span)], timeline, telemetry)
    return explanation_of(case, candidates)


def _explain_alike(
    findings: Sequence[Finding], timeline: RunTimeline, telemetry: RunTelemetry
) -> list[Explanation]:
    """Explains findings of one kind.

    All are overlaid at once, and those left unexplained rhythm by rhythm.
    """
    name = EXPLAINED_KINDS[findings[0].kind]
    cases, found, controls = _examine(name, list(map(timeline.window, findings)), timeline, telemetry)
    patterns: dict[int, Pattern] = {}
    explained: set[int] = set()

    def overlay(positions: Sequence[int]) -> None:
        if len(positions) < MIN_REPEATS or not telemetry.sources or cases[0].window.lasting:
            return
        recurs = are_separate([findings[at] for at in positions])
        pattern = Pattern(name, [cases[at] for at in positions], controls, recurs)
        for at in positions:
            if candidates := pattern.candidates_for(cases[at], found[at]):
                found[at], patterns[at] = [*candidates, *found[at]], pattern
                explained.add(at)
        unexplained = [at for at in positions if not found[at]]
        if len(unexplained) >= NEARLY_ALL * len(positions):
            patterns.update(dict.fromkeys(unexplained, pattern))

    overlay(range(len(findings)))
    rhythms = defaultdict(list)
    for at, finding in enumerate(findings):
        if finding.rhythm is not None and at not in explained:
            rhythms[finding.rhythm].append(at)
    for positions in rhythms.values():
        if len(positions) < len(findings):
            overlay(positions)
    return [
        explanation_of(cases[at], found[at], patterns.get(at), (one.level_after or 0) > one.level)
        for at, one in enumerate(findings)
    ]


def _examine(
    name: str, windows: Sequence[CaseWindow], timeline: RunTimeline, telemetry: RunTelemetry
) -> tuple[list[Case], list[list[Candidate]], list[Case]]:
    """Returns the windows' cases, their leads as weighed against steady periods, and those periods."""
    cases = [Case(window, telemetry) for window in windows]
    controls = (
        [] if windows[0].lasting else [Case(window, telemetry) for window in timeline.controls(windows)]
    )
    compute_stats(contrast for case in (*cases, *controls) for contrast in case.contrasts)
    found = list(map(candidates_of, cases))
    counts = SignCounts(name, found, list(map(candidates_of, controls)))
    return cases, [list(filter(None, map(counts.regraded, candidates))) for candidates in found], controls
