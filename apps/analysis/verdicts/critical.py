"""How large a difference must be, for a cell that borrows its noise from the other cells."""

from functools import lru_cache

import numpy as np
import scipy

from apps.formats.model import Column

# The false-alarm rate holds even if one cell is this many times noisier than the rest.
NOISIER = 3.0
# A larger comparison is allowed more such cells, by the root of its size.
CELLS_WITH_ONE_NOISY = 6
# Where some cells are seen to be that much noisier, more of the others are too and do not show it.
HIDDEN_PER_OUTLIER = 3
# Rounding degrees of freedom down to these keeps the cache small.
LADDER = (*range(21), 24, 28, 32, 40, 60, 100, 180, 400)
NODES = 48
# At each end of a 95% interval.
TAIL = 0.025


@lru_cache(maxsize=1024)
def student(df: float, chance: float) -> float:
    """Returns the t that is exceeded with this chance. With infinite `df`, it is the normal quantile."""
    return -float(scipy.special.stdtrit(df, chance))


def borrowed_margin(
    own: float, own_df: float, pool: float, pool_df: float, cells: int, outliers: int, chance: float
) -> float:
    """Returns the smallest difference that is called, in the units of the deviations `own` and `pool`.

    `chance` is for all of `cells` together.
    """
    own_df, pool_df = (max(step for step in LADDER if step <= df) for df in (own_df, pool_df))
    factor = _factor(own_df, pool_df, cells, outliers, chance)
    return float(_margin(factor, np.array(own), np.array(pool), _alone(own_df, cells, chance)))


def _alone(own_df: int, cells: int, chance: float) -> float:
    return student(own_df, chance / cells / 2) if own_df else np.inf


def _margin(factor: float, own: Column, pool: Column, alone: float) -> Column:
    """Returns the margin for a cell's own deviation and the pool's.

    It is flat while the cell looks like the pool and steep beyond, until the cell's own t test is narrower.
    The fourth power follows the Neyman-Pearson boundary between a true loss and a noisy cell.
    """
    margin: Column = np.minimum(
        factor * pool * np.sqrt(1 + (own / pool) ** 4 / 5), alone * np.maximum(own, pool)
    )
    return margin


def _deviations(df: int) -> tuple[Column, Column]:
    """Returns the values that an estimate of a unit deviation can take, and their probabilities."""
    if not df:
        return np.zeros(1), np.ones(1)
    values = np.sqrt(
        np.geomspace(scipy.special.chdtri(df, 1 - 1e-7), scipy.special.chdtri(df, 1e-7), NODES) / df
    )
    density = np.exp(df * (np.log(values) - (values**2 - 1) / 2))
    return values, density / density.sum()


@lru_cache(maxsize=4096)
def _factor(own_df: int, pool_df: int, cells: int, outliers: int, chance: float) -> float:
    """Returns the least factor at which the false alarms of all the cells add up to `chance`."""
    (own, own_weights), (pool, pool_weights) = _deviations(own_df), _deviations(pool_df)
    alone = _alone(own_df, cells, chance)
    noisy = min(max((cells / CELLS_WITH_ONE_NOISY) ** 0.5, 1.0) + HIDDEN_PER_OUTLIER * outliers, cells)

    def alarms(factor: float, noise: float) -> float:
        margins = _margin(factor, noise * own[:, None], pool[None, :], alone)
        return float(own_weights @ scipy.special.ndtr(-margins / noise) @ pool_weights)

    low, high = 1.0, 1000.0
    for _ in range(14):
        factor = (low * high) ** 0.5
        usual = alarms(factor, 1.0)
        if (cells - noisy) * usual + noisy * max(usual, alarms(factor, NOISIER)) > chance:
            low = factor
        else:
            high = factor
    return high
