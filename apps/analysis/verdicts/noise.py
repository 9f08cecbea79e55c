"""Estimates of a variance, on the logarithms of results."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import scipy

# No benchmark repeats more exactly than this; equal values have only been rounded.
MIN_NOISE = 0.001
CLEAR_CHANCE = 0.002
# With fewer degrees of freedom Student's t would let any loss pass.
FEW_DF = 4
# Where the runs cannot tell: the most that one run is taken to vary, the usual batch effect, and the largest.
PLAUSIBLE_RUN_NOISE = 0.10
USUAL_BATCH_NOISE = 0.03
PLAUSIBLE_BATCH_NOISE = 0.05
# The deviation of an offset that all the runs of one side share, from its build or its copy of the data.
# No repeat shows it. At 95% it allows for a little over 2%.
SIDE_NOISE = 0.012


@dataclass(frozen=True, slots=True)
class Noise:
    """A sum of squares and its degrees of freedom."""

    squares: float = 0.0
    df: float = 0

    @classmethod
    def within(cls, groups: Iterable[Sequence[float]]) -> Self:
        squares, df = 0.0, 0
        for values in groups:
            if len(values) > 1:
                centre = mean(values)
                squares += sum([(value - centre) ** 2 for value in values])
                df += len(values) - 1
        return cls(squares, df)

    def __add__(self, other: "Noise") -> "Noise":
        return Noise(self.squares + other.squares, self.df + other.df)

    def __sub__(self, other: "Noise") -> "Noise":
        return Noise(self.squares - other.squares, self.df - other.df)

    @property
    def variance(self) -> float:
        return max(self.squares / self.df if self.df else 0.0, MIN_NOISE**2)

    def exceeds(self, other: "Noise", chance: float = CLEAR_CHANCE) -> bool:
        """Whether this variance is larger than the other, by the F test."""
        return bool(
            self.df
            and other.df
            and scipy.special.fdtrc(self.df, other.df, self.variance / other.variance) < chance
        )


def mean(values: Sequence[float]) -> float:
    return sum(values) / len(values)


def logs(values: Iterable[float]) -> list[float]:
    return list(map(math.log, values))
