"""Whether some intervals and a summary can be those of one run."""

import numpy as np

from apps.formats.tools.pgbench.summary import PgbenchSummary
from apps.formats.tools.pgbench.timeline import PgbenchIntervals


def allows(summary: PgbenchSummary, timeline: PgbenchIntervals) -> bool:
    """Whether nothing contradicts their being one run.

    The intervals never hold more transactions than the summary.
    """
    counted, elapsed_s = summary.get("transactions"), summary.elapsed_s
    if counted is None or elapsed_s is None:
        return True
    if timeline.end_s > elapsed_s + timeline.step_s + 1:
        return False
    return timeline.transactions <= counted + _rounding(timeline) and (
        timeline.start_s > 0 or counted - timeline.transactions <= _unreported(timeline, elapsed_s)
    )


def confirms(summary: PgbenchSummary, timeline: PgbenchIntervals) -> bool:
    """Whether the length, the count and the latency all agree, as far as the intervals can show them."""
    counted, elapsed_s = summary.get("transactions"), summary.elapsed_s
    if not counted or not elapsed_s or timeline.start_s > 0:
        return False
    if abs(elapsed_s - timeline.end_s) > timeline.step_s + 1:
        return False
    if timeline.source == "transactions" and not timeline.sampled:
        logged = timeline.measures["transactions"].value, timeline.clients
        return logged == (counted, summary.get("clients")) and _same_latency(summary, timeline)
    # Progress needs -P, which also makes pgbench print a standard deviation.
    if timeline.source == "progress" and "latency_stddev_ms" not in summary.stats:
        return False
    return allows(summary, timeline) and _same_latency(summary, timeline)


def _rounding(timeline: PgbenchIntervals) -> float:
    """Returns by how much the intervals' count may be off, through rounding or sampling."""
    if timeline.sampled:
        return 0.1 * timeline.transactions
    if timeline.source != "progress":
        return 0.5
    return 0.005 * timeline.transactions + 0.05 * (
        timeline.end_s + float(timeline.series["throughput"].max())
    )


def _unreported(timeline: PgbenchIntervals, elapsed_s: float) -> float:
    """Returns the most transactions that can have followed the last interval."""
    tail_s = max(elapsed_s - timeline.end_s, 0) + 0.1
    if timeline.source == "aggregates":
        tail_s += timeline.step_s + 1  # its first interval begins before the run does
    return 1.5 * tail_s * float(timeline.series["throughput"].max()) + _rounding(timeline)


def _same_latency(summary: PgbenchSummary, timeline: PgbenchIntervals) -> bool:
    printed, averages = summary.get("latency_avg_ms"), timeline.series.get("latency_avg_ms")
    if not printed or averages is None:
        return True
    weights = np.diff(timeline.series["t_s"], prepend=0.0) * timeline.series["throughput"]
    mean_ms = float(np.nansum(averages * weights)) / (timeline.transactions or 1)
    # Without a deviation the average was not measured, but worked out as if no client ever waited.
    lowest_ms = 0.9 * printed if "latency_stddev_ms" in summary.stats else 0
    return lowest_ms - 0.001 <= mean_ms <= 1.1 * printed + 0.001
