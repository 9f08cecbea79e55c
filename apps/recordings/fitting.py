"""Finds where telemetry lies in time by sliding a measure of work along the run's throughput."""

from collections.abc import Sequence

import numpy as np

from apps.analysis.intervals import Intervals
from apps.analysis.model import Trace
from apps.formats.model import Column
from apps.recordings.model import Recording
from apps.recordings.spacing import covered_spans, interval_of

# They rise and fall with the throughput, the first most closely.
WORK = (
    "mysql.commits_per_s",
    "mysql.queries_per_s",
    "pg.commits_per_s",
    "cpu.context_switches_per_s",
    "cpu.user_pct",
    "cpu.busy_pct",
)
LEAST_CORRELATION = 0.8
LEAST_LEAD = 0.1  # over the best shift that is not next to it
PEAK_STEPS = 3
LEAST_STEPS = 15
LEAST_OVERLAP = 0.8
IDLE_STEPS = 5  # of no throughput before and after the run, which make its edges count
FINENESS = 4  # shifts tried in a step
MOST_POINTS = 400_000


def fitted_shift(trace: Trace, recordings: Sequence[Recording]) -> tuple[float, float] | None:
    """The seconds to add to the recordings' times, and how far off that may be. None unless it is clear."""
    intervals = Intervals.of(trace)
    if len(intervals) < LEAST_STEPS:
        return None
    for metric in WORK:
        for recording in recordings:
            if metric in recording.metrics and (
                fit := _fit(intervals, recording.t_s, recording.metrics[metric])
            ):
                return fit
    return None


def _fit(intervals: Intervals, t_s: Column, values: Column) -> tuple[float, float] | None:
    if len(t_s) < LEAST_STEPS:
        return None
    step_s = max(intervals.interval_s, interval_of(t_s) or 0)
    start_s, end_s = intervals.start_s - IDLE_STEPS * step_s, intervals.end_s + IDLE_STEPS * step_s
    grid_s = max(step_s / FINENESS, (end_s - start_s + t_s[-1] - t_s[0]) / MOST_POINTS)
    if grid_s > step_s:
        return None
    run_s, own_s = np.arange(start_s, end_s, grid_s), np.arange(t_s[0], t_s[-1], grid_s)
    # Each is a mean over one step, so that neither is sharper than the other.
    done, _ = np.subtract(intervals.until(run_s + step_s / 2), intervals.until(run_s - step_s / 2))
    known = ~np.isnan(values)
    from_s, until_s = covered_spans(t_s, t_s[0], t_s[-1])
    lengths_s = (until_s - from_s) * known
    amount, seen_s = (
        np.interp(own_s + step_s / 2, t_s, total) - np.interp(own_s - step_s / 2, t_s, total)
        for total in (np.cumsum(np.nan_to_num(values) * lengths_s), np.cumsum(lengths_s))
    )
    seen = seen_s > step_s / 2
    least = max(
        LEAST_OVERLAP * min(len(intervals) * intervals.interval_s / grid_s, seen.sum()),
        LEAST_STEPS * step_s / grid_s,
    )
    scores = _correlations(done, amount / np.maximum(seen_s, step_s / 2), seen.astype(float), least)
    best = int(np.argmax(scores))
    others = scores[np.abs(np.arange(len(scores)) - best) * grid_s > PEAK_STEPS * step_s]
    if scores[best] < max(LEAST_CORRELATION, others.max(initial=-1) + LEAST_LEAD):
        return None
    return float(run_s[0] - own_s[-1] + best * grid_s), PEAK_STEPS * step_s


def _correlations(run: Column, own: Column, seen: Column, least: float) -> Column:
    """Pearson's, at every shift, over the points that both have. -1 where those are fewer than `least`."""
    size = len(run) + len(own) - 1
    padded = 1 << size.bit_length()

    def slid(a: Column, b: Column) -> Column:
        return np.fft.irfft(np.fft.rfft(a, padded) * np.fft.rfft(b[::-1], padded), padded)[:size]

    run, own = ((part - part.mean()) / (part.std() or 1) for part in (run, own))
    own, ones = own * seen, np.ones(len(run))
    count = np.maximum(slid(ones, seen).round(), 1)
    run_sum, own_sum = slid(run, seen), slid(ones, own)
    run_spread = slid(run**2, seen) - run_sum**2 / count
    own_spread = slid(ones, own**2) - own_sum**2 / count
    usable = (count >= least) & (run_spread > 1e-6 * count) & (own_spread > 1e-6 * count)
    together = slid(run, own) - run_sum * own_sum / count
    return np.where(usable, together / np.sqrt(np.where(usable, run_spread * own_spread, 1)), -1)
