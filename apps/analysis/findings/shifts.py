"""Finds shifts: abrupt and lasting moves to another level."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from apps.analysis.arrays.intervals import Intervals
from apps.analysis.arrays.medians import FLANK, median_of, running_median, spread
from apps.analysis.arrays.stretches import Stretches, running_total
from apps.analysis.findings.chance import Chance
from apps.analysis.findings.ending import fallen_from
from apps.analysis.findings.level import Level
from apps.analysis.findings.outline import Outline
from apps.analysis.findings.thresholds import STALLED, Thresholds
from apps.formats.model import Column

# In points of the outline: a shift happens within NEAR of them and lasts for FAR, or until the run ends.
NEAR = 5
FAR = 20


@dataclass(frozen=True)
class LevelShift:
    # The first point of the outline, and the first interval, at the new level.
    point: int
    position: int
    before: float
    after: float


def find_shifts(outline: Outline, rate: Column, thresholds: Thresholds) -> list[LevelShift]:
    values = outline.values
    if len(values) < 3 * NEAR:
        return []
    near = np.median(sliding_window_view(values, NEAR), axis=1)
    before, after = near[:-NEAR], near[NEAR:]
    jumps = np.abs(after - before) / np.maximum(np.maximum(before, after), 1e-300)
    points: list[int] = []
    for at in np.argsort(-jumps, kind="stable"):
        if jumps[at] < thresholds.change:
            break
        point = int(at) + step_within(values[at : at + 2 * NEAR], before[at], after[at])
        if all(abs(point - other) >= 2 * NEAR for other in points) and _lasts(values, point, thresholds):
            points.append(point)
    return [_located(outline, rate, point) for point in sorted(points)]


def find_late_shift(
    intervals: Intervals, level: Level, outline: Outline, chance: Chance, shifts: list[LevelShift]
) -> LevelShift | None:
    """Finds a fall below half that lasts until the end, but comes too late to show in the outline."""
    position = fallen_from(intervals, level.capped, STALLED, chance)
    healthy = int(np.searchsorted(outline.positions, position))
    point, tail = healthy // outline.width, outline.positions[healthy:]
    if len(tail) < 2 or healthy < NEAR or any(shift.point > point - 2 * NEAR for shift in shifts):
        return None
    before = median_of(level.capped[outline.positions[:healthy][-FLANK:]])
    after = float(level.capped[tail].mean())
    if after >= STALLED * before:
        return None
    clear = chance.beyond_noise(np.array([after / before]), level.noise[[position]], np.array([len(tail)]))
    return LevelShift(point, int(tail[0]), before, after) if clear[0] else None


def with_slide(shifts: list[LevelShift], outline: Outline, rate: Column) -> list[LevelShift]:
    """Returns the shifts with a fall below half that is too gradual for a step, but joins two levels."""
    values = outline.values
    reach, smooth = max(len(values) // 12, NEAR), running_median(values, 2)
    point = 1 + int(np.flatnonzero(smooth >= (smooth.max() + median_of(values[-NEAR:])) / 2)[-1])
    if not 2 * NEAR <= point <= len(values) - 2 * NEAR:
        return shifts
    top, foot = max(point - reach, NEAR), min(point + reach, len(values) - NEAR)
    before, after = median_of(values[top - NEAR : top]), median_of(values[foot:])
    margin = (before - after) / 8
    is_flat = np.abs(smooth[foot:] - after).max() < 2 * margin and abs(smooth[foot] - after) < margin
    if after >= STALLED * before or not is_flat or median_of(values[:top]) > before + margin:
        return shifts
    near = [shift for shift in shifts if top <= shift.point <= foot]
    if any(shift.before - shift.after > before - after - margin for shift in near):
        return shifts
    slide = replace(_located(outline, rate, point), before=before, after=after)
    return sorted([slide, *(shift for shift in shifts if shift not in near)], key=lambda shift: shift.point)


def absorb_dips(
    shifts: list[LevelShift], dips: Stretches, rate: Column
) -> tuple[list[LevelShift], Stretches]:
    """Returns the shifts and the dips, with the dips at the foot of a fall made part of that fall.

    The level lags behind a fall, so its first intervals look like a dip, though they never come back.
    """
    placed = []
    for shift in shifts:
        floors = dips.reduce(np.add, rate) / dips.lengths
        at_foot = (dips.first <= shift.position + 2) & (dips.stop >= shift.position - 1)
        at_foot &= (shift.after < shift.before) & (
            np.abs(shift.after - floors) < (shift.before - shift.after) / 2
        )
        placed.append(replace(shift, position=int(dips.first[at_foot].min(initial=shift.position))))
        dips = dips[~at_foot]
    return placed, dips


def step_within(values: Column, before: float, after: float) -> int:
    """Returns the position that best divides the values into the two levels."""
    score = running_total((values - (before + after) / 2) * np.sign(before - after))
    return 1 + int(np.argmax(score[1:-1]))


def _lasts(values: Column, point: int, thresholds: Thresholds) -> bool:
    """Returns whether the change at `point` is a lasting step, and not a slope or noise."""
    left, right = values[max(point - FAR, 0) : point], values[point : point + FAR]
    before, after = median_of(left), median_of(right)
    high, low = max(before, after), min(before, after)
    if low >= (1 - thresholds.change) * high:
        return False
    # Near an end of the run, only a drastic move can be told from a passing one.
    if min(len(left), len(right)) < (NEAR if low < STALLED * high else 2 * NEAR):
        return False
    upper, lower = (left, right) if before > after else (right, left)
    if np.quantile(upper, 0.1) <= np.quantile(lower, 0.9) and not is_cliff(values, point):
        return False
    # A steady slope covers a quarter of the distance between the near sides; a step covers all of it.
    jump = float(median_of(right[:NEAR]) - median_of(left[-NEAR:]))
    if jump / (after - before) < 2 / 3:
        return False
    scatter = max(spread(side) / max(median_of(side), 1e-300) for side in (left, right))
    return is_cliff(values, point) or bool(low <= high * np.exp(-thresholds.level_sigmas * scatter))


def is_cliff(values: Column, point: int) -> bool:
    """Returns whether the rate halves or doubles at once, which stands out however noisy the run is."""
    left, right = values[point - NEAR : point - 1], values[point + 1 : point + NEAR]
    return bool(right.max() < STALLED * left.min() or left.max() < STALLED * right.min())


def _located(outline: Outline, rate: Column, point: int) -> LevelShift:
    reach = 2 * NEAR if outline.width == 1 else NEAR
    before = median_of(outline.values[max(point - reach, 0) : point])
    after = median_of(outline.values[point : point + reach])
    around = outline.around(point)
    return LevelShift(point, int(around[step_within(rate[around], before, after)]), before, after)
