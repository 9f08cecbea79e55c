"""Fits by the changes from sample to sample, which tell one stall from the next and show a drift."""

import math

import numpy as np

from apps.analysis.arrays.stretches import Index, Mask
from apps.formats.model import Column
from apps.recordings.fitting.overlap import PEAK_STEPS, Fit, Overlap, cross_correlation

TREND_STEPS = 11
# A piece is short enough for a drift not to blur it, and long enough to find its own place.
PIECE_STEPS = 120
MAX_PIECES = 24
MAX_DRIFT = 0.02
MIN_PIECES_ON_LINE = 3
MIN_CORRELATION = 0.2
MIN_LEAD = 3.0  # over the best other shift, in standard errors
FEW_STEPS = 40  # with so few, chance goes twice as far


def fit_by_detail(both: Overlap, may_drift: bool) -> Fit | None:
    """Returns the shift and drift that correlate best, or None unless they clearly beat all others."""
    width = round(TREND_STEPS * both.points_per_step) | 1
    reference, own = (
        _detail(both.reference, both.reference_seen, width),
        _detail(both.own, both.own_seen, width),
    )
    pieces, middles = _pieces(both) if may_drift else (both.reference_seen[None], np.zeros(1))
    products = cross_correlation(pieces * reference, own)
    minimum = both.min_points * pieces.sum() / max(both.reference_seen.sum(), 1)
    counts = _shared_points(pieces, both.own_seen, np.zeros(len(pieces), np.intp))
    slope = _slope(products * (counts >= minimum), middles, both.points_per_step)
    lags = np.rint(slope * middles).astype(np.intp)
    counts = _shared_points(pieces, both.own_seen, lags) if slope else counts
    scores = np.where(counts >= max(minimum, 1), _along(products, lags) / np.maximum(counts, 1), 0)
    best = int(np.argmax(scores))
    # Beside a strong fall, as of a metric that rises in stalls, there is always a weaker peak.
    if scores[best] < max(MIN_CORRELATION, -scores.min()):
        return None
    first, second = np.arctanh(np.clip([scores[best], both.runner_up(scores, best)], 0, 0.99))
    steps = counts[best] / both.points_per_step
    if (first - second) * math.sqrt(steps) < MIN_LEAD * (1 + FEW_STEPS / steps):
        return None
    # The shift grows by `slope` for each second of the reference, from its first point.
    drift = slope / (1 - slope)
    shift_s = (both.shift_s(best) - slope * float(both.reference_s[0])) * (1 + drift)
    return Fit(shift_s, drift, PEAK_STEPS * both.step_s)


def _detail(values: Column, seen: Mask, width: int) -> Column:
    """Returns the ranks of the detrended values, so that no warm-up or single stall decides alone."""
    sums, counts = (
        np.convolve(part, np.ones(width))[width // 2 :][: len(seen)] for part in (values * seen, seen)
    )
    rest = (values - sums / np.maximum(counts, 1))[seen]
    # Rounding errors of a constant must not be ranked.
    rest = np.round(rest / (np.abs(values).max() or 1), 9)
    _, which, ties = np.unique(rest, return_inverse=True, return_counts=True)
    ranks = (np.cumsum(ties) - ties / 2)[which] - len(rest) / 2
    detail = np.zeros(len(values))
    detail[seen] = ranks / (math.sqrt(ranks @ ranks / max(len(ranks), 1)) or 1)
    return detail


def _pieces(both: Overlap) -> tuple[Mask, Column]:
    """Splits the reference into pieces. Returns a row of the mask for each, and their middle points."""
    size, longest = len(both.reference), PIECE_STEPS * both.points_per_step
    count = min(math.ceil(size / longest), MAX_PIECES)
    middles = (np.arange(count) + 0.5) * size / count
    reach = min(size / count, longest) / 2
    points = np.arange(size) - middles[:, None]
    return (points >= -reach) & (points < reach) & both.reference_seen, middles


def _slope(products: Column, middles: Column, points_per_step: float) -> float:
    """Returns the slope of the best line through the pieces' best shifts, or 0 unless half lie on it."""
    peaks = products.argmax(axis=1)
    first, second = np.triu_indices(len(peaks), 1)
    slopes = (peaks[second] - peaks[first]) / (middles[second] - middles[first])
    possible = (slopes >= 0) & (slopes <= MAX_DRIFT)  # a monitor that sleeps is never early
    if not possible.any():
        return 0.0
    first, slopes = first[possible], slopes[possible]
    lines = peaks[first, None] + slopes[:, None] * (middles - middles[first, None])
    indexes = np.clip(np.rint(lines).astype(np.intp), 0, products.shape[1] - 1)
    line = lines[np.argmax(products[np.arange(len(peaks)), indexes].sum(axis=1))]
    near = np.abs(peaks - line) <= points_per_step
    if near.sum() < max(MIN_PIECES_ON_LINE, len(peaks) / 2):
        return 0.0
    slope = float(np.polyfit(middles[near], peaks[near], 1)[0])
    return slope if slope * np.ptp(middles[near]) > points_per_step / 3 else 0.0


def _shared_points(pieces: Mask, own_seen: Mask, lags: Index) -> Column:
    """Returns how many points both series have at every shift, with each piece shifted by its lag."""
    lead = int(lags.max())
    seen = _along(np.pad(pieces.astype(float), ((0, 0), (lead, 0))), lags)
    return cross_correlation(seen, own_seen.astype(float))[lead:].round()


def _along(rows: Column, lags: Index) -> Column:
    """Sums the rows, each shifted by its lag."""
    total: Column = np.sum([np.roll(row, -lag) for row, lag in zip(rows, lags, strict=True)], axis=0)
    return total
