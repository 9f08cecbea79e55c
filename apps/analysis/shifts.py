"""Shifts: abrupt and lasting moves to another level."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from apps.analysis.chance import Chance
from apps.analysis.ending import fallen_from
from apps.analysis.intervals import Intervals
from apps.analysis.level import Level
from apps.analysis.medians import FLANK, spread
from apps.analysis.outline import Outline
from apps.analysis.stretches import running_total
from apps.analysis.thresholds import STALLED, Thresholds
from apps.formats.model import Column

# In points of the outline: a shift happens within NEAR of them and lasts for FAR, or until the run ends.
NEAR = 5
FAR = 20


@dataclass(frozen=True)
class Shift:
    # The first point of the outline, and the first interval, at the new level.
    point: int
    position: int
    before: float
    after: float


def find_shifts(outline: Outline, rate: Column, thresholds: Thresholds) -> list[Shift]:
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
    intervals: Intervals, level: Level, outline: Outline, chance: Chance, shifts: list[Shift]
) -> Shift | None:
    """A fall below half that comes too near the end for the outline, and lasts until then."""
    position = fallen_from(intervals, level.capped, STALLED, chance)
    healthy = int(np.searchsorted(outline.places, position))
    point, tail = healthy // outline.width, outline.places[healthy:]
    if len(tail) < 2 or healthy < NEAR or any(shift.point > point - 2 * NEAR for shift in shifts):
        return None
    before = float(np.median(level.capped[outline.places[:healthy][-FLANK:]]))
    after = float(level.capped[tail].mean())
    if after >= STALLED * before:
        return None
    clear = chance.beyond_noise(np.array([after / before]), level.noise[[position]], np.array([len(tail)]))
    return Shift(point, int(tail[0]), before, after) if clear[0] else None


def step_within(values: Column, before: float, after: float) -> int:
    """The position that best divides the values into the two levels."""
    score = running_total((values - (before + after) / 2) * np.sign(before - after))
    return 1 + int(np.argmax(score[1:-1]))


def _lasts(values: Column, point: int, thresholds: Thresholds) -> bool:
    left, right = values[max(point - FAR, 0) : point], values[point : point + FAR]
    before, after = float(np.median(left)), float(np.median(right))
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
    jump = float(np.median(right[:NEAR]) - np.median(left[-NEAR:]))
    if jump / (after - before) < 2 / 3:
        return False
    scatter = max(spread(side) / max(float(np.median(side)), 1e-300) for side in (left, right))
    return is_cliff(values, point) or bool(low <= high * np.exp(-thresholds.level_sigmas * scatter))


def is_cliff(values: Column, point: int) -> bool:
    """A halving or doubling at once stands out however restless the run is on either side."""
    left, right = values[point - NEAR : point - 1], values[point + 1 : point + NEAR]
    return bool(right.max() < STALLED * left.min() or left.max() < STALLED * right.min())


def _located(outline: Outline, rate: Column, point: int) -> Shift:
    reach = 2 * NEAR if outline.width == 1 else NEAR
    before = float(np.median(outline.values[max(point - reach, 0) : point]))
    after = float(np.median(outline.values[point : point + reach]))
    around = outline.around(point)
    return Shift(point, int(around[step_within(rate[around], before, after)]), before, after)
