"""Keeps a recording to a size that can be stored in one row and explained at once."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np

from apps.recordings.model import MAX_VALUES, Recording

MAX_EVENTS = 5_000


def thinned(recording: Recording) -> Recording:
    return _with_means(_with_longest_events(recording))


def _with_longest_events(recording: Recording) -> Recording:
    """Keeps MAX_EVENTS of each kind, so that a flood of lock waits leaves the checkpoints alone."""
    if len(recording.events) <= MAX_EVENTS:
        return recording
    counts, kept = Counter[str](), []
    for event in sorted(recording.events, key=lambda event: event.start_s - event.end_s):
        counts[event.kind] += 1
        if counts[event.kind] <= MAX_EVENTS:
            kept.append(event)
    if len(kept) == len(recording.events):
        return recording
    warning = (
        f"Only the longest {MAX_EVENTS:,} events of a kind are kept, and "
        f"{len(recording.events) - len(kept):,} are left out. Cut the log to the time of the run."
    )
    return replace(recording, events=tuple(sorted(kept)), warnings=(*recording.warnings, warning))


def _with_means(recording: Recording) -> Recording:
    """Averages neighbouring samples, as few as it takes to get within MAX_VALUES."""
    group = math.ceil(len(recording.t_s) * len(recording.metrics) / MAX_VALUES)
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
