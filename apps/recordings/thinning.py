"""Keeps a recording to a size that can be stored in one row and explained at once."""

import math
from dataclasses import replace

import numpy as np

from apps.recordings.model import MOST_VALUES, Recording


def thinned(recording: Recording) -> Recording:
    """Past MOST_VALUES, each few samples become their mean."""
    group = math.ceil(len(recording.t_s) * len(recording.metrics) / MOST_VALUES)
    if group <= 1:
        return recording
    firsts = np.arange(0, len(recording.t_s), group)
    metrics = {}
    for name, column in recording.metrics.items():
        counts = np.add.reduceat(~np.isnan(column), firsts, dtype=float)
        means = np.add.reduceat(np.nan_to_num(column), firsts) / np.where(counts, counts, np.nan)
        metrics[name] = means.round(3)
    warnings = (*recording.warnings, f"These are means of {group} samples each.")
    return replace(
        recording, t_s=np.maximum.reduceat(recording.t_s, firsts), metrics=metrics, warnings=warnings
    )
