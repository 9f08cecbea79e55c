"""Sums up a run's steady state as a mean of each metric, so that runs are compared without their samples."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from apps.analysis.arrays.intervals import Intervals
from apps.analysis.causes.model import Readings, Span
from apps.analysis.model import Analysis
from apps.collectors.catalogue import describe_metric, split_name
from apps.formats.model import Column
from apps.recordings.costs import MIN_COVERAGE, MIN_SAMPLES, group_by_origin
from apps.recordings.placing import PlacedRecording
from apps.recordings.resolution import is_in_whole_percents
from apps.recordings.run_context import RunContext
from apps.recordings.spacing import covered_spans

BLOCKS = 8
MAX_METRICS = 400
# The deviation of a value that is rounded to a whole number and hardly varies.
ROUNDING = 0.35
DATABASES = ("mysql.", "pg.")
LATENCIES = {"disk.read_latency_ms": "disk.reads_per_s", "disk.write_latency_ms": "disk.writes_per_s"}
# Of several disks, the busiest one's value stands for them.
BUSIEST = ("disk.busy_pct", "disk.queue_length")

Mean = tuple[float, float]  # with its standard error
HostInstance = tuple[str, str]  # a host and an instance


@dataclass(frozen=True)
class RunProfile:
    # Rates and counts are sums over hosts and instances, and shares and times are the highest.
    # The CPU metrics are those of the busiest host.
    means: dict[str, Mean] = field(default_factory=dict)
    # In the run's unit. None without intervals.
    between_stalls: float | None = None
    # Whether the busiest of several hosts has no database, while another has one.
    client_is_busiest: bool = False
    # How many hosts have CPU metrics.
    watched_hosts: int = 0


def profile_of(context: RunContext, analysis: Analysis, placed: Sequence[PlacedRecording]) -> RunProfile:
    steady = analysis.steady
    window = (steady.start_s, steady.end_s) if steady else (context.start_s, context.end_s)
    found: dict[str, dict[HostInstance, Mean]] = defaultdict(dict)
    for origin in group_by_origin(context, placed):
        own: dict[tuple[str, HostInstance], tuple[bool, Mean]] = {}
        for readings in origin:
            for metric, is_fine, mean in _means(readings, window):
                is_own = metric.startswith(DATABASES) and not metric.endswith(".cpu_pct")
                key = metric, (readings.host, readings.instance if is_own else "")
                if key not in own or is_fine > own[key][0]:
                    own[key] = is_fine, mean
        for (metric, instance), (_, mean) in own.items():
            found[metric][instance] = mean
    busy = found.get("cpu.busy_pct", {})
    busiest = max(busy, key=busy.__getitem__, default=None)
    servers = {host for metric in found if metric.startswith(DATABASES) for host, _ in found[metric]}
    # Those of one disk, table or wait come last, and are the first to go.
    names = sorted(found, key=lambda name: ":" in name)[:MAX_METRICS]
    return RunProfile(
        {name: _rounded(_combined(name, found[name], busiest)) for name in names},
        _between_stalls(context, analysis),
        bool(busiest and servers and busy.keys() - {busiest} and busiest[0] not in servers),
        len(busy),
    )


def _means(readings: Readings, window: Span) -> Iterator[tuple[str, bool, Mean]]:
    """Yields each metric that covers the window, whether it is printed finely, and its mean."""
    from_s, until_s = covered_spans(readings.t_s, *window)
    lengths_s = until_s - from_s
    # A sample across an edge holds time in which the benchmark did not run as it does within.
    is_inside = np.isclose(lengths_s, np.subtract(*covered_spans(readings.t_s, -np.inf, np.inf)[::-1]))
    means = {}
    for metric, values in readings.metrics.items():
        seen = ~np.isnan(values) & (lengths_s > 0)
        is_covered = lengths_s[seen].sum() >= MIN_COVERAGE * (window[1] - window[0])
        if is_covered and (seen := seen & is_inside).sum() >= MIN_SAMPLES:
            mean, error = _mean(values[seen], lengths_s[seen])
            is_coarse = is_in_whole_percents(metric, values[seen])
            means[metric] = mean, math.hypot(error, ROUNDING * is_coarse * (values[seen].std() < 1))
            yield metric, not is_coarse, means[metric]
    for quantity in BUSIEST:
        if disks := [mean for metric, mean in means.items() if metric.startswith(f"{quantity}:")]:
            yield quantity, True, max(disks)
    for latency, requests in LATENCIES.items():
        if mean_latency := _latency(readings, latency, requests, lengths_s * is_inside, means):
            yield latency, True, mean_latency


def _mean(values: Column, weights: Column) -> Mean:
    """Returns the weighted mean and its standard error.

    The error is from the steps between batch means, since neighbouring samples are correlated and a trend is
    not noise.
    """
    starts = np.linspace(0, len(values), min(len(values), BLOCKS), endpoint=False).astype(np.intp)
    blocks = np.add.reduceat(values * weights, starts) / np.add.reduceat(weights, starts)
    return float(values @ weights / weights.sum()), math.sqrt(np.mean(np.diff(blocks) ** 2) / 2 / len(blocks))


def _latency(
    readings: Readings, latency: str, requests: str, lengths_s: Column, means: dict[str, Mean]
) -> Mean | None:
    """Returns the mean latency of a request to any disk, weighted by the number of requests."""
    counts, waits_ms = np.zeros((2, len(lengths_s)))
    for metric, values in readings.metrics.items():
        quantity, disk = split_name(metric)
        if quantity == latency and (rate := f"{requests}:{disk}" if disk else requests) in means:
            own = np.where(np.isnan(values), 0, np.nan_to_num(readings.metrics[rate])) * lengths_s
            counts, waits_ms = counts + own, waits_ms + own * np.nan_to_num(values)
    seen = counts > 0
    return _mean(waits_ms[seen] / counts[seen], counts[seen]) if seen.sum() >= MIN_SAMPLES else None


def _combined(metric: str, means: dict[HostInstance, Mean], busiest: HostInstance | None) -> Mean:
    """Combines a metric's means on several hosts and instances into one."""
    if metric.startswith(("cpu.", "procs.running")) and not metric.endswith("_per_s") and busiest in means:
        return means[busiest]
    if metric.endswith("_per_s") or metric.startswith("procs.") or describe_metric(metric).additive:
        return sum(mean for mean, _ in means.values()), math.hypot(*(error for _, error in means.values()))
    return max(means.values())


def _rounded(mean: Mean) -> Mean:
    value, error = np.nan_to_num(mean, posinf=1e300, neginf=-1e300).clip(-1e300, 1e300)
    return float(f"{value:.5g}"), float(f"{error:.2g}")


def _between_stalls(context: RunContext, analysis: Analysis) -> float | None:
    """Returns the steady throughput without the stalls and dips."""
    if not (steady := analysis.steady):
        return None
    falls = [(one.start_s, one.end_s) for one in analysis.findings if one.kind in ("stall", "dip")]
    if not falls:
        return steady.throughput
    return Intervals.of(context.trace).without(falls).mean(steady.start_s, steady.end_s)
