"""The line that is printed for each interval, with the count of each transaction type."""

from dataclasses import dataclass

from apps.formats.scanning.intervals import Row
from apps.formats.scanning.lines import LogLine, pattern, to_float
from apps.formats.scanning.tool import LiveInterval, ProgressState
from apps.formats.series.operations import operation_measure

TRANSACTIONS = ("New-Order", "Payment", "Order-Status", "Delivery", "Stock-Level")

_COUNT = r"(\d{1,10})"
# The percent signs are unescaped in its format string, so some C libraries drop them.
_PERCONA = pattern(
    rf"(?<![\d.]){_COUNT}, trx: {_COUNT}, 95%?: (<N?>), 99%?: (<N?>), max_rt: (<N?>)"
    + rf", {_COUNT}\|(<N?>)" * 4
)
# Its latencies are left out. From build to build they are seconds, or milliseconds of the client's own CPU,
# at the 90th, 95th or 99th percentile, and the line does not show which.
_OLD = pattern(rf"(?<![\d.]){_COUNT}" + rf", {_COUNT}(?:\(\d+\))?:<N?>(?:\|<N?>)?(?:\(<N?>\))?" * 5)
LOOKS_LIKE_REPORT = pattern(r"^\d+, (?:trx: |\d+\(\d+\):)")


@dataclass(frozen=True)
class TpccMysqlReport:
    t_s: float
    counts: list[float]
    latency_ms: Row

    def interval(self, length_s: float) -> Row:
        rates = [round(60 * count / length_s, 3) for count in self.counts]
        each = {
            operation_measure(name, "throughput"): rate
            for name, rate in zip(TRANSACTIONS, rates, strict=True)
        }
        return {"t_s": self.t_s, "throughput": rates[0], **each, **self.latency_ms}


def find_report(text: str) -> TpccMysqlReport | None:
    if ", trx: " in text and (found := _PERCONA.search(text)):
        t_s, count, p95, p99, *rest = map(to_float, found.groups())
        latency_ms = {"latency_p95_ms": p95, "latency_p99_ms": p99, "latency_max_ms": rest[0]}
        for name, slowest_ms in zip(TRANSACTIONS, rest[::2], strict=True):
            latency_ms[operation_measure(name, "latency_max_ms")] = slowest_ms
        return TpccMysqlReport(t_s, [count, *rest[1::2]], latency_ms)
    if text.count(":") >= len(TRANSACTIONS) and (found := _OLD.search(text)):
        t_s, *counts = map(float, found.groups())
        return TpccMysqlReport(t_s, counts, {})
    return None


def progress(line: LogLine, memory: ProgressState, stamp_s: float) -> LiveInterval | None:
    if not (report := find_report(line.text)) or not report.t_s:
        return None
    before_s, memory["t_s"] = memory.get("t_s", 0), report.t_s
    length_s = report.t_s - before_s if report.t_s > before_s else report.t_s
    return LiveInterval(report.t_s, report.interval(length_s)["throughput"], "tpmC")
