"""Fits by the broad shape: the start, the end and the stalls. It serves short runs and slow samples."""

import numpy as np

from apps.formats.model import Column
from apps.recordings.fitting.overlap import PEAK_STEPS, Fit, Overlap, cross_correlation

MIN_CORRELATION = 0.8
MIN_LEAD = 0.1  # over the best shift that is not next to it


def fit_by_shape(both: Overlap) -> Fit | None:
    scores = _correlations(both.reference, both.own, both.own_seen.astype(float), both.min_points)
    best = int(np.argmax(scores))
    if scores[best] < max(MIN_CORRELATION, both.runner_up(scores, best) + MIN_LEAD):
        return None
    return Fit(both.shift_s(best), 0.0, PEAK_STEPS * both.step_s)


def _correlations(run: Column, own: Column, seen: Column, minimum: float) -> Column:
    """Returns Pearson's r at every shift, over the shared points; -1 where those are fewer than `least`."""
    run, own = ((part - part.mean()) / (part.std() or 1) for part in (run, own))
    own, ones = own * seen, np.ones(len(run))
    count, run_sum, run_squares = cross_correlation(np.array([ones, run, run**2]), seen)
    count = np.maximum(count.round(), 1)
    own_sum, products = cross_correlation(np.array([ones, run]), own)
    run_spread = run_squares - run_sum**2 / count
    own_spread = cross_correlation(ones, own**2) - own_sum**2 / count
    usable = (count >= minimum) & (run_spread > 1e-6 * count) & (own_spread > 1e-6 * count)
    together = products - run_sum * own_sum / count
    return np.where(usable, together / np.sqrt(np.where(usable, run_spread * own_spread, 1)), -1)
