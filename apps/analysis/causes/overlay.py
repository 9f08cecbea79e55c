"""One source's metrics in all the findings of a pattern, laid over each other."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from apps.analysis.causes.contrast import Contrast, quantiles, work_out
from apps.analysis.causes.repeats import FEWEST_REPEATS
from apps.formats.model import Column

# The median of n findings stays within this many steady ranges over the root of n, 99 times in 100.
CHANCE_RANGES = 2.5


class Overlay(Contrast):
    """A contrast whose statistics are medians over several findings. It has no samples of its own."""

    def __init__(self, members: Sequence[Contrast]) -> None:
        super().__init__(members[0].source, members[len(members) // 2].window)
        self._members = members

    def earlier(self, length_s: float) -> Contrast:
        return Overlay([member.earlier(length_s) for member in self._members])

    def around(self, name: str, before_s: float, after_s: float) -> tuple[Column, Column]:
        return np.empty(0), np.empty(0)

    @cached_property
    def figures(self) -> Column:
        work_out(self._members)
        stacked = np.stack([member.figures for member in self._members], axis=-1)
        known = np.isfinite(stacked).all(axis=0)
        rows = np.where(known, stacked, np.nan).reshape(-1, len(self._members))
        figures = quantiles(rows, 0.5)[0].reshape(stacked.shape[:2])
        counts = known.sum(axis=1)
        narrowing = np.minimum(CHANCE_RANGES / np.sqrt(np.maximum(counts, 1)), 1)
        figures[1:3] = figures[0] + (figures[1:3] - figures[0]) * narrowing
        return np.where(counts >= FEWEST_REPEATS, figures, np.nan)
