"""Works out the interval of samples, and the time that each covers."""

import numpy as np

from apps.analysis.arrays.medians import median_of
from apps.formats.model import Column

MAX_STEP = 3  # intervals; a longer wait for the next sample is a gap


def interval_of(t_s: Column) -> float | None:
    return round(median_of(np.diff(t_s)), 3) if len(t_s) > 1 else None


def covered_spans(t_s: Column, start_s: float, end_s: float) -> tuple[Column, Column]:
    """Returns the start and end of the time that each sample covers, clipped to the limits.

    A sample after a gap covers none.
    """
    interval_s = interval_of(t_s) or 0.0
    steps_s = np.diff(t_s, prepend=t_s[:1] - interval_s)
    from_s = t_s - np.where(steps_s <= MAX_STEP * interval_s, steps_s, 0)
    return np.clip(from_s, start_s, end_s), np.clip(t_s, start_s, end_s)
