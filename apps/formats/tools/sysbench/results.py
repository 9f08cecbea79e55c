"""From the values of a sysbench summary to a throughput, latencies and measures."""

from collections.abc import Mapping
from itertools import accumulate

from apps.formats.model import Measure
from apps.formats.scanning.intervals import MAX_VALUE
from apps.formats.scanning.notes import Notes
from apps.formats.tools.sysbench.summary import SysbenchSummary

# The upper edge of the histogram from which sysbench takes its percentile.
PERCENTILE_CEILING_MS = 100_000.0

# A value's unit, and whether lower is better.
_MEASURES = {
    "transactions": ("count", False),
    "events": ("count", False),
    "qps": ("qps", False),
    "errors": ("count", True),
    "errors_per_s": ("1/s", True),
    "reconnects": ("count", True),
    "unfinished": ("count", True),
    "operations_per_s": ("ops/s", False),
    "iops": ("IOPS", False),
    "reads_per_s": ("IOPS", False),
    "writes_per_s": ("IOPS", False),
    "fsyncs_per_s": ("IOPS", False),
    "read_mib_per_s": ("MiB/s", False),
    "written_mib_per_s": ("MiB/s", False),
}
_SUMS = {
    "qps": ("requests_per_s", "other_per_s"),  # before 1.0, "requests" leave out BEGIN and COMMIT
    "iops": ("reads_per_s", "writes_per_s"),
    "mib_per_s": ("read_mib_per_s", "written_mib_per_s"),
}


def with_totals(stats: Mapping[str, float]) -> dict[str, float]:
    """Adds the values that some versions print only in parts."""
    totals = {
        name: round(stats[first] + stats[second], 2)
        for name, (first, second) in _SUMS.items()
        if first in stats and second in stats
    }
    if stats.get("time_s") and "events" in stats:
        totals["eps"] = round(stats["events"] / stats["time_s"], 4)
    return totals | dict(stats)


def throughput(stats: Mapping[str, float], unit: str | None) -> tuple[float | None, str | None]:
    """Returns the whole run's throughput and its unit, which is `unit` if the intervals have one."""
    for name, its_unit in (("tps", "tps"), ("mib_per_s", "MiB/s"), ("eps", "eps")):
        if name in stats and unit in (None, its_unit):
            return stats[name], its_unit
    # Where a script prints no SQL statistics, an event is a transaction.
    if unit == "tps" and "eps" in stats:
        return stats["eps"], unit
    return None, unit


def workload(stats: Mapping[str, float]) -> str | None:
    return "memory" if "operations" in stats else "fileio" if "mib_per_s" in stats else None


def measures(stats: Mapping[str, float]) -> dict[str, Measure]:
    return {name: Measure(stats[name], *kind) for name, kind in _MEASURES.items() if name in stats}


def latencies_ms(summary: SysbenchSummary, notes: Notes) -> dict[str, float]:
    if summary.stats.get("events") == 0:
        return {}
    latencies = _histogram_percentiles_ms(summary.histogram)
    for name, value in summary.latency_ms.items():
        if value > MAX_VALUE:
            notes.warn(f"sysbench printed an impossible {name} latency; it is left out.")
            continue
        if name.startswith("p") and value == 0 and summary.latency_ms.get("min", 0) > 0.01:
            notes.warn(f"sysbench printed a {name} latency of 0, below its minimum; it is left out.")
            continue
        if name.startswith("p") and value == PERCENTILE_CEILING_MS:
            notes.warn(f"The {name} latency is at sysbench's ceiling of 100 s; the true value may be higher.")
        latencies[name] = value
    return latencies


def _histogram_percentiles_ms(histogram: Mapping[float, int]) -> dict[str, float]:
    buckets = sorted(histogram)
    reached = list(accumulate(histogram[bucket] for bucket in buckets))
    if not reached or not reached[-1]:
        return {}
    return {
        f"p{permille / 10:g}": next(
            bucket
            for bucket, count in zip(buckets, reached, strict=True)
            if count * 1000 >= permille * reached[-1]
        )
        for permille in (500, 950, 990, 999)
    }
