"""Analyses one run: its findings, steady window, stability and summary sentence."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from apps.analysis.arrays.intervals import Intervals
from apps.analysis.findings import sentence
from apps.analysis.findings.detection import Detection, cut_finding, detect
from apps.analysis.findings.rhythm import find_rhythms
from apps.analysis.findings.settling import find_high_start, find_instability
from apps.analysis.findings.stability import measure_stability
from apps.analysis.findings.thresholds import MIN_INTERVALS, STOPPED, THRESHOLDS
from apps.analysis.model import Adjustments, Analysis, Finding, Review, RunTrace, Steady
from apps.formats.tables.units import period_s

# Raise it with any change that alters a result, so that stored runs are analysed again.
ANALYSIS_VERSION = 5

UNADJUSTED = Adjustments()
EMPTY_CUT = "The chosen cut leaves no intervals, so it is ignored."


def analyse(trace: RunTrace, adjustments: Adjustments = UNADJUSTED) -> Analysis:
    intervals = Intervals.of(trace)
    is_short = len(intervals) < MIN_INTERVALS
    if len(intervals) < 2 or (is_short and not intervals.rate.any()):
        return Analysis(ANALYSIS_VERSION, False, sentence.too_few_intervals(trace, intervals))
    if not intervals.rate.any():
        return Analysis(ANALYSIS_VERSION, False, sentence.NO_WORK)

    detection = detect(trace, intervals, THRESHOLDS[adjustments.sensitivity])
    # A stop needs no level to be seen.
    if is_short and not any(f.kind == "stall" and f.depth > 1 - STOPPED for f in detection.findings):
        return Analysis(ANALYSIS_VERSION, False, sentence.too_few_intervals(trace, intervals))
    detected = apply_reviews(detection.findings, adjustments.reviews, intervals.interval_s)
    findings, start_s, end_s = _with_cuts(detected, intervals, detection, adjustments)
    moved = adjustments.steady_start_s is not None or adjustments.steady_end_s is not None
    notes = []
    if intervals.mean(start_s, end_s) is None:
        findings, start_s, end_s = _with_cuts(detected, intervals, detection, UNADJUSTED)
        moved, notes = False, [EMPTY_CUT]

    first, stop = np.searchsorted(intervals.starts_s, [start_s, end_s]).tolist()
    instability = find_instability(detection.outline, detection.shifts, first, stop)
    settled_s = float(intervals.starts_s[find_high_start(detection.outline)])
    if settled_s > start_s and not instability and not detection.shifts:
        notes.append(sentence.high_start_note(settled_s))
    left_out = _left_out(detected, intervals, start_s, end_s)
    counted = intervals.without(left_out)
    throughput = counted.mean(start_s, end_s) or 0.0
    steady = Steady(
        start_s, end_s, throughput, start_s - intervals.start_s, instability is None, moved, left_out
    )

    if (per_s := period_s(trace.unit)) != 1:
        findings = [replace(finding, lost_work=finding.lost_work / per_s) for finding in findings]
    findings.sort(key=lambda finding: (finding.start_s, -finding.end_s))
    findings, rhythms = find_rhythms(findings, trace, intervals.interval_s)
    undismissed = [finding for finding in findings if not finding.dismissed]
    stability = measure_stability(counted, steady, undismissed, trace.target_rate, detection.chance)
    return Analysis(
        version=ANALYSIS_VERSION,
        judged=True,
        sentence=sentence.describe(trace, intervals, findings, rhythms, steady, stability, instability),
        findings=tuple(findings),
        rhythms=tuple(rhythms),
        steady=steady,
        stability=stability,
        notes=(*notes, *sentence.caveats(trace, intervals.end_s, steady, stability)),
    )


def _left_out(
    findings: list[Finding], intervals: Intervals, start_s: float, end_s: float
) -> tuple[tuple[float, float], ...]:
    """Returns the spans of the dismissed stalls and dips in the window, unless they fill all of it."""
    dismissed = (f for f in findings if f.dismissed and f.kind in ("stall", "dip"))
    spans_s = sorted((f.start_s, f.end_s) for f in dismissed if f.start_s < end_s and f.end_s > start_s)
    rest = intervals.without(spans_s)
    return tuple(spans_s) if len(rest) and rest.mean(start_s, end_s) is not None else ()


def _with_cuts(
    detected: list[Finding], intervals: Intervals, detection: Detection, adjustments: Adjustments
) -> tuple[list[Finding], float, float]:
    """Returns the findings with the user's cuts in place of the detected ones, and the steady window."""
    findings = list(detected)
    begin_s, finish_s = intervals.start_s, intervals.end_s
    start_s = next((f.end_s for f in findings if f.kind == "warmup" and not f.dismissed), begin_s)
    end_s = next((f.start_s for f in findings if f.kind == "shutdown" and not f.dismissed), finish_s)
    cuts = []
    if adjustments.steady_start_s is not None:
        start_s = min(max(float(adjustments.steady_start_s), begin_s), finish_s)
        findings = [finding for finding in findings if finding.kind != "warmup"]
        if start_s > begin_s:
            cuts.append(cut_finding("warmup", intervals, detection.level, begin_s, start_s))
    if adjustments.steady_end_s is not None:
        end_s = min(max(float(adjustments.steady_end_s), begin_s), finish_s)
        findings = [finding for finding in findings if finding.kind != "shutdown"]
        if end_s < finish_s:
            cuts.append(cut_finding("shutdown", intervals, detection.level, end_s, finish_s))
    # A dismissal of some other cut must not undo the one that the user has chosen since.
    chosen = [(own.kind, own.start_s, own.end_s) for own in cuts]
    reviews = [
        review if (review.kind, review.start_s, review.end_s) in chosen else replace(review, dismissed=False)
        for review in adjustments.reviews
    ]
    for own in apply_reviews(cuts, reviews, intervals.interval_s):
        findings.append(own)
        if own.dismissed:
            start_s, end_s = (begin_s, end_s) if own.kind == "warmup" else (start_s, finish_s)
    return findings, start_s, end_s


def apply_reviews(findings: list[Finding], reviews: Sequence[Review], interval_s: float) -> list[Finding]:
    """Copies each note and dismissal to the findings of its kind that mostly overlap it; the last wins."""
    if not reviews:
        return findings
    result = list(findings)
    kinds = np.array([finding.kind for finding in findings], dtype=str)
    starts_s = np.array([finding.start_s for finding in findings])
    ends_s = np.array([finding.end_s for finding in findings])
    for review in reviews:
        # A shift is one interval wide, and another analysis may place it a little differently.
        slack_s = 3 * interval_s if review.kind == "shift" else 0.0
        overlap_s = np.minimum(ends_s, review.end_s + slack_s) - np.maximum(
            starts_s, review.start_s - slack_s
        )
        shorter_s = np.minimum(ends_s - starts_s, review.end_s - review.start_s)
        for at in np.flatnonzero((kinds == review.kind) & (overlap_s > 0) & (overlap_s >= shorter_s / 2)):
            result[at] = replace(result[at], dismissed=review.dismissed, note=review.note)
    return result
