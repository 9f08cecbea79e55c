"""The quartiles, whiskers and outliers of a box plot."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from apps.formats.model import Column

# Tukey's fences lie this many interquartile ranges beyond the box.
FENCE = 1.5


@dataclass(frozen=True)
class Box:
    n: int
    min: float
    q1: float
    median: float
    q3: float
    max: float
    whisker_low: float
    whisker_high: float
    outliers: tuple[float, ...]


def box(values: Sequence[float] | Column) -> Box:
    """Returns the box of the finite values.

    Quartiles interpolate linearly, and whiskers end at the last values within the fences.
    """
    ordered = np.sort(np.asarray(values, dtype=np.float64))
    ordered = ordered[np.isfinite(ordered)]
    if not len(ordered):
        raise ValueError("A box needs at least one value.")
    q1, median, q3 = np.quantile(ordered, [0.25, 0.5, 0.75]).tolist()
    within = (ordered >= q1 - FENCE * (q3 - q1)) & (ordered <= q3 + FENCE * (q3 - q1))
    return Box(
        n=len(ordered),
        min=float(ordered[0]),
        q1=q1,
        median=median,
        q3=q3,
        max=float(ordered[-1]),
        whisker_low=float(ordered[within][0]),
        whisker_high=float(ordered[within][-1]),
        outliers=tuple(ordered[~within].tolist()),
    )
