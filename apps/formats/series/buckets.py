"""The buckets of latency histograms."""

import math

import numpy as np
from numpy.typing import NDArray

# There are 1,024 from 0.001 to 100,000 ms, each 1.8% above the one before.
LOWEST_MS = 0.001
LOG_STEP = math.log(1e8) / 1023


def bucket_numbers(latencies_ms: NDArray) -> NDArray[np.int64]:
    numbers: NDArray[np.int64] = np.rint(
        np.log(np.maximum(latencies_ms, LOWEST_MS) / LOWEST_MS) / LOG_STEP
    ).astype(np.int64)
    return numbers


def histogram_of(sorted_us: NDArray[np.int64], share: float) -> tuple[tuple[float, int], ...]:
    """Returns pairs of a bucket's latency in ms and its count.

    `share` is how much of the run the latencies are a sample of.
    """
    if not len(sorted_us):
        return ()
    first, last = bucket_numbers(sorted_us[[0, -1]] / 1000)
    values_ms = LOWEST_MS * np.exp(LOG_STEP * np.arange(first, last + 1))
    tops_us = (values_ms[:-1] * 1000 * math.exp(LOG_STEP / 2)).astype(np.int64)
    counts = np.diff(np.searchsorted(sorted_us, tops_us, side="right"), prepend=0, append=len(sorted_us))
    pairs = zip(values_ms.tolist(), counts.tolist(), strict=True)
    return tuple((round(value_ms, 3), round(count / share)) for value_ms, count in pairs if count)
