"""A recording's telemetry, cut down to what a user with fewer or slower sources would have."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from apps.analysis.causes.model import Readings
from apps.analysis.causes.source import RATE

VMSTAT = (
    r"procs\.(running|blocked)|mem\.(MemFree|Buffers|Cached|swap_used)|vm\.swap_.*"
    r"|disk\.(read|written)_bytes_per_s|cpu\.((user|system|idle|iowait|steal|busy)_pct|\w+_per_s)"
)
# What SHOW GLOBAL STATUS lacks.
NOT_STATUS = r"binlog\.(file_number|position_bytes|rotations_per_s)|locks\.metadata|checkpoint\.sync|cpu_pct"


def only(pattern: str, readings: list[Readings]) -> list[Readings]:
    """Returns only the matching metrics, as an uploaded file has them: without the polls that hung."""
    kept = []
    for source in readings:
        if metrics := {
            name: values for name, values in source.metrics.items() if re.fullmatch(pattern, name)
        }:
            kept.append(Readings(source.host, source.instance, source.t_s, metrics))
    return kept


def slower(interval_s: int, source: Readings) -> Readings:
    """The first sample of each interval, with rates averaged since the one before."""
    kept = np.flatnonzero(np.diff(source.t_s // interval_s, prepend=-np.inf))
    t_s, lengths_s = source.t_s[kept], np.diff(source.t_s, prepend=source.t_s[0])
    metrics = {}
    for name, values in source.metrics.items():
        if RATE.fullmatch(name):
            totals = np.cumsum(np.nan_to_num(values) * lengths_s)[kept]
            metrics[name] = np.concatenate(([np.nan], np.diff(totals) / np.diff(t_s)))
        else:
            metrics[name] = values[kept]
    asked = [(interval_s * -(-start_s // interval_s), end_s) for start_s, end_s in source.unanswered]
    hung = tuple((start_s, end_s) for start_s, end_s in asked if end_s - start_s > 1)
    return replace(source, t_s=t_s, metrics=metrics, unanswered=hung)


VIEWS: dict[str, Callable[[list[Readings]], list[Readings]]] = {
    "All sources, every second": lambda readings: readings,
    "All sources, every 10 s": lambda readings: [slower(10, source) for source in readings],
    "The host alone": lambda readings: [source for source in readings if not source.instance],
    "The databases alone": lambda readings: [source for source in readings if source.instance],
    "What vmstat has": partial(only, VMSTAT),
    "What /proc/meminfo has": partial(only, r"mem\.[A-Z]\w*"),
    "What mysqladmin has": partial(only, rf"mysql\.(?!{NOT_STATUS}).*"),
}
