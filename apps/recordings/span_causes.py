"""Explains any span of a run that a user asks about."""

from collections.abc import Sequence
from dataclasses import replace

from apps.analysis.arrays.intervals import Intervals
from apps.analysis.causes.explain import EXPLAINED_KINDS, explain, explain_span
from apps.analysis.causes.model import Explanation, Span
from apps.analysis.causes.windows import RunTimeline
from apps.analysis.model import Finding, RunTrace
from apps.analysis.quantities import moment
from apps.recordings.causes import explanations_from
from apps.recordings.placing import PlacedRecording

SAME_THROUGHPUT = 0.03


def span_explanation(
    trace: RunTrace, findings: Sequence[Finding], placed: Sequence[PlacedRecording], span: Span
) -> Explanation:
    """Returns the explanation of a span.

    A span drawn loosely around a finding blurs it, so the worst finding's own explanation is used where that
    is clearer.
    """
    (whole,) = explanations_from(placed, lambda readings: [explain_span(trace, findings, readings, span)])
    assert whole
    within = [
        index
        for index, one in enumerate(findings)
        if one.kind in EXPLAINED_KINDS
        and not one.dismissed
        and span[0] <= (one.start_s + one.end_s) / 2 <= span[1]
    ]
    if not within or _is_clear(whole):
        return whole
    worst = max(within, key=lambda index: findings[index].lost_work)
    own = explanations_from(placed, lambda readings: explain(trace, findings, readings))[worst]
    if not own or not own.causes or (whole.causes and not _is_clear(own)):
        return whole
    subject = f"{EXPLAINED_KINDS[findings[worst].kind].capitalize()} at {moment(findings[worst].start_s)}"
    return replace(own, sentence=f"{subject}: {own.sentence}")


def throughput_sentence(trace: RunTrace, findings: Sequence[Finding], span: Span) -> str:
    intervals = Intervals.of(trace)
    if not ((intervals.ends_s <= span[0]) | (intervals.starts_s >= span[1])).any():
        return "The span is the whole run, so there is nothing to compare it with."
    timeline = RunTimeline(intervals, findings, span)
    if timeline.is_stalled_outside(*span):
        return "Throughput was over twice that of the rest of the run."
    kept = timeline.span(*span).kept
    if abs(kept - 1) < SAME_THROUGHPUT:
        return "Throughput was as in the steady time around it."
    return f"Throughput was {abs(kept - 1):.0%} {'below' if kept < 1 else 'above'} the steady time around it."


def _is_clear(explanation: Explanation) -> bool:
    return bool(explanation.causes) and explanation.causes[0].confidence != "low"
