"""One source's metrics in all the findings of a pattern, laid over each other."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from apps.analysis.causes.contrast import WindowContrast, compute_stats, quantiles
from apps.analysis.causes.repeats import MIN_REPEATS
from apps.formats.model import Column

# The median of n findings stays within this many steady ranges over the root of n, 99 times in 100.
CHANCE_RANGES = 2.5


class Overlay(WindowContrast):
    """A contrast whose statistics are medians over several findings. It has no samples of its own."""

    def __init__(self, members: Sequence[WindowContrast]) -> None:
        super().__init__(members[0].source, members[len(members) // 2].window)
        self._members = members

    def earlier(self, length_s: float) -> WindowContrast:
        return Overlay([member.earlier(length_s) for member in self._members])

    def around(self, name: str, before_s: float, after_s: float) -> tuple[Column, Column]:
        return np.empty(0), np.empty(0)

    @cached_property
    def stats(self) -> Column:
        compute_stats(self._members)
        stacked = np.stack([member.stats for member in self._members], axis=-1)
        known = np.isfinite(stacked).all(axis=0)
        rows = np.where(known, stacked, np.nan).reshape(-1, len(self._members))
        stats = quantiles(rows, 0.5)[0].reshape(stacked.shape[:2])
        counts = known.sum(axis=1)
        narrowing = np.minimum(CHANCE_RANGES / np.sqrt(np.maximum(counts, 1)), 1)
        stats[1:3] = stats[0] + (stats[1:3] - stats[0]) * narrowing
        return np.where(counts >= MIN_REPEATS, stats, np.nan)
