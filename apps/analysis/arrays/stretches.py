"""Stretches of consecutive intervals, handled all at once."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from apps.formats.model import Column

Index = NDArray[np.intp]
Mask = NDArray[np.bool_]


def running_total(values: Column | Mask) -> Column:
    """Returns the sum before each position, and the whole sum last."""
    total = np.zeros(len(values) + 1)
    np.cumsum(values, out=total[1:])
    return total


@dataclass(frozen=True, eq=False)
class Stretches:
    """Half-open ranges of positions, in order and not overlapping."""

    first: Index
    stop: Index

    @classmethod
    def where(cls, mask: Mask) -> Self:
        edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
        return cls(edges[::2], edges[1::2])

    @classmethod
    def single(cls, first: int, stop: int) -> Self:
        return cls(np.array([first]), np.array([stop]))

    def __len__(self) -> int:
        return len(self.first)

    def __getitem__(self, chosen: Mask) -> Self:
        return type(self)(self.first[chosen], self.stop[chosen])

    @property
    def lengths(self) -> Index:
        return self.stop - self.first

    @property
    def gaps(self) -> Self:
        return type(self)(self.stop[:-1], self.first[1:])

    def bridged(self, gaps: Mask) -> Self:
        """Join the neighbours on either side of the chosen gaps."""
        if not gaps.any():
            return self
        return type(self)(self.first[np.append(True, ~gaps)], self.stop[np.append(~gaps, True)])

    def mask(self, size: int) -> Mask:
        edges = np.concatenate(([0], np.column_stack((self.first, self.stop)).ravel(), [size]))
        return np.repeat(np.arange(len(edges) - 1) % 2 == 1, np.diff(edges))

    def across(self, total: Column) -> Column:
        """Returns each stretch's part of a running total."""
        return total[self.stop] - total[self.first]

    def reduce(self, operation: np.ufunc, values: Column) -> Column:
        if not len(self):
            return np.empty(0)
        edges = np.column_stack((self.first, self.stop)).ravel()
        return operation.reduceat(values, edges[:-1] if edges[-1] == len(values) else edges)[::2]
