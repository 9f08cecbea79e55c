"""The measurements that YCSB prints at the end: `[READ], Operations, 1000`."""

import re
from collections import Counter

import numpy as np

from apps.formats.model import Operation
from apps.formats.series.buckets import LOG_STEP, LOWEST_MS, bucket_numbers
from apps.formats.series.operations import MAX_OPERATIONS

OVERALL = "OVERALL"
_SUCCESS = ("Return=OK", "Return=0", "Return=BATCHED_OK")
_FAILURE = re.compile(
    r"(.+)-(?:FAILED|ERROR|NOT_FOUND|NOT_IMPLEMENTED|UNEXPECTED_STATE|BAD_REQUEST|FORBIDDEN|SERVICE_UNAVAILABLE)"
)
_LATENCY = re.compile(r"(Average|Min|Max|[\d.]{1,7}(?:th|st|nd|rd)?Percentile)Latency\((us|ms)\)")
_RAW_LATENCY = re.compile(r"Average|Min|Max|p[\d.]{1,7}")  # in microseconds
_WORDS = {"Average": "avg", "Min": "min", "Max": "max"}


def failing(name: str) -> str | None:
    """Returns the operation whose failures are measured under that name, if any."""
    found = None if name.startswith("Intended-") else _FAILURE.fullmatch(name)
    return found[1] if found else None


def is_work(name: str) -> bool:
    """Whether it counts in the throughput, unlike failures, cleanup and what is measured a second time."""
    is_apart = name in (OVERALL, "CLEANUP", "VERIFY", "READ-MODIFY-WRITE") or name.startswith("Intended-")
    return not (is_apart or name.startswith("TOTAL_GC") or _FAILURE.fullmatch(name))


class YcsbSummary:
    def __init__(self) -> None:
        self._stats: dict[str, dict[str, float]] = {}

    def __bool__(self) -> bool:
        return bool(self._stats)

    def add(self, name: str, label: str, value: float) -> None:
        if name in self._stats or len(self._stats) < MAX_OPERATIONS:
            self._stats.setdefault(name, {})[label] = value

    def get(self, name: str, label: str) -> float | None:
        return self._stats.get(name, {}).get(label)

    @property
    def throughput(self) -> float | None:
        return self.get(OVERALL, "Throughput(ops/sec)")

    @property
    def duration_s(self) -> float | None:
        return (self.get(OVERALL, "RunTime(ms)") or 0) / 1000 or None

    def operations(self) -> tuple[Operation, ...]:
        names = dict.fromkeys(failing(name) or name for name in self._stats)
        shown = (name for name in names if name != "CLEANUP" and not _FAILURE.fullmatch(name))
        return tuple(filter(None, map(self._operation, shown)))

    def _operation(self, name: str) -> Operation | None:
        stats = self._stats.get(name, {})
        returns = {label: count for label, count in stats.items() if label.startswith("Return=")}
        # Later versions measure failures apart, and earlier ones only count what was returned.
        apart = sum(self._count(other) or 0 for other in self._stats if failing(other) == name)
        errors = max(apart, sum(count for label, count in returns.items() if label not in _SUCCESS))
        count = sum(returns.get(label, 0) for label in _SUCCESS) if returns else self._count(name)
        if not (count or errors):
            return None
        rate = round((count or 0) / self.duration_s, 6) if self.duration_s else None
        return Operation(name, count or 0, rate, "ops/s", _latency_ms(stats), errors)

    def _count(self, name: str) -> float | None:
        return self.get(name, "Operations") or self.get(name, "Total Operations")

    def histogram(self) -> tuple[tuple[float, int], ...]:
        """Returns the latency histogram of all the work.

        A time series is printed the same way, but its values add up to no count.
        """
        counts: Counter[float] = Counter()
        for name in filter(is_work, self._stats):
            stats = self._stats[name]
            buckets = {int(label): count for label, count in stats.items() if label.isdecimal()}
            beyond = [count for label, count in stats.items() if label.startswith(">")]
            if sum(buckets.values()) + sum(beyond) != (self._count(name) or 0):
                return ()
            # Such buckets are whole milliseconds, and each is put at its upper limit.
            if beyond or [*buckets][:2] in ([0], [0, 1]):
                counts.update({bucket + 1.0: int(count) for bucket, count in buckets.items()})
                counts[_latency_ms(stats).get("max", len(buckets) + 1.0)] += int(sum(beyond))
                continue
            numbers = bucket_numbers(np.array([*buckets], float) / 1000)
            for value_ms, count in zip(LOWEST_MS * np.exp(LOG_STEP * numbers), buckets.values(), strict=True):
                counts[round(float(value_ms), 3)] += int(count)
        return tuple(sorted((+counts).items()))


def _latency_ms(stats: dict[str, float]) -> dict[str, float]:
    """Returns the latencies.

    A percentile of 0 only says that it lies within the first millisecond, and is left out.
    """
    latency_ms = {}
    for label, value in stats.items():
        if found := _LATENCY.fullmatch(label):
            name = _WORDS.get(found[1]) or f"p{found[1].rstrip('Pcdehilnrst').removesuffix('.0')}"
            latency_ms[name] = round(value / (1000 if found[2] == "us" else 1), 6)
        elif _RAW_LATENCY.fullmatch(label):
            latency_ms[_WORDS.get(label, label)] = round(value / 1000, 6)
    return {name: value for name, value in latency_ms.items() if value > 0}
