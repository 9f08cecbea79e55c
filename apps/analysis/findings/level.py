"""Estimates the level: the throughput that the run would have at each point if it were not stalled."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from apps.analysis.arrays.intervals import Intervals
from apps.analysis.arrays.medians import (
    FLANK,
    MAD_TO_SIGMA,
    block_medians,
    lower_flank,
    median_of,
    running_median,
)
from apps.analysis.arrays.stretches import Mask, Stretches, running_total
from apps.analysis.findings.chance import ENOUGH_EVENTS, Chance
from apps.analysis.findings.thresholds import STALLED, STOPPED
from apps.formats.model import Column

# Intervals that give the local noise, and the most that give the usual noise.
NOISE_BLOCK = 120
NOISE_SAMPLE = 100_000


@dataclass(frozen=True, eq=False)
class Level:
    rate: Column
    # The standard deviation of one interval, as a share of the level.
    noise: Column
    # The run's throughput with catch-up bursts cut off.
    capped: Column

    @classmethod
    def of(cls, intervals: Intervals, chance: Chance, rate_limit: float | None, opening: int = 0) -> Self:
        """Estimates the level and the noise of every interval.

        `opening` is the number of first intervals that are known to be stalled.
        """
        capped = intervals.rate
        if rate_limit:
            capped = np.minimum(capped, rate_limit + 2 * np.sqrt(rate_limit / intervals.lengths_s))
        healthy = ~_collapsed(intervals, _pooled(intervals, capped, chance), chance)
        # Intervals before the first work say nothing about the level.
        healthy[: max(int(np.argmax(capped > 0)), opening)] = False
        positions = np.flatnonzero(healthy)
        events = float(np.mean((capped * intervals.lengths_s)[positions])) / chance.event_size
        level = _smooth(capped[positions], math.ceil(ENOUGH_EVENTS / events))
        level = np.maximum(level, float(capped.max()) * 1e-9)
        noise = _noise(capped[positions], level)
        if rate_limit:
            level = np.minimum(level, rate_limit)
        return cls(_bridged(level, healthy), _bridged(noise, healthy), capped)


def _bridged(values: Column, known: Mask) -> Column:
    """Puts the values at the known positions, and interpolates linearly between them."""
    result = np.empty(len(known))
    result[known] = values
    gaps = Stretches.where(~known)
    adjacent = np.column_stack((gaps.first - 1, gaps.stop)).ravel()
    adjacent = adjacent[(adjacent >= 0) & (adjacent < len(known))]
    if len(gaps):
        result[~known] = np.interp(np.flatnonzero(~known), adjacent, result[adjacent])
    return result


def _pooled(intervals: Intervals, rate: Column, chance: Chance) -> Column:
    """Returns the rate, as a moving average if one interval holds too few events to show a fall."""
    work = intervals.rate * intervals.lengths_s
    # Weighted by work, so that stalls do not make a run look sparse.
    events = float((work * (work / work.sum())).sum()) / chance.event_size
    reach = int(min(ENOUGH_EVENTS / 2 / events, len(rate)))
    if not reach:
        return rate
    every = np.arange(len(rate))
    pools = Stretches(np.maximum(every - reach, 0), np.minimum(every + reach + 1, len(rate)))
    return pools.across(running_total(rate)) / pools.lengths


def _collapsed(intervals: Intervals, rate: Column, chance: Chance) -> Mask:
    """Marks stretches of any length far below both their sides, which a running median would follow."""
    collapsed = np.zeros(len(rate), dtype=np.bool_)
    for reach, low in _low_by_reach(rate):
        basins = Stretches.where(low)
        basins = basins.bridged(basins.gaps.lengths <= reach // 64)
        basins = basins[basins.lengths > reach // 16]
        if len(basins):
            collapsed |= low & basins[_has_steep_sides(intervals, rate, basins, chance)].mask(len(rate))
    return collapsed


def _low_by_reach(rate: Column) -> Iterator[tuple[int, Mask]]:
    """Yields the intervals far below the highest rate on each side, as the sides grow fourfold."""

    def below(behind: Column, ahead: Column) -> Mask:
        limit = np.minimum(behind, ahead)
        limit *= STALLED
        return rate < limit

    # A longer reach only adds to them, and most runs come to the last of them early.
    finally_low = below(np.maximum.accumulate(rate), np.maximum.accumulate(rate[::-1])[::-1])
    behind, ahead, reach, is_final = rate.copy(), rate.copy(), 1, False
    while reach < len(rate):
        if not is_final:
            behind[reach:] = np.maximum(behind[reach:], behind[:-reach])
            ahead[:-reach] = np.maximum(ahead[:-reach], ahead[reach:])
        reach *= 2
        if reach >= len(rate) or not reach.bit_length() % 2:
            low = finally_low if is_final else below(behind, ahead)
            is_final = is_final or np.array_equal(low, finally_low)
            yield reach, low


def _has_steep_sides(intervals: Intervals, rate: Column, basins: Stretches, chance: Chance) -> Mask:
    """Marks the basins that are collapses, and not the trough of a slow swing or a lull between bursts."""
    work, time_s = basins.across(intervals.work_before), basins.across(intervals.time_before_s)
    floor = work / time_s
    near = lower_flank(rate, basins)
    far, long = near.copy(), basins.lengths > FLANK
    far[long] = lower_flank(rate, basins[long], basins.lengths[long])
    steep = floor < STALLED * np.minimum(near, far)
    stopped = (floor < STOPPED * far) | (floor < STOPPED**2 * near)
    return (steep | stopped) & chance.too_few(work, np.maximum(near, far) * time_s)


def _smooth(rate: Column, pooled: int) -> Column:
    """Returns a running median, taken over means of `pooled` intervals if one holds too few events."""
    if pooled == 1:
        return running_median(rate)
    blocks = max(len(rate) // pooled, 1)
    edges = np.arange(blocks + 1) * len(rate) // blocks
    means = np.add.reduceat(rate, edges[:-1]) / np.diff(edges)
    return np.repeat(running_median(means, max(FLANK // pooled, 5)), np.diff(edges))


def _noise(rate: Column, level: Column) -> Column:
    """Returns the run's usual scatter about its level, or the local scatter where that is larger."""
    scatter = np.abs(rate / level - 1)
    # An interval that is its own median has no scatter by construction.
    sample = scatter[:: len(scatter) // NOISE_SAMPLE + 1]
    informative = sample[sample > 0] if np.mean(sample > 0) > 0.25 else sample
    usual = median_of(informative)
    if len(rate) < 2 * NOISE_BLOCK:
        return np.full(len(rate), MAD_TO_SIGMA * usual)
    local = MAD_TO_SIGMA * np.maximum(block_medians(scatter, NOISE_BLOCK), usual)
    return np.repeat(np.append(local, local[-1]), NOISE_BLOCK)[: len(rate)]
