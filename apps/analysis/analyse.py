"""From a run's intervals and the user's adjustments to everything that is said about it."""

from dataclasses import replace

import numpy as np

from apps.analysis.arrays.intervals import Intervals
from apps.analysis.findings import sentence
from apps.analysis.findings.detection import Detection, cut, detect
from apps.analysis.findings.reviews import reviewed
from apps.analysis.findings.rhythm import find_rhythms
from apps.analysis.findings.settling import find_head_start, find_unrest
from apps.analysis.findings.stability import measure_stability
from apps.analysis.findings.thresholds import MIN_INTERVALS, STOPPED, THRESHOLDS
from apps.analysis.findings.unjudged import NO_WORK, too_few_intervals
from apps.analysis.model import Adjustments, Analysis, Finding, Steady, Trace
from apps.formats.tables.units import period_s

# Raise it with any change that alters a result, so that stored runs are analysed again.
ANALYSIS_VERSION = 5

UNADJUSTED = Adjustments()
EMPTY_CUT = "The chosen cut leaves no intervals, so it is ignored."


def analyse(trace: Trace, adjustments: Adjustments = UNADJUSTED) -> Analysis:
    intervals = Intervals.of(trace)
    is_short = len(intervals) < MIN_INTERVALS
    if len(intervals) < 2 or (is_short and not intervals.rate.any()):
        return Analysis(ANALYSIS_VERSION, False, too_few_intervals(trace, intervals))
    if not intervals.rate.any():
        return Analysis(ANALYSIS_VERSION, False, NO_WORK)

    detection = detect(trace, intervals, THRESHOLDS[adjustments.sensitivity])
    # A stop needs no level to be seen.
    if is_short and not any(f.kind == "stall" and f.depth > 1 - STOPPED for f in detection.findings):
        return Analysis(ANALYSIS_VERSION, False, too_few_intervals(trace, intervals))
    detected = reviewed(detection.findings, adjustments.reviews, intervals.interval_s)
    findings, start_s, end_s = _with_cuts(detected, intervals, detection, adjustments)
    moved = adjustments.steady_start_s is not None or adjustments.steady_end_s is not None
    notes = []
    if intervals.mean(start_s, end_s) is None:
        findings, start_s, end_s = _with_cuts(detected, intervals, detection, UNADJUSTED)
        moved, notes = False, [EMPTY_CUT]

    first, stop = np.searchsorted(intervals.starts_s, [start_s, end_s]).tolist()
    unrest = find_unrest(detection.outline, detection.shifts, first, stop)
    settled_s = float(intervals.starts_s[find_head_start(detection.outline)])
    if settled_s > start_s and not unrest and not detection.shifts:
        notes.append(sentence.head_start(settled_s))
    left_out = _left_out(detected, intervals, start_s, end_s)
    counted = intervals.without(left_out)
    throughput = counted.mean(start_s, end_s) or 0.0
    steady = Steady(start_s, end_s, throughput, start_s - intervals.start_s, unrest is None, moved, left_out)

    if (per_s := period_s(trace.unit)) != 1:
        findings = [replace(finding, lost_work=finding.lost_work / per_s) for finding in findings]
    findings.sort(key=lambda finding: (finding.start_s, -finding.end_s))
    findings, rhythms = find_rhythms(findings, trace, intervals.interval_s)
    standing = [finding for finding in findings if not finding.dismissed]
    stability = measure_stability(counted, steady, standing, trace.target_rate, detection.chance)
    return Analysis(
        version=ANALYSIS_VERSION,
        judged=True,
        sentence=sentence.describe(trace, intervals, findings, rhythms, steady, stability, unrest),
        findings=tuple(findings),
        rhythms=tuple(rhythms),
        steady=steady,
        stability=stability,
        notes=(*notes, *sentence.caveats(trace, intervals.end_s, steady, stability)),
    )


def _left_out(
    findings: list[Finding], intervals: Intervals, start_s: float, end_s: float
) -> tuple[tuple[float, float], ...]:
    """Returns the dismissed stalls and dips within the window, unless nothing else is in it."""
    dismissed = (f for f in findings if f.dismissed and f.kind in ("stall", "dip"))
    spans_s = sorted((f.start_s, f.end_s) for f in dismissed if f.start_s < end_s and f.end_s > start_s)
    rest = intervals.without(spans_s)
    return tuple(spans_s) if len(rest) and rest.mean(start_s, end_s) is not None else ()


def _with_cuts(
    detected: list[Finding], intervals: Intervals, detection: Detection, adjustments: Adjustments
) -> tuple[list[Finding], float, float]:
    """The findings with the user's cuts in place of the detected ones, and the window between them."""
    findings = list(detected)
    begin_s, finish_s = intervals.start_s, intervals.end_s
    start_s = next((f.end_s for f in findings if f.kind == "warmup" and not f.dismissed), begin_s)
    end_s = next((f.start_s for f in findings if f.kind == "shutdown" and not f.dismissed), finish_s)
    cuts = []
    if adjustments.steady_start_s is not None:
        start_s = min(max(float(adjustments.steady_start_s), begin_s), finish_s)
        findings = [finding for finding in findings if finding.kind != "warmup"]
        if start_s > begin_s:
            cuts.append(cut("warmup", intervals, detection.level, begin_s, start_s))
    if adjustments.steady_end_s is not None:
        end_s = min(max(float(adjustments.steady_end_s), begin_s), finish_s)
        findings = [finding for finding in findings if finding.kind != "shutdown"]
        if end_s < finish_s:
            cuts.append(cut("shutdown", intervals, detection.level, end_s, finish_s))
    # A dismissal of some other cut must not undo the one that the user has chosen since.
    chosen = [(own.kind, own.start_s, own.end_s) for own in cuts]
    reviews = [
        review if (review.kind, review.start_s, review.end_s) in chosen else replace(review, dismissed=False)
        for review in adjustments.reviews
    ]
    for own in reviewed(cuts, reviews, intervals.interval_s):
        findings.append(own)
        if own.dismissed:
            start_s, end_s = (begin_s, end_s) if own.kind == "warmup" else (start_s, finish_s)
    return findings, start_s, end_s
