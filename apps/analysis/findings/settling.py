"""Finds whether and when a run settles: its warm-up, and any drift or swing that remains."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

import numpy as np

from apps.analysis.arrays.medians import median_of, running_median, spread
from apps.analysis.findings.outline import Outline
from apps.analysis.findings.shifts import NEAR, LevelShift
from apps.analysis.findings.thresholds import STALLED, STOPPED
from apps.formats.model import Column

# Shares of the settled level: a warm-up starts at least CLIMB below it and ends within SETTLED of it.
CLIMB = 0.1
SETTLED = 0.02
# The least change over the run that is a drift, and the least range that is a swing.
DRIFT = 0.1
SWING = 0.3
PARTS = 8
# A warm-up starts lower than all but this share of what follows.
RARE = 0.002
# The points of the outline that are searched again for a brief warm-up.
OPENING = 12
# In a run of this many intervals, cutting a share of it needs a climb of that share.
SHORT_RUN = 60


@dataclass(frozen=True)
class Instability:
    """Why a run has no steady state, with the levels that it moves between."""

    kind: Literal["rises", "falls", "swings"]
    first: float
    second: float
    # The positions of its first and last interval, where shifts bound it.
    between: tuple[int, int] | None = None


def find_warmup(outline: Outline, rate: Column, shifts: list[LevelShift]) -> int:
    """Returns the position of the first interval after the warm-up; 0 without a warm-up."""
    values = outline.values
    points = _climb(values)
    peak = int(running_median(values, 2).argmax())
    if peak < len(values) / 4 and median_of(values[len(values) // 2 :]) < STALLED * values[peak]:
        # A run that goes on to decay climbs to its peak, not to where it ends up.
        points = max(points, _climb(values[: 2 * peak + NEAR]))
    if shifts:
        shift = shifts[0]
        if values[: shift.point].max() < STOPPED * shift.after or ends_cold_start(outline, shift):
            return shift.position
        # Any other plateau that ends in a step is a level of its own, not a warm-up.
        early = _climb(values[: shift.point])
        stepped = shift.after > shift.before and points >= shift.point - NEAR
        points = early if stepped else max(points, early)
    position = int(outline.positions[points * outline.width]) if points else 0
    if outline.width == 1 or points > 2:
        return position
    # The outline blurs a warm-up that is brief against the run, so look closer at its first points.
    opening = Outline.of(rate, outline.positions[: OPENING * outline.width])
    closer = find_warmup(opening, rate, [])
    later = outline.positions[
        3 * outline.width : (shifts[0].point if shifts else len(values)) * outline.width
    ]
    if closer and rate[: max(closer // 4, 1)].mean() < np.quantile(rate[later], RARE):
        return closer
    return position


def ends_cold_start(outline: Outline, shift: LevelShift) -> bool:
    """Returns whether the run works at under half speed until the shift, and at full speed from then on.

    A cache that fills or a backlog that clears looks like this, and a mean of both levels describes neither.
    """
    cold, warm = outline.values[: shift.point], outline.values[shift.point :]
    if len(warm) < max(len(outline.values) / 4, PARTS) or cold.max() < STOPPED * shift.after:
        return False
    level = median_of(warm)
    holds = min(median_of(part) for part in np.array_split(warm, PARTS)) > (1 - SWING) * level
    return bool(holds and median_of(cold) < STALLED * level and np.quantile(cold, 0.9) < (1 - SWING) * level)


def find_high_start(outline: Outline) -> int:
    """Returns the position at which a run that starts above its level has come down to it; else 0."""
    values = outline.values
    points = _climb(1 / values) if values.all() else 0
    return int(outline.positions[points * outline.width]) if 0 < points < len(values) / 4 else 0


def _climb(values: Column) -> int:
    """Returns how many of the first points lie below the level at which the run settles.

    Where the whole climb is not clear of the noise, its steep beginning may be.
    """
    return _climb_to(values, SETTLED) or _climb_to(values, 2 * CLIMB)


def _climb_to(values: Column, within: float) -> int:
    late = values[-max(len(values) // 2, 1) :]
    for _ in range(2):
        settled, noise = median_of(late), spread(late)
        arrived = running_median(values, 2) >= settled - max(within * settled, noise)
        arrived &= values >= settled - max(within * settled, 2 * noise)
        points = int(np.argmax(arrived))
        late = values[max(points, len(values) // 2) :]
    if not points:
        return 0
    rest = values[points:]
    start = float(values[: max(points // 4, 1)].mean())
    # Few intervals say little about the noise: the more of a short run is cut, the steeper the climb must be.
    climb = min(max(CLIMB, SHORT_RUN * points / len(values) ** 2), STALLED)
    # A start no lower than the run goes later on is only more of its noise.
    floor = min(settled - max(climb * settled, 3 * _scatter(rest)), float(np.quantile(rest, RARE)))
    if start >= floor:
        return 0
    return points if len(rest) >= len(values) / 4 else len(values) // 2


def _scatter(values: Column) -> float:
    """Returns the noise about the local level, which a slope does not inflate."""
    if len(values) < 3:
        return 0.0
    return max(spread(values - running_median(values)), spread(np.diff(values)) / 2**0.5)


def find_instability(outline: Outline, shifts: list[LevelShift], first: int, stop: int) -> Instability | None:
    """Returns the drift or swing in the intervals from `first` to `stop`; None if they are steady.

    Shifts are findings of their own, so only the longest stretch between them is judged.
    """
    low, high = (int(at) // outline.width for at in np.searchsorted(outline.positions, [first, stop]))
    values = outline.values[low:high]
    edges = [0, *(shift.point - low for shift in shifts if low < shift.point < high), len(values)]
    begin, end = max(pairwise(edges), key=lambda pair: pair[1] - pair[0])
    longest = values[begin:end]
    if len(longest) < PARTS or not longest.all():
        return None
    instability = _drift(longest) or ((_decline(longest) or _swing(longest)) if outline.width > 1 else None)
    if instability and len(edges) > 2:
        positions = outline.positions[(low + begin) * outline.width : (low + end) * outline.width]
        return replace(instability, between=(int(positions[0]), int(positions[-1])))
    return instability


def _drift(values: Column) -> Instability | None:
    parts = np.array([median_of(part) for part in np.array_split(values, PARTS)])
    order = np.sign(parts[None, :] - parts[:, None])[np.triu_indices(PARTS, 1)].mean()
    change = float(np.log(parts[-1] / parts[0]))
    # Kendall's tau of 0.75 lets three of the 28 pairs be out of order. A slide between two flat levels has
    # more of them, but travels little further than it gets.
    slides = abs(change) > max(-np.log(1 - SWING), 0.75 * np.abs(np.diff(np.log(parts))).sum())
    if (abs(order) < 0.75 and not slides) or abs(change) < max(DRIFT, 5 * _scatter(np.log(values))):
        return None
    ends = max(len(values) // 20, 3)
    first, last = median_of(values[:ends]), median_of(values[-ends:])
    if np.log(last / first) / change < 0.5:  # the very ends go against the trend
        first, last = float(parts[0]), float(parts[-1])
    return Instability("rises" if change > 0 else "falls", first, last)


def _decline(values: Column) -> Instability | None:
    """Returns the fall of a run that climbs to one peak, and then loses half of it."""
    parts = np.array([median_of(part) for part in np.array_split(values, PARTS)])
    # The second highest, since a burst is no level to fall from.
    peak, last = float(np.sort(parts)[-2]), float(parts[-1])
    one_peak = np.abs(np.diff(parts)).sum() < 4 / 3 * (2 * parts.max() - parts[0] - last)
    return Instability("falls", peak, last) if one_peak and last < STALLED * peak else None


def swings(outline: Outline, shifts: list[LevelShift], first: int) -> bool:
    instability = find_instability(outline, shifts, first, int(outline.positions[-1]) + 1)
    return instability is not None and instability.kind == "swings"


def _swing(values: Column) -> Instability | None:
    low, high = (float(value) for value in np.quantile(values, [0.05, 0.95]))
    slow = high - low > 8 * spread(np.diff(values))
    crossings = np.count_nonzero(np.diff(running_median(values, 2) > (low + high) / 2))
    return Instability("swings", low, high) if slow and crossings >= 3 and low < (1 - SWING) * high else None
