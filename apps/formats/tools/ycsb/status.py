"""The status lines of `-s`. Their count of operations is cumulative, and the other values are not."""

import math
from dataclasses import dataclass

from apps.formats.scanning.intervals import Row
from apps.formats.scanning.lines import LogLine, pattern, to_float
from apps.formats.scanning.tool import LiveInterval, ProgressState
from apps.formats.series.operations import MAX_OPERATIONS, NAME, operation_measure
from apps.formats.tools.ycsb.summary import failing, is_work

_LINE = pattern(
    r"(?:(?P<stamp>\d{4}-\d\d-\d\d \d\d:\d\d:\d\d):(?P<ms>\d{3}) |(?<![\d.]))"
    r"(?P<seconds>\d{1,9}) sec: (?P<total>\d{1,13}) operations;(?: (?P<rate><N>) current ops/sec)?"
)
_OPERATION = pattern(rf"\[({NAME}):? ([^\]]*)\]")
_STAT = pattern(r"(?<![\w.])([\w.()]{1,20})=(<N>)")
_LATENCIES = {"Avg": "avg", "AverageLatency(us)": "avg", "99": "p99", "Max": "max"}
# The seconds are rounded down, which matters where an interval is cut short.
_ROUNDING_S = 0.2


@dataclass(frozen=True)
class Status:
    stamp: str  # by the client's clock, in its own zone
    seconds: float
    total: float
    rate: float | None
    rest: str

    def is_shorter_than(self, other: "Status") -> bool:
        own, others = ({name for name, _ in _OPERATION.findall(one.rest)} for one in (self, other))
        return not own >= others

    def end_s(self, before_s: float, total_before: float) -> float:
        """Returns the interval's end.

        The last line comes as the run ends, perhaps within the second of the line before.
        """
        exact_s = before_s + (self.total - total_before) / self.rate if self.rate else math.inf
        is_off = self.seconds <= before_s or exact_s > self.seconds + _ROUNDING_S
        if is_off and self.seconds <= exact_s < self.seconds + 1:
            return round(max(exact_s, before_s + 0.001), 3)
        return max(self.seconds, round(before_s + 0.001, 3))

    def rate_since(self, before_s: float, total_before: float) -> float:
        if self.rate is not None:
            return self.rate
        return round(max(self.total - total_before, 0) / (self.end_s(before_s, total_before) - before_s), 3)

    def interval(self, before_s: float, total_before: float) -> Row:
        row = {
            "t_s": self.end_s(before_s, total_before),
            "throughput": self.rate_since(before_s, total_before),
        }
        parts = {
            name: {label: to_float(value) for label, value in _STAT.findall(stats)}
            for name, stats in _OPERATION.findall(self.rest)[:MAX_OPERATIONS]
        }
        length_s, done, waited_us = row["t_s"] - before_s, 0.0, 0.0
        for name, stats in parts.items():
            count = stats.get("Count")
            if (operation := failing(name)) and count:
                for column in ("errors_per_s", operation_measure(operation, "errors_per_s")):
                    row[column] = round(row.get(column, 0) + count / length_s, 3)
            if not is_work(name):
                continue
            if count is not None:
                row[operation_measure(name, "throughput")] = round(count / length_s, 3)
                done, waited_us = done + count, waited_us + count * stats.get("Avg", 0)
            for label in stats.keys() & _LATENCIES.keys():
                row[operation_measure(name, f"latency_{_LATENCIES[label]}_ms")] = round(
                    stats[label] / 1000, 6
                )
            row["latency_max_ms"] = max(row.get("latency_max_ms", 0), stats.get("Max", 0) / 1000)
        if done:
            row["latency_avg_ms"] = round(waited_us / done / 1000, 6)
        return dict(sorted(row.items()))


def find_status(text: str) -> Status | None:
    found = _LINE.search(text) if " operations;" in text else None
    if found is None:
        return None
    stamp = f"{found['stamp']}.{found['ms']}" if found["stamp"] else ""
    rate = to_float(found["rate"]) if found["rate"] else None
    return Status(stamp, float(found["seconds"]), float(found["total"]), rate, text[found.end() :])


def progress(line: LogLine, memory: ProgressState, stamp_s: float) -> LiveInterval | None:
    if (status := find_status(line.text)) is None:
        return None
    before = memory.get("before", [0, 0])
    if not status.seconds or status.seconds < int(before[0]):
        memory["before"] = [0, 0]
        return None
    if [status.seconds, status.total] == [int(before[0]), before[1]]:
        return None  # it went to both standard output and standard error
    memory["before"] = [status.end_s(*before), status.total]
    return LiveInterval(status.end_s(*before), status.rate_since(*before), "ops/s")
