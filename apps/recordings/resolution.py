"""Recognises a metric that its monitor printed too coarsely to be used."""

import numpy as np

from apps.formats.model import Column

# User and system time are each rounded, so below this their sum may be a fifth off.
MIN_WHOLE_PERCENTS = 5


def is_in_whole_percents(metric: str, values: Column) -> bool:
    known = values[~np.isnan(values)]
    return metric.startswith("cpu.") and metric.endswith("_pct") and bool((known == known.round()).all())


def is_below_resolution(metric: str, values: Column) -> bool:
    known = values[~np.isnan(values)]
    return bool(len(known)) and is_in_whole_percents(metric, known) and known.mean() < MIN_WHOLE_PERCENTS
