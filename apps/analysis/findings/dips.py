"""Finds dips: falls that are milder than a stall, but stand clearly out of the run's own noise."""

import numpy as np

from apps.analysis.arrays.intervals import Intervals
from apps.analysis.arrays.medians import (
    FLANK,
    MAD_TO_SIGMA,
    block_medians,
    lower_flank,
    median_of,
    running_median,
    spread,
)
from apps.analysis.arrays.stretches import Mask, Stretches, running_total
from apps.analysis.findings.chance import Chance
from apps.analysis.findings.level import Level
from apps.analysis.findings.outline import Outline
from apps.analysis.findings.shifts import step_within
from apps.analysis.findings.thresholds import Thresholds
from apps.formats.model import Column

# Each coarser scale joins this many times more intervals, and needs this many blocks to know its noise.
ZOOM = 4
MIN_BLOCKS = 24
# A dip that touches a stall must be longer than this many intervals.
SHOULDER = 7

# In points of the outline: the least that lies on each side of a broad dip, and in it.
SIDE = 3
INSIDE = 5


def find_dips(
    intervals: Intervals, level: Level, stalled: Mask, chance: Chance, thresholds: Thresholds
) -> tuple[Stretches, Column]:
    """Returns the dips, and the level that they are measured against, which bridges the long ones."""
    rate = np.where(stalled, level.rate, level.capped)
    reference = level.rate.copy()
    dipped = _falls(level.capped, level.rate, level.noise, thresholds).mask(len(rate))

    width, blocks = ZOOM, rate
    while len(blocks) >= ZOOM * MIN_BLOCKS:
        blocks = block_medians(blocks, ZOOM)
        for first, stop, height in _long_dips(rate, blocks, width, thresholds):
            dipped[first:stop], reference[first:stop] = True, height
        width *= ZOOM
    if broad := find_broad_dip(Outline.of(rate, np.flatnonzero(~stalled)), rate, thresholds):
        first, stop, height = broad
        dipped[first:stop], reference[first:stop] = True, height

    dips = Stretches.where(dipped & ~stalled)
    # The few intervals in which a stall sets in or wears off are no dip of their own.
    touches_stall = stalled[np.maximum(dips.first - 1, 0)] | stalled[np.minimum(dips.stop, len(rate) - 1)]
    dips = dips[~touches_stall | (dips.lengths > SHOULDER)]
    work, expected = dips.across(intervals.work_before), dips.reduce(np.add, reference * intervals.lengths_s)
    deep = dips.reduce(np.minimum, intervals.rate / reference) <= 1 - thresholds.change
    return dips[deep & chance.too_few(work, expected)], reference


def _falls(rate: Column, level: Column, noise: Column, thresholds: Thresholds) -> Stretches:
    """Returns the stretches that lie below the level, and below both their sides, by more than the noise."""
    loss = 1 - rate / level
    needed = np.maximum(thresholds.change, thresholds.sigmas * noise)
    falls = Stretches.where(loss > needed / 2)
    mean_loss = falls.reduce(np.add, loss) / falls.lengths
    # Several low intervals in a row are evidence together, though less than independent ones would be.
    sustained = np.maximum(thresholds.change, thresholds.sigmas * noise[falls.first] / falls.lengths**0.25)
    falls = falls[(falls.reduce(np.maximum, loss - needed) >= 0) | (mean_loss >= sustained)]
    lowest = falls.reduce(np.minimum, rate)
    return falls[lowest < (1 - needed[falls.first] / 2) * lower_flank(rate, falls)]


def _long_dips(
    rate: Column, blocks: Column, width: int, thresholds: Thresholds
) -> list[tuple[int, int, float]]:
    """Finds dips so long that the level follows them down, using the medians of blocks of intervals."""
    level = running_median(blocks)
    if not level.all():
        return []
    noise = MAD_TO_SIGMA * median_of(np.abs(blocks / level - 1))
    falls = _falls(blocks, level, np.full(len(blocks), noise), thresholds)
    falls = falls[falls.lengths >= 2]
    floors = falls.reduce(np.add, blocks) / falls.lengths
    heights = lower_flank(blocks, falls)
    # The trough of a slow swing has no edges: two blocks away, throughput is still well down.
    edges = np.minimum(
        blocks[np.maximum(falls.first - 2, 0)], blocks[np.minimum(falls.stop + 1, len(blocks) - 1)]
    )
    sharp = (heights - edges < (heights - floors) / 4) & (floors < (1 - thresholds.change) * heights)
    found = []
    for at in np.flatnonzero(sharp):
        low = max(falls.first[at] - 1, 0) * width
        score = running_total((heights[at] + floors[at]) / 2 - rate[low : (falls.stop[at] + 1) * width])
        stop = 1 + int(np.argmax(score[1:] - np.minimum.accumulate(score[:-1])))
        first = int(np.argmin(score[:stop]))
        if stop - first > FLANK / 2:
            found.append((int(low) + first, int(low) + stop, float(heights[at])))
    return found


def find_broad_dip(outline: Outline, rate: Column, thresholds: Thresholds) -> tuple[int, int, float] | None:
    """Finds a dip that fills so much of the run that a running median follows it down.

    Returns the positions at which it starts and stops, and the level on its sides.
    """
    values = outline.values
    if len(values) < 2 * SIDE + INSIDE or not values.all():
        return None
    first, stop = lowest_stretch(np.log(values))
    reach = stop - first
    parts = values[max(first - reach, 0) : first], values[first:stop], values[stop : stop + reach]
    before, floor, after = (median_of(part) for part in parts)
    height = min(before, after)
    noise = spread(np.concatenate([np.log(part / median_of(part)) for part in parts]))
    if floor > height * min(1 - thresholds.change, np.exp(-thresholds.level_sigmas * noise)):
        return None
    edges = []
    for point, left, right in ((first, before, floor), (stop, floor, after)):
        around = outline.around(point)
        at = int(around[step_within(rate[around], left, right)])
        near = min(INSIDE * outline.width, FLANK)
        step = median_of(rate[max(at - near, 0) : at]) - median_of(rate[at : at + near])
        # The trough of a slow swing has no edges.
        if abs(step) < (height - floor) / 2:
            return None
        edges.append(at)
    return edges[0], edges[1], (before + after) / 2


def lowest_stretch(values: Column) -> tuple[int, int]:
    """Returns the stretch that lies most clearly below the values on both its sides."""
    size, total = len(values), running_total(values)
    first, stop = np.triu_indices(size - SIDE + 1, INSIDE)
    first, stop = first[first >= SIDE], stop[first >= SIDE]
    reach = stop - first
    low, high = np.maximum(first - reach, 0), np.minimum(stop + reach, size)
    before, after = (total[first] - total[low]) / (first - low), (total[high] - total[stop]) / (high - stop)
    inside = (total[stop] - total[first]) / reach
    contrast = (total[first] - total[low] + total[high] - total[stop]) / (high - low - reach) - inside
    weight = np.sqrt(reach * (high - low - reach) / (high - low))
    best = np.argmax(np.minimum(contrast, 2 * (np.minimum(before, after) - inside)) * weight)
    return int(first[best]), int(stop[best])
