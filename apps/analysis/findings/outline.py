"""Reduces a run, without its stalls and dips, to a few hundred points whatever its length."""

import math
from dataclasses import dataclass
from typing import Self

from apps.analysis.arrays.stretches import Index
from apps.formats.model import Column

MAX_POINTS = 200


@dataclass(frozen=True, eq=False)
class Outline:
    # Each is the mean of `width` healthy intervals.
    values: Column
    width: int
    # The positions of the healthy intervals.
    positions: Index

    @classmethod
    def of(cls, rate: Column, positions: Index) -> Self:
        width = math.ceil(len(positions) / MAX_POINTS)
        whole = positions[: len(positions) // width * width]
        return cls(rate[whole].reshape(-1, width).mean(axis=1), width, positions)

    def around(self, point: int) -> Index:
        """Returns the positions of the intervals in a point and in the one before it."""
        return self.positions[(point - 1) * self.width : (point + 1) * self.width]
