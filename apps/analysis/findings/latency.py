"""Finds latency episodes: stretches of raised latency that no fall in throughput accounts for."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from apps.analysis.arrays.intervals import Intervals
from apps.analysis.arrays.medians import FLANK, block_medians, median_of, running_median, spread
from apps.analysis.arrays.stretches import Mask, Stretches, running_total
from apps.analysis.findings.chance import Chance, binomial_evidence
from apps.analysis.findings.dips import INSIDE, MIN_BLOCKS, SIDE, ZOOM, lowest_stretch
from apps.analysis.findings.outline import Outline
from apps.analysis.findings.thresholds import Thresholds
from apps.analysis.model import Finding, RunTrace
from apps.formats.model import Column

# The shortest episode, in intervals and in seconds.
MIN_EPISODE_INTERVALS = 3
MIN_EPISODE_S = 4.5
# The noise is judged from averages of this many intervals, within this reach on each side.
AVERAGED = 5
NOISE_REACH = 300
# Neighbouring averages are correlated, so n of them count as n to this power.
INDEPENDENCE = 0.75
# Tools print hundredths of a millisecond, so a smaller rise may be rounding.
MIN_RISE_MS = 0.03
# Latency after a stall is the stall's own, unless it stays up this many times longer.
AFTERMATH = 3
# A rise that lasts until the end needs this share of the run before it.
BEFORE_LASTING = 0.25
# Judging a stretch is slow, so beyond this many, those within the whole run's noise are skipped.
MAX_CANDIDATES = 200


@dataclass(frozen=True)
class _Episode:
    # Positions among the usable intervals, and logarithms of latencies.
    first: int
    stop: int
    usual: float
    raised: float
    # Halfway from the higher side up to the episode.
    middle: float

    @property
    def weight(self) -> float:
        return (self.raised - self.middle) * math.sqrt(self.stop - self.first)


def find_latency_episodes(
    trace: RunTrace, intervals: Intervals, healthy: Mask, chance: Chance, thresholds: Thresholds
) -> list[Finding]:
    """Returns the episodes among the `healthy` intervals: those outside every other finding."""
    if trace.latency_ms is None:
        return []
    latency_ms = trace.latency_ms[intervals.source]
    positions = np.flatnonzero(healthy & (latency_ms > 0) & np.isfinite(latency_ms))
    if len(positions) < 4 * AVERAGED:
        return []
    logs, rate = np.log(latency_ms[positions]), intervals.rate[positions]
    min_rise = math.log(thresholds.latency_rise)
    # Twice, since the level of a loosely drawn stretch is not yet the episode's.
    spans = {_trimmed(logs, *_trimmed(logs, *span)) for span in set(_candidates(logs, min_rise))}
    judged = (_judged(logs, *span, min_rise, chance) for span in spans)
    taken, episodes = np.zeros(len(logs), dtype=np.bool_), []
    for episode in sorted(filter(None, judged), key=lambda one: (-one.weight, one.first, one.stop)):
        if not taken[episode.first : episode.stop].any():
            taken[episode.first : episode.stop] = True
            episodes.append(episode)

    findings = []
    for episode in episodes:
        first, stop = episode.first, episode.stop
        usual_ms, raised_ms = math.exp(episode.usual), math.exp(episode.raised)
        held = _throughput_around(rate, first, stop, thresholds)
        # The intervals of the stalls and dips that it holds or touches.
        around = positions[min(stop + 1, len(positions) - 1)] - positions[max(first - 2, 0)]
        fallen = around - (min(stop + 1, len(positions) - 1) - max(first - 2, 0))
        if (
            held
            and intervals.lengths_s[positions[first:stop]].sum() >= MIN_EPISODE_S
            and stop - first >= AFTERMATH * fallen
            and raised_ms - usual_ms >= MIN_RISE_MS
            and _is_beyond_chance(logs, taken, episode, chance)
        ):
            start_s, end_s = (
                float(intervals.starts_s[positions[first]]),
                float(intervals.ends_s[positions[stop - 1]]),
            )
            level, depth = held
            findings.append(
                Finding(
                    *("latency", start_s, end_s, depth, depth * level * (end_s - start_s), level),
                    recovered=stop < len(logs),
                    latency_figure=trace.latency_figure,
                    usual_latency_ms=round(usual_ms, 6),
                    raised_latency_ms=round(raised_ms, 6),
                )
            )
    return findings


def _candidates(logs: Column, min_rise: float) -> Iterator[tuple[int, int]]:
    """Yields stretches that stand above their surroundings at some scale, with their edges sharpened."""
    width, blocks = 1, logs
    while len(blocks) >= MIN_BLOCKS:
        excess = blocks - running_median(blocks)
        high = Stretches.where(excess > min_rise / 2)
        high = high[high.lengths >= (MIN_EPISODE_INTERVALS if width == 1 else 2)]
        high = high[high.reduce(np.add, excess) > 0.8 * min_rise * high.lengths]
        if len(high) > MAX_CANDIDATES:
            high = high[high.reduce(np.add, excess) > 4 * spread(excess) * np.sqrt(high.lengths)]
        for first, stop in zip(high.first.tolist(), high.stop.tolist(), strict=True):
            middle = float(np.mean(blocks[first:stop] - excess[first:stop] / 2))
            yield _sharpened(logs, (first - 2) * width, (stop + 2) * width, middle)
        width, blocks = width * ZOOM, block_medians(blocks, ZOOM)

    # No running median stays below an episode that takes up much of the run.
    outline = Outline.of(logs, np.arange(len(logs)))
    values, width = outline.values, outline.width
    if len(values) >= 2 * SIDE + INSIDE:
        first, stop = lowest_stretch(-values)
        middle = (
            median_of(values[first:stop]) + max(median_of(values[:first]), median_of(values[stop:]))
        ) / 2
        yield _sharpened(logs, (first - 2) * width, (stop + 2) * width, float(middle))
    step = int(running_total(values - values.mean()).argmin())
    if BEFORE_LASTING * len(values) <= step < len(values):
        middle = (median_of(values[:step]) + median_of(values[step:])) / 2
        yield _sharpened(logs, (step - 2) * width, len(logs), float(middle))[0], len(logs)


def _sharpened(logs: Column, low: int, high: int, middle: float) -> tuple[int, int]:
    """Returns the stretch between `low` and `high` that lies furthest above `middle`."""
    low = max(low, 0)
    score = running_total(logs[low:high] - middle)
    stop = 1 + int(np.argmax(score[1:] - np.minimum.accumulate(score[:-1])))
    return low + int(np.argmin(score[:stop])), low + stop


def _trimmed(logs: Column, first: int, stop: int) -> tuple[int, int]:
    """Returns the stretch without ends that are nearer to its sides than to its own level."""
    if not (sides := _sides(logs, first, stop)):
        return first, stop
    middle = (median_of(logs[first:stop]) + median_of(np.concatenate(sides))) / 2
    first, trimmed_stop = _sharpened(logs, first, stop, float(middle))
    # A few calm intervals at the end of the run are no recovery.
    return first, trimmed_stop if len(logs) - trimmed_stop >= AVERAGED else stop


def _sides(values: Column, first: int, stop: int, min_reach: int = 2 * FLANK) -> list[Column]:
    """Returns the values just before and just after a stretch, leaving out an empty side."""
    reach = max(stop - first, min_reach)
    return [
        side for side in (values[max(first - reach, 0) : first], values[stop : stop + reach]) if len(side)
    ]


def _judged(logs: Column, first: int, stop: int, min_rise: float, chance: Chance) -> _Episode | None:
    """Returns the stretch as an episode, if it is above both of its sides by more than their noise."""
    sides = _sides(logs, first, stop)
    if stop - first < MIN_EPISODE_INTERVALS or min(first, *map(len, sides)) < AVERAGED:
        return None
    raised, levels = median_of(logs[first:stop]), [median_of(side) for side in sides]
    rise = raised - max(levels)
    # With one side alone, a slow start would pass for the usual latency.
    if rise < (min_rise if sides[1:] else 2 * min_rise):
        return None
    # The noise takes more intervals to know than the level does.
    kernel, wide = np.full(AVERAGED, 1 / AVERAGED), _sides(logs, first, stop, NOISE_REACH)
    noise = spread(np.concatenate([np.convolve(side - median_of(side), kernel, "valid") for side in wide]))
    if rise**2 * ((stop - first) / AVERAGED) ** INDEPENDENCE < 2 * chance.evidence * noise**2:
        return None
    # Two episodes with a calm between them are not one.
    if (
        np.convolve(logs[first:stop], kernel, "valid").min() < raised - max(0.75 * rise, 6 * noise)
        and stop - first > 2 * AVERAGED
    ):
        return None
    return _Episode(first, stop, median_of(np.concatenate(sides)), raised, raised - rise / 2)


def _is_beyond_chance(logs: Column, taken: Mask, episode: _Episode, chance: Chance) -> bool:
    """Returns whether the episode has more high intervals than a jumpy percentile gives by chance."""
    first, stop = episode.first, episode.stop
    others = np.concatenate(_sides(np.where(taken, np.nan, logs), first, stop, NOISE_REACH))
    high = others[~np.isnan(others)] > episode.middle
    hits = int(np.count_nonzero(logs[first:stop] > episode.middle))
    return binomial_evidence(hits, stop - first, (high.sum() + 0.5) / (len(high) + 1)) >= chance.evidence


def _throughput_around(
    rate: Column, first: int, stop: int, thresholds: Thresholds
) -> tuple[float, float] | None:
    """Returns the throughput around the stretch and the share lost in it; None if it fell beyond noise."""
    sides = _sides(rate, first, stop)
    level, within = float(np.concatenate(sides).mean()), float(rate[first:stop].mean())
    lower = min(float(side.mean()) for side in sides)
    # From one interval to the next, since a slow swing is no noise.
    noise = spread(np.concatenate([np.diff(side) for side in sides])) / 2**0.5
    if lower - within < thresholds.change * lower:
        return level, 0.0
    if lower - within >= 1.5 * noise:
        return None
    # In a noisy run, a fall that no interval shows can still be clear from their mean.
    is_clear = lower - within > 3 * noise / math.sqrt(stop - first)
    return level, 1 - within / level if is_clear else 0.0
