"""Lasting changes of level in a series of results, one for each commit or night."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from apps.analysis.verdicts.critical import student
from apps.analysis.verdicts.noise import MIN_NOISE
from apps.formats.model import Column

# A change needs this many results before the first, and this many after it: one alone is a bad night.
MIN_BEFORE = 3
MIN_AFTER = 2
# The chance of finding a change anywhere in a series that has none.
CHANCE = 0.005
# The chance of calling the last result off its level, either way.
END_CHANCE = 0.001
# A proposed change costs this many times the variance and the logarithm of the length, as in the BIC.
PENALTY = 2.0
OUTLYING = 3.0
# That of a median, against that of a mean.
MEDIAN_VARIANCE = math.pi / 2
# Beyond this, the correlation of neighbours comes from changes that were missed.
MAX_CORRELATION = 0.6


def find_changes(values: Sequence[float], least_change: float = 0.02, resolution: float = 0.0) -> list[int]:
    """Returns the position of the first result after each change. The results must be positive."""
    if len(values) < MIN_BEFORE + MIN_AFTER:
        return []
    raw = np.log(np.asarray(values, dtype=np.float64))
    floor = max(MIN_NOISE, resolution / 2)
    noise = max(_noise(raw), floor)
    series = _without_spikes(raw, noise)
    cuts = _partition(series, PENALTY * noise**2 * math.log(len(series)))
    return _pruned(series, raw, cuts, floor, math.log1p(least_change))


def ends_in_a_jump(values: Sequence[float], resolution: float = 0.0) -> bool:
    """Whether the last result is far from the others, though too new to be known as a change."""
    if len(values) < MIN_BEFORE + MIN_AFTER:
        return False
    *earlier, last = np.log(np.asarray(values, dtype=np.float64)).tolist()
    noise = max(float(np.std(earlier, ddof=1)), MIN_NOISE, resolution / 2)
    margin = student(len(earlier) - 1, 0.0001) * noise * math.sqrt(1 + 1 / len(earlier))
    return bool(abs(last - sum(earlier) / len(earlier)) > margin)


def departs_at_the_end(
    values: Sequence[float], since: int, least_change: float = 0.02, resolution: float = 0.0
) -> bool:
    """Whether the last result is off the level that has held from position `since`."""
    raw = np.log(np.asarray(values, dtype=np.float64))
    level = raw[since:-1]
    if len(raw) <= MIN_BEFORE or len(level) < MIN_AFTER:
        return False
    noise = max(_noise(raw[:-1]), MIN_NOISE, resolution / 2)
    # Steps between neighbours overlap, so they hold two thirds as much as their number says.
    margin = (
        student(max(2 * (len(raw) - 2) // 3, 1), END_CHANCE)
        * noise
        * math.sqrt(1 + MEDIAN_VARIANCE / len(level))
    )
    return bool(abs(raw[-1] - np.median(level)) > max(margin, math.log1p(least_change)))


def _noise(series: Column) -> float:
    """Estimates the noise from the steps between neighbours, of which a change spoils only one."""
    steps = np.abs(np.diff(series))
    usual = steps[steps <= 5 * np.median(steps)]
    return float(np.sqrt(np.mean(usual**2) / 2))


def _without_spikes(series: Column, noise: float) -> Column:
    """Replaces each result that is far beyond both of its neighbours with the nearer of them."""
    padded = np.concatenate([series[1:2], series, series[-2:-1]])
    before, after = padded[:-2], padded[2:]
    middle = np.clip(series, np.minimum(before, after), np.maximum(before, after))
    return np.where(np.abs(series - middle) > OUTLYING * noise, middle, series)


def _partition(series: Column, penalty: float) -> list[int]:
    """Returns the cuts that minimise the squared error plus a penalty for each (optimal partitioning)."""
    count, centred = len(series), series - series.mean()
    sums = np.concatenate([[0.0], np.cumsum(centred)])
    best = np.full(count + 1, np.inf)
    best[0] = 0.0
    previous = [0] * (count + 1)
    lengths = np.arange(count, 0, -1)
    for end in range(MIN_BEFORE, count + 1):
        starts = end - MIN_AFTER + 1
        # The sum of squares is the same for every partition, so it is left out.
        costs = best[:starts] - (sums[end] - sums[:starts]) ** 2 / lengths[count - end :][:starts]
        previous[end] = int(costs.argmin())
        best[end] = costs[previous[end]] + penalty
    cuts = [count]
    while cuts[-1]:
        cuts.append(previous[cuts[-1]])
    return cuts[-2:0:-1]


def _pruned(series: Column, raw: Column, cuts: list[int], floor: float, least: float) -> list[int]:
    """Drops the weakest cut until each one left is large enough and passes a t test."""
    count = len(series)
    while cuts:
        stretches = list(pairwise([0, *cuts, count]))
        sizes = np.array([end - start for start, end in stretches])
        levels = np.add.reduceat(series, [0, *cuts]) / sizes
        df = count - len(stretches)
        # Spikes are part of the noise, up to a point.
        smooth = series - np.repeat(levels, sizes)
        spread = math.sqrt(float(smooth @ smooth) / df)
        residuals = np.minimum(np.abs(raw - np.repeat(levels, sizes)), (OUTLYING + 1) * spread)
        noise = max(math.sqrt(float(np.sum(residuals**2)) / df), floor) * _autocorrelation_factor(smooth)
        gaps = np.abs(np.diff(levels))
        margins = student(df, CHANCE / 2 / count) * noise * np.sqrt(1 / sizes[:-1] + 1 / sizes[1:])
        strengths = gaps / np.maximum(margins, least)
        if strengths.min() >= 1:
            break
        del cuts[int(strengths.argmin())]
    return cuts


def _autocorrelation_factor(residuals: Column) -> float:
    """Returns how much more a level wanders when one night's batch effect lasts into the next."""
    correlation = float(residuals[1:] @ residuals[:-1]) / (float(residuals @ residuals) or 1.0)
    correlation = min(max(correlation, 0.0), MAX_CORRELATION)
    return math.sqrt((1 + correlation) / (1 - correlation))
