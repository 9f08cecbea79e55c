"""Medians in bulk: running, in blocks, and on the flanks of stretches."""

import numpy as np
from bottleneck import move_median
from numpy.typing import ArrayLike

from apps.analysis.arrays.stretches import Index, Stretches
from apps.formats.model import Column

# Enough samples for a steady median; few enough to stay local.
FLANK = 15
# Turns a median absolute deviation into the standard deviation of a normal distribution.
MAD_TO_SIGMA = 1.4826


def median_of(values: ArrayLike) -> float:
    """Returns what `np.median` does, in a fifth of its time on the short arrays that a run's analysis has."""
    ordered = np.sort(values, axis=None)
    if not len(ordered) or np.isnan(ordered[-1]):
        return np.nan
    return (float(ordered[(len(ordered) - 1) // 2]) + float(ordered[len(ordered) // 2])) / 2


def running_median(values: Column, reach: int = FLANK) -> Column:
    """Returns the median of the window centred on each value.

    The window narrows towards the ends, so that it follows a climb or a step exactly.
    """
    size = len(values)
    reach = min(reach, (size - 1) // 2)
    result = np.empty(size)
    if size:
        result[reach : size - reach] = move_median(values, 2 * reach + 1)[2 * reach :]
    # Row `at` holds the first `2 * at + 1` values from an end, and then infinities.
    at = np.arange(reach)
    is_within = np.arange(2 * reach) <= 2 * at[:, None]
    for source, target in ((values, result), (values[::-1], result[::-1])):
        target[:reach] = np.sort(np.where(is_within, source[: 2 * reach], np.inf))[at, at]
    return result


def block_medians(values: Column, width: int) -> Column:
    """Returns the median of each whole block. The remainder is left out."""
    blocks = np.sort(values[: len(values) // width * width].reshape(-1, width))
    return (blocks[:, (width - 1) // 2] + blocks[:, width // 2]) / 2


def working_rate(rate: Column, edges: Index, reach: Index | int) -> Column:
    """The rate at which most work is done in the `reach` intervals after each edge (before, if negative).

    This median is weighted by work, so other stalls in the flank do not lower it. 0 where there is no flank.
    """
    reaches = np.broadcast_to(reach, edges.shape)[:, None]
    reaches = np.clip(reaches, -edges[:, None], len(rate) - edges[:, None])
    at = edges[:, None] + np.floor(reaches * ((np.arange(FLANK) + 0.5) / FLANK)).astype(np.intp)
    samples = np.sort(rate[np.minimum(at, len(rate) - 1)])
    work = np.cumsum(samples, axis=1)
    middle = np.argmax(work >= work[:, -1:] / 2, axis=1)
    return np.where(reaches[:, 0] == 0, 0.0, samples[np.arange(len(edges)), middle])


def lower_flank(rate: Column, stretches: Stretches, reach: Index | int = FLANK) -> Column:
    """Returns the lower of the working rates before and after each stretch.

    A stretch has fallen and come back only if it is low against both of its sides.
    """
    return np.minimum(working_rate(rate, stretches.first, -reach), working_rate(rate, stretches.stop, reach))


def spread(values: Column) -> float:
    """Returns a robust standard deviation, which outliers do not inflate."""
    return MAD_TO_SIGMA * median_of(np.abs(values - median_of(values)))
