"""The raw file's requests, counted by the second in which each began, as BenchBase's own windows are."""

import numpy as np
from numpy.typing import NDArray

from apps.formats.files.documents import Unreadable
from apps.formats.model import Column
from apps.formats.tools.benchbase.rows import Requests

MAX_SECONDS = 2_000_000
PERCENTILES = {"p50": 0.5, "p95": 0.95, "p99": 0.99}


def seconds_of(requests: Requests) -> NDArray[np.int64]:
    since_s = requests.start_s - requests.start_s.min()
    if not requests.start_s.min():  # the first OLTPBench counts microseconds from the first request
        since_s = since_s / 1e6
    if since_s.max() > MAX_SECONDS:
        raise Unreadable("is BenchBase's raw file, but its times are too far apart to be one run")
    return np.asarray(since_s, np.int64)


def latency_ms(sorted_us: NDArray[np.int64]) -> dict[str, float]:
    ranked = {name: sorted_us[int(share * len(sorted_us))] for name, share in PERCENTILES.items()}
    stats_us = {"min": sorted_us[0], "avg": sorted_us.mean(), **ranked, "max": sorted_us[-1]}
    return {name: round(float(value) / 1000, 3) for name, value in stats_us.items()}


def by_second(seconds: NDArray[np.int64], latency_us: NDArray[np.int64], length: int) -> dict[str, Column]:
    counts = np.bincount(seconds, minlength=length)
    ordered_ms = latency_us[np.lexsort((latency_us, seconds))] / 1000
    firsts, is_busy = counts.cumsum() - counts, counts > 0
    mean_ms = np.bincount(seconds, latency_us, length) / np.where(is_busy, counts, np.nan) / 1000
    series = {"t_s": np.arange(1.0, length + 1), "throughput": counts.astype(float)}
    series["latency_avg_ms"] = mean_ms.round(3)
    for name, share in PERCENTILES.items():
        ranks = np.where(is_busy, firsts + (share * counts).astype(np.int64), 0)
        series[f"latency_{name}_ms"] = np.where(is_busy, ordered_ms[ranks], np.nan)
    return series
