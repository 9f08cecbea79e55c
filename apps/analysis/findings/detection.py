"""Runs the detectors in order and measures what they find."""

from dataclasses import dataclass, replace

import numpy as np

from apps.analysis.arrays.intervals import Intervals
from apps.analysis.arrays.medians import FLANK, median_of
from apps.analysis.arrays.stretches import Stretches
from apps.analysis.findings.chance import Chance
from apps.analysis.findings.dips import find_dips
from apps.analysis.findings.ending import fallen_from, find_ending
from apps.analysis.findings.latency import find_latency_episodes
from apps.analysis.findings.level import Level
from apps.analysis.findings.outline import Outline
from apps.analysis.findings.settling import ends_cold_start, find_warmup, swings
from apps.analysis.findings.shifts import (
    LevelShift,
    absorb_dips,
    find_late_shift,
    find_shifts,
    is_cliff,
    with_slide,
)
from apps.analysis.findings.stalls import find_stalls
from apps.analysis.findings.thresholds import STALLED, STOPPED, Thresholds
from apps.analysis.findings.troughs import find_trough, warmup_before_collapse
from apps.analysis.model import Finding, Kind, RunTrace
from apps.formats.model import Column


@dataclass(frozen=True, eq=False)
class Detection:
    findings: list[Finding]
    outline: Outline
    shifts: list[LevelShift]
    # The level of every interval.
    level: Column
    chance: Chance


def detect(trace: RunTrace, intervals: Intervals, thresholds: Thresholds) -> Detection:
    chance = Chance.of(intervals, trace.unit, thresholds.false_alarm)
    ending = find_ending(trace, intervals, chance)
    body = intervals.before(ending.stall)
    opening = _opening_stall(body, chance) if trace.is_excerpt else 0
    level = Level.of(body, chance, _rate_limit(trace, body), opening)
    stalled = find_stalls(body, level, chance).mask(len(body))
    stalled[:opening] = True
    dips, dip_level = find_dips(body, level, stalled, chance, thresholds)
    # A long dip may have slopes too gentle for a stall's walls, and yet lie below half of the level.
    sunk = dips[
        (dips.lengths > 2 * FLANK) & (dips.reduce(np.add, level.capped / dip_level) < STALLED * dips.lengths)
    ]
    stalled |= (is_sunk := sunk.mask(len(body)))
    dipped, stall_level = dips.mask(len(body)) & ~is_sunk, np.where(is_sunk, dip_level, level.rate)
    outline = Outline.of(level.capped, np.flatnonzero(~(stalled | dipped)))
    shifts = find_shifts(outline, level.capped, thresholds)
    warm = 0 if trace.is_excerpt else find_warmup(outline, level.capped, shifts)

    if trough := find_trough(outline, warm, thresholds):
        low = slice(trough.first, trough.stop)
        dip_level[low] = trough.level
        if trough.is_stall:
            stalled[low], stall_level[low] = True, trough.level
            dipped[trough.top_first : trough.top_stop] = False
        dipped[low] = ~stalled[low]
        positions = outline.positions
        outline = Outline.of(
            level.capped, positions[(positions < trough.top_first) | (positions >= trough.top_stop)]
        )
        shifts = find_shifts(outline, level.capped, thresholds)
    warm = warmup_before_collapse(Stretches.where(stalled | dipped), level.capped, outline, warm)

    if len(shifts) and swings(outline, shifts, warm):
        # The steeper slopes of a swing are not moves to another level.
        shifts = [shift for shift in shifts if is_cliff(outline.values, shift.point)]
    shifts = with_slide(shifts, outline, level.capped)
    if late := find_late_shift(body, level, outline, chance, shifts):
        shifts.append(late)
    shifts, dips = absorb_dips(shifts, Stretches.where(dipped), level.capped)

    last_level = median_of(level.rate[-FLANK:])
    whole_level = np.concatenate((level.rate, np.full(len(intervals) - len(body), last_level)))
    findings = _measured("stall", Stretches.where(stalled), body, stall_level)
    findings += _measured("dip", dips[dips.first >= warm], body, dip_level)
    findings += [
        _shift(shift, body)
        for shift in shifts
        if shift.position > warm or (shift.position == warm and ends_cold_start(outline, shift))
    ]
    healthy = ~(stalled | dips.mask(len(body)))
    healthy[:warm] = False
    findings += find_latency_episodes(trace, body, healthy, chance, thresholds)
    if ending.stall < ending.shutdown:
        final = _measured("stall", Stretches.single(ending.stall, ending.shutdown), intervals, whole_level)
        findings.append(replace(final[0], recovered=False))
    if warm:
        findings.append(
            cut_finding("warmup", intervals, whole_level, body.start_s, float(body.ends_s[warm - 1]))
        )
    if ending.shutdown < len(intervals):
        start_s = float(intervals.starts_s[ending.shutdown])
        findings.append(cut_finding("shutdown", intervals, whole_level, start_s, intervals.end_s))
    return Detection(findings, outline, shifts, whole_level, chance)


def _opening_stall(intervals: Intervals, chance: Chance) -> int:
    """Returns the length of the stall in which an excerpt begins, found as a final stall in reverse."""
    backwards = intervals.backwards()
    low, stopped = (
        len(intervals) - fallen_from(backwards, backwards.rate, share, chance) for share in (STALLED, STOPPED)
    )
    # A low level that takes up much of the excerpt is a level of its own.
    return low if low < len(intervals) / 3 else stopped


def cut_finding(kind: Kind, intervals: Intervals, level: Column, start_s: float, end_s: float) -> Finding:
    """Returns a warm-up or shutdown finding, measured against the level on its steady side."""
    first = int(np.searchsorted(intervals.ends_s, start_s, side="right"))
    stop = max(int(np.searchsorted(intervals.starts_s, end_s)), first + 1)
    adjacent = level[stop : stop + FLANK] if kind == "warmup" else level[max(first - FLANK, 0) : first]
    height = median_of(adjacent if len(adjacent) else level)
    depth = max(1 - float(intervals.rate[first:stop].min()) / height, 0.0)
    work, observed_s = (float(np.diff(total)[0]) for total in intervals.until(np.array([start_s, end_s])))
    return Finding(kind, start_s, end_s, depth, max(height * observed_s - work, 0.0), height)


def _rate_limit(trace: RunTrace, intervals: Intervals) -> float | None:
    """Returns the stated rate limit, or else the rate of the intervals without schedule lag."""
    if trace.target_rate or trace.lag_ms is None:
        return trace.target_rate
    lag_s = trace.lag_ms[intervals.source] / 1000
    on_schedule = (lag_s < intervals.lengths_s / 20) & (intervals.rate > 0)
    if on_schedule.sum() < 5:
        return None
    rates = intervals.rate[on_schedule]
    # Few events an interval make the median coarse; the edges of stalls drag the mean down.
    return max(median_of(rates), float(rates.mean()))


def _measured(kind: Kind, stretches: Stretches, intervals: Intervals, level: Column) -> list[Finding]:
    """Returns a finding for each stretch, with its depth and lost work."""
    if not len(stretches):
        return []
    expected = stretches.reduce(np.add, level * intervals.lengths_s)
    columns = (
        intervals.starts_s[stretches.first],
        intervals.ends_s[stretches.stop - 1],
        np.maximum(1 - stretches.reduce(np.minimum, intervals.rate / level), 0),
        np.maximum(expected - stretches.across(intervals.work_before), 0),
        expected / stretches.across(intervals.time_before_s),
    )
    return [Finding(kind, *row) for row in np.column_stack(columns).tolist()]


def _shift(shift: LevelShift, intervals: Intervals) -> Finding:
    """Returns the finding for a shift, marked at the first interval of the new level."""
    depth = 1 - shift.after / shift.before if shift.after < shift.before else 0.0
    start_s, end_s = float(intervals.starts_s[shift.position]), float(intervals.ends_s[shift.position])
    return Finding("shift", start_s, end_s, depth, 0.0, shift.before, level_after=shift.after)
