"""Works out what a transaction cost the run's hosts, counting all that they did in the steady window."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from apps.analysis.arrays.intervals import Intervals
from apps.analysis.causes.model import Readings, Span
from apps.collectors.mysql.status import BINLOG, BINLOG_COMMITS, PADDED_REDO, REDO
from apps.collectors.registry import HISTORY_KINDS
from apps.formats.model import Column, Measure
from apps.formats.tables.units import period_s
from apps.recordings.placing import PlacedRecording
from apps.recordings.resolution import MIN_WHOLE_PERCENTS, is_below_resolution
from apps.recordings.run_context import RunContext
from apps.recordings.spacing import covered_spans

# With less, the part that was seen may not stand for the whole.
MIN_COVERAGE = 0.8
MIN_SAMPLES = 3
DIGITS = 5
POLL_FOR_LOG = "A mysql:// source with the usual grants does."


@dataclass(frozen=True)
class CostDefinition:
    title: str
    unit: str
    metrics: tuple[str, ...]  # added up


CPU, LOG = "cpu_per_transaction", "log_written_per_transaction"
COSTS = {
    CPU: CostDefinition("CPU per transaction", "ms", ("cpu.busy_pct",)),
    "context_switches_per_transaction": CostDefinition(
        "Context switches per transaction", "", ("cpu.context_switches_per_s",)
    ),
    "disk_read_per_transaction": CostDefinition(
        "Disk read per transaction", "bytes", ("disk.read_bytes_per_s",)
    ),
    "disk_written_per_transaction": CostDefinition(
        "Disk written per transaction", "bytes", ("disk.written_bytes_per_s",)
    ),
    LOG: CostDefinition(
        "Log written per transaction",
        "bytes",
        (REDO, BINLOG, "pg.wal.written_bytes_per_s"),
    ),
}
TITLES = {name: cost.title for name, cost in COSTS.items()}

# Up to each of some times: the work done, and the seconds in which the benchmark reported.
Work = Callable[[Column], tuple[Column, Column]]


def costs_of(
    context: RunContext, window: Span | None, placed: Sequence[PlacedRecording]
) -> dict[str, Measure]:
    """Returns the costs per transaction, by name.

    Each comes from one origin, since a file, Prometheus and a poll may all describe the same server.
    """
    origins = group_by_origin(context, placed)
    return {name: cost for origin in origins for name, cost in _costs(context, window, origin).items()}


def absent_costs(
    found: Collection[str], window: Span | None, placed: Sequence[PlacedRecording]
) -> dict[str, str]:
    """Returns why each missing cost is missing, for the costs whose metrics some telemetry has."""
    reasons = {}
    for name in COSTS.keys() - {*found}:
        sources = [one.readings for one in placed if one.readings.metrics.keys() & COSTS[name].metrics]
        if name == CPU and sources and all(_is_coarse(one, "cpu.busy_pct", window) for one in sources):
            reasons[name] = (
                f"The monitor prints whole percents, and the CPUs were under {MIN_WHOLE_PERCENTS}% busy. "
                "mpstat and sar print hundredths."
            )
        elif name == CPU and sources and not any("cpu.count" in one.readings.metrics for one in placed):
            reasons[name] = "The telemetry does not give the number of CPUs. iostat and mpstat do."
        elif name == LOG and (reason := _missing_log_reason(sources, window)):
            reasons[name] = reason
        elif sources:
            reasons[name] = (
                f"Its telemetry does not cover {MIN_COVERAGE:.0%} of the steady state on every host."
            )
    return dict(sorted(reasons.items()))


def group_by_origin(context: RunContext, placed: Sequence[PlacedRecording]) -> list[list[Readings]]:
    """Groups the telemetry that is placed well enough for a mean: files, then Prometheus, then polls."""
    usable = [one for one in placed if not one.is_doubtful or _lasts_as_long(one, context)]
    origins: list[list[Readings]] = [[], [], []]
    for one in usable:
        origins[0 if one.recording.is_file else 1 if one.recording.kind in HISTORY_KINDS else 2].append(
            one.readings
        )
    return origins


def _is_coarse(readings: Readings, metric: str, window: Span | None) -> bool:
    return is_below_resolution(metric, _within(readings, metric, window))


def _within(readings: Readings, metric: str, window: Span | None) -> Column:
    start_s, end_s = window or (-np.inf, np.inf)
    return readings.metrics[metric][(readings.t_s > start_s) & (readings.t_s <= end_s)]


def _missing_log_reason(readings: Sequence[Readings], window: Span | None) -> str | None:
    """Returns why some MySQL server's log bytes (redo by LSN, plus binlog) are incomplete, or None."""
    servers = defaultdict(list)
    for one in readings:
        servers[one.host, one.instance].append(one)
    for own in servers.values():
        known = {name for one in own for name in one.metrics}
        if REDO not in known:
            continue
        growing = {
            name
            for one in own
            for name in one.metrics.keys() & {BINLOG, BINLOG_COMMITS}
            if (_within(one, name, window) > 0).any()
        }
        if growing == {BINLOG_COMMITS}:
            return f"The binlog is on, but the telemetry does not give its bytes. {POLL_FOR_LOG}"
        if not known & {BINLOG, BINLOG_COMMITS}:
            return f"The telemetry does not say whether a binlog is written too. {POLL_FOR_LOG}"
        if PADDED_REDO in known:
            return f"The telemetry does not give the redo without its padding. {POLL_FOR_LOG}"
    return None


def _lasts_as_long(placed: PlacedRecording, context: RunContext) -> bool:
    """Whether the recording is hardly longer than the run, so that its offset barely affects a mean."""
    t_s = placed.recording.t_s
    return bool(t_s[-1] - t_s[0] <= 1.1 * (context.end_s - context.start_s) + 5)


def _costs(context: RunContext, window: Span | None, readings: Sequence[Readings]) -> dict[str, Measure]:
    """Returns the costs that one origin gives.

    A sum that lacks a part would flatter the run, and is left out.
    """
    start_s, end_s = window or (context.start_s, context.end_s)
    work = _work_of(context) if readings else None
    if work is None or end_s <= start_s:
        return {}
    found = {}
    for name, cost in COSTS.items():
        parts = list(_parts(name, readings, (start_s, end_s), work))
        # A host need not have a database, but each has its CPUs and disks.
        if name == LOG:
            is_whole = not _missing_log_reason(readings, (start_s, end_s))
        else:
            is_whole = len({host for host, _ in parts}) >= len(set(context.hosts))
        if parts and is_whole and np.isfinite(total := sum(part for _, part in parts)) and total >= 0:
            total *= period_s(context.trace.unit)  # work is rate times seconds, also for a rate per minute
            found[name] = Measure(float(f"{total:.{DIGITS}g}"), cost.unit, lower_is_better=True)
    return found


def _work_of(context: RunContext) -> Work | None:
    trace = context.trace
    if len(trace.t_s) and len(intervals := Intervals.of(trace)):
        return intervals.until
    return (lambda times_s: (times_s * (trace.overall or 0), times_s)) if trace.overall else None


def _parts(name: str, readings: Sequence[Readings], window: Span, work: Work) -> Iterator[tuple[str, float]]:
    """Yields the host and the cost of each host or database, from the source that saw most of the window.

    The cost is NaN if no source saw enough.
    """
    candidates: dict[tuple[str, str, str], list[tuple[float, float]]] = defaultdict(list)
    for one in readings:
        for metric in one.metrics.keys() & COSTS[name].metrics:
            instance = one.instance if metric.startswith(("mysql.", "pg.")) else ""
            scale = 10 * _cpu_count(one.host, readings) if name == CPU else 1  # 1% of a CPU is 10 ms a second
            seen = _per_transaction(one.t_s, one.metrics[metric] * scale, window, work)
            candidates[one.host, instance, metric].append(
                (0, np.nan) if _is_coarse(one, metric, window) else seen
            )
    for (host, _, _), seen_by_each in candidates.items():
        yield host, max(seen_by_each, key=lambda seen: seen[0])[1]


def _cpu_count(host: str, readings: Sequence[Readings]) -> float:
    counts = (one.metrics["cpu.count"] for one in readings if one.host == host and "cpu.count" in one.metrics)
    return next((float(np.nanmedian(count)) for count in counts), np.nan)


def _per_transaction(t_s: Column, per_s: Column, window: Span, work: Work) -> tuple[float, float]:
    """Returns the seconds that the samples cover, and the metric's total divided by the work done in them."""
    from_s, until_s = covered_spans(t_s, *window)
    amounts, reported_s = np.subtract(work(until_s), work(from_s))
    seen = ~np.isnan(per_s) & (until_s > from_s) & np.isclose(reported_s, until_s - from_s)
    lengths_s = (until_s - from_s)[seen]
    done = float(amounts[seen].sum())
    if seen.sum() < MIN_SAMPLES or lengths_s.sum() < MIN_COVERAGE * (window[1] - window[0]) or done <= 0:
        return 0.0, np.nan
    return float(lengths_s.sum()), float(per_s[seen] @ lengths_s) / done
