"""Rolls samples up into the lowest, mean and highest value of each step of time."""

import numpy as np

from apps.formats.model import Column
from apps.telemetry.store.tables import INTERVAL_S, TIME_MS, Table

MEAN_DIGITS = 4


def column_names(metric: str) -> tuple[str, str, str, str]:
    return f"min {metric}", f"mean {metric}", f"max {metric}", f"count {metric}"


def roll_up(samples: Table, step_s: int) -> Table:
    """Returns one row for each step, timed at its middle."""
    steps, firsts = np.unique(samples[TIME_MS] // (step_s * 1000), return_index=True)
    rolled = {
        TIME_MS: (steps + 0.5) * step_s * 1000,
        INTERVAL_S: np.maximum.reduceat(samples[INTERVAL_S], firsts),
    }
    for metric in samples.keys() - rolled.keys():
        values = samples[metric]
        count = np.add.reduceat(~np.isnan(values), firsts, dtype=float)
        low, high = np.fmin.reduceat(values, firsts), np.fmax.reduceat(values, firsts)
        mean = np.add.reduceat(np.nan_to_num(values), firsts) / np.where(count, count, np.nan)
        columns = (low, np.clip(_rounded(mean), low, high), high, count)
        rolled.update(zip(column_names(metric), columns, strict=True))
    return rolled


def _rounded(means: Column) -> Column:
    """Rounds the means, whose full digits would not compress and would outweigh the samples."""
    sizes = np.abs(means[np.abs(means) > 0])
    if not len(sizes):
        return means
    return np.round(means, int(np.clip(MEAN_DIGITS - 1 - np.floor(np.log10(sizes.min())), 0, 15)))
