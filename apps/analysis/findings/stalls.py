"""Finds stalls that recover: stretches below half of the level, beyond what chance explains."""

import numpy as np

from apps.analysis.arrays.intervals import Intervals
from apps.analysis.arrays.medians import lower_flank
from apps.analysis.arrays.stretches import Stretches, running_total
from apps.analysis.findings.chance import ENOUGH_EVENTS, Chance
from apps.analysis.findings.level import Level
from apps.analysis.findings.thresholds import RECOVERED, STALLED
from apps.formats.model import Column


def find_stalls(intervals: Intervals, level: Level, chance: Chance) -> Stretches:
    expected = level.rate * intervals.lengths_s
    expected_before = running_total(expected)
    enough = ENOUGH_EVENTS * chance.event_size
    share = _pooled_share(intervals, expected, expected_before, enough)

    falls = Stretches.where(share < STALLED)
    falls = falls.bridged(falls.gaps.reduce(np.maximum, share) < RECOVERED)
    sparse = expected[falls.first] < enough / 2
    if sparse.any():
        # Trimming can only sharpen the evidence so far, and most sparse falls are plain chance.
        evidence = chance.count_evidence(falls.across(intervals.work_before), falls.across(expected_before))
        falls = falls[~sparse | (evidence > chance.evidence / 3)]
        falls = _with_likeliest_edges(falls, intervals, expected_before, enough)

    work, due = falls.across(intervals.work_before), falls.across(expected_before)
    counting_variance = chance.event_size / expected[falls.first]
    noise = np.sqrt(np.maximum(level.noise[falls.first] ** 2 - counting_variance, 0))
    real = chance.too_few(work, due) & chance.beyond_noise(work / due, noise, falls.lengths.astype(float))
    falls = falls[real & (work < RECOVERED * due)]
    floor = falls.across(intervals.work_before) / falls.across(intervals.time_before_s)
    # Just after a shift down, the level still lags: a stall must also be low against what follows it.
    unstalled = np.where(falls.mask(len(intervals)), level.rate, level.capped)
    return falls[floor < RECOVERED * lower_flank(unstalled, falls)]


def _pooled_share(intervals: Intervals, expected: Column, expected_before: Column, enough: float) -> Column:
    """Returns throughput as a share of the level, pooling intervals that hold too few events."""
    share = intervals.rate * intervals.lengths_s / expected
    sparse = np.flatnonzero(expected < enough / 2)
    reach = np.minimum(enough / 4 / expected[sparse], len(share)).astype(np.intp) + 1
    pools = Stretches(np.maximum(sparse - reach, 0), np.minimum(sparse + reach + 1, len(share)))
    share[sparse] = pools.across(intervals.work_before) / pools.across(expected_before).clip(1e-300)
    return share


def _with_likeliest_edges(
    falls: Stretches, intervals: Intervals, expected_before: Column, enough: float
) -> Stretches:
    """Moves the edges of low-rate stalls, which pooling blurs, to where the counts make them likeliest."""
    first, stop = falls.first.copy(), falls.stop.copy()
    expected = expected_before[first + 1] - expected_before[first]
    for at in np.flatnonzero(expected < enough / 2):
        margin = int(min(enough / 2 / max(expected[at], 1e-9), len(intervals))) + 1
        low = max(first[at] - margin, stop[at - 1] if at else 0)
        high = min(stop[at] + margin, first[at + 1] if at + 1 < len(first) else len(intervals))
        work, due = intervals.work_before[low : high + 1], expected_before[low : high + 1]
        for _ in range(2):
            a, b = first[at] - low, stop[at] - low
            share = np.clip((work[b] - work[a]) / max(due[b] - due[a], 1e-300), 0.02, STALLED)
            # The running log-likelihood ratio of that share against the full level.
            score = work * np.log(share) + due * (1 - share)
            b = 1 + np.argmax(score[1:] - np.minimum.accumulate(score[:-1]))
            first[at], stop[at] = low + np.argmin(score[:b]), low + b
    trimmed = Stretches(first, stop)
    return trimmed.bridged(trimmed.gaps.lengths == 0)
