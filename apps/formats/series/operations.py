"""The operations of a run's mix: their columns in its series, and how they add up."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from apps.formats.model import Operation

# What a file may call an operation, and how many it may have.
NAME = r"[A-Za-z][\w-]{0,39}"
MAX_OPERATIONS = 50
# An option of the tools that also measure how their data is loaded.
PHASE, LOAD, RUN = "phase", "load", "run"

_MEASURE = re.compile(r"(.+):(throughput|errors|errors_per_s|latency_[\w.]+_ms)", re.S)


def operation_measure(operation: str, statistic: str) -> str:
    """Returns the name of an operation's series column or measure, such as `READ:latency_p99_ms`."""
    return f"{operation}:{statistic}"


def split_operation_measure(name: str) -> tuple[str | None, str]:
    """Splits such a name into the operation and the statistic. Any other name has no operation."""
    found = _MEASURE.fullmatch(name) if ":" in name and not name.startswith("each:") else None
    return (found[1], found[2]) if found else (None, name)


def with_phase(workload: str | None, options: Mapping[str, str]) -> str | None:
    """Returns the workload, with `load` added for a load phase, so that it is never pooled with a run."""
    if workload and options.get(PHASE) == LOAD and LOAD not in re.split(r"[\W_]+", workload.lower()):
        return f"{workload} {LOAD}"
    return workload


def overall_latency_ms(operations: Sequence[Operation]) -> dict[str, float]:
    """Returns the run's latencies.

    Percentiles cannot be combined, so several operations give only extremes and a mean.
    """
    timed = [one for one in operations if one.count]
    if len(timed) < 2:
        return dict(timed[0].latency_ms) if timed else {}
    shared = set.intersection(*(set(one.latency_ms) for one in timed))
    latency_ms = {}
    if "min" in shared:
        latency_ms["min"] = min(one.latency_ms["min"] for one in timed)
    if "avg" in shared:
        waited_ms = sum(one.latency_ms["avg"] * (one.count or 0) for one in timed)
        latency_ms["avg"] = round(waited_ms / sum(one.count or 0 for one in timed), 6)
    if "max" in shared:
        latency_ms["max"] = max(one.latency_ms["max"] for one in timed)
    return latency_ms


def added_up(clients: Sequence[Sequence[Operation]], shares: Sequence[float]) -> tuple[Operation, ...]:
    """Adds up the operations of parallel clients, each of which ran for its share of the time."""
    if not all(clients):
        return ()
    by_name = defaultdict(list)
    for operations, share in zip(clients, shares, strict=True):
        for one in operations:
            if not one.is_statement:
                by_name[one.name].append((one, share))
    return tuple(
        Operation(
            name,
            _total([one.count for one, _ in parts]),
            _total([one.throughput and one.throughput * share for one, share in parts]),
            parts[0][0].throughput_unit,
            overall_latency_ms([one for one, _ in parts]),
            _total([one.errors for one, _ in parts]),
        )
        for name, parts in by_name.items()
    )


def _total(values: Sequence[float | None]) -> float | None:
    return None if None in values else sum(value or 0 for value in values)
