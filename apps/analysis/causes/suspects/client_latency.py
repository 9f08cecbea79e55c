"""The latency that the benchmark itself saw in a window, and beside it."""

import numpy as np

from apps.analysis.causes.case import Case
from apps.analysis.causes.windows import STEADY_SAMPLES


def client_latency_ms(case: Case) -> tuple[float, float] | None:
    """Returns the benchmark's median latency in the window and outside it.

    An interval in which nothing finished has no latency.
    """
    trace, window = case.evidence.trace, case.window
    if trace.latency_ms is None:
        return None
    first, start, end, stop = np.searchsorted(
        trace.t_s, (window.reference[0], window.start_s, window.end_s, window.reference[1]), side="right"
    )
    near = np.arange(
        max(first, min(start, stop) - STEADY_SAMPLES), min(stop, max(end, first) + STEADY_SAMPLES)
    )
    during, usual = trace.latency_ms[start:end], trace.latency_ms[near[(near < start) | (near >= end)]]
    during, usual = during[during > 0], usual[usual > 0]
    return (float(np.median(during)), float(np.median(usual))) if len(during) and len(usual) else None
