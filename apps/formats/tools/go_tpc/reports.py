"""The `[Current]` reports, which bear no time, as intervals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from apps.formats.scanning.dates import split_timestamp
from apps.formats.scanning.intervals import Row
from apps.formats.scanning.labelled_rows import LabelledRow, labelled_rows
from apps.formats.scanning.lines import LogLine
from apps.formats.scanning.tool import LiveInterval, ProgressState
from apps.formats.series.operations import operation_measure

NEW_ORDER = "NEW_ORDER"
TRANSACTIONS = (NEW_ORDER, "PAYMENT", "ORDER_STATUS", "DELIVERY", "STOCK_LEVEL")
FAILED = "_ERR"
# A report can come a little late, which its `Takes(s)` shows.
LATE_S = 0.15
MAX_IDLE_INTERVALS = 100_000


@dataclass
class GoTpcReport:
    """The rows that one tick of the timer prints."""

    line: LogLine
    rows: dict[str, LabelledRow] = field(default_factory=dict)

    def count(self, name: str) -> float:
        return self.rows[name].numbers["count"] if name in self.rows else 0.0

    @property
    def takes_s(self) -> float:
        """The seconds since the first transaction that finished after the tick before."""
        return max(row.numbers["takes(s)"] for row in self.rows.values())

    @property
    def slowest_s(self) -> float:
        return max(row.latency_ms.get("max", 0) for row in self.rows.values()) / 1000

    def interval(self, t_s: float, step_s: float) -> Row:
        """Returns the report as an interval, with rates from its counts.

        The printed TPM leaves out the time until the first transaction finished, and with it a stall.
        """
        row = {"t_s": t_s, "throughput": round(60 * self.count(NEW_ORDER) / step_s, 3)}
        row["errors_per_s"] = round(sum(self.count(name + FAILED) for name in TRANSACTIONS) / step_s, 3)
        for name in filter(self.rows.__contains__, TRANSACTIONS):
            row[operation_measure(name, "throughput")] = round(60 * self.count(name) / step_s, 3)
            for statistic, value in self.rows[name].latency_ms.items():
                if statistic in ("avg", "p95", "p99"):
                    row[operation_measure(name, f"latency_{statistic}_ms")] = value
                if name == NEW_ORDER and statistic in ("avg", "p95", "p99", "max"):
                    row[f"latency_{statistic}_ms"] = value
        for name in TRANSACTIONS:
            if failed := self.count(name + FAILED):
                row[operation_measure(name, "errors_per_s")] = round(failed / step_s, 3)
        return row


def with_sound_latencies(row: LabelledRow) -> LabelledRow:
    """Returns the row, with only a mean if its latencies contradict their sum.

    Some versions record every latency as 0.5 ms or less.
    """
    mean_ms = row.numbers.get("sum(ms)", 0) / (row.numbers["count"] or 1)
    if mean_ms <= 2 * max(row.numbers.get("max(ms)", math.inf), 0.5):
        return row
    kept = {label: value for label, value in row.numbers.items() if not label.endswith("(ms)")}
    return replace(row, numbers=kept | {"avg(ms)": round(mean_ms, 1)})


def is_summary(row: LabelledRow) -> bool:
    return row.prefix.lower().startswith("[sum")


def step_of(takes_s: float) -> float:
    return math.ceil(takes_s - LATE_S) if takes_s > 0.5 + LATE_S else max(takes_s, 0.1)


def usual_step_s(reports: Sequence[GoTpcReport]) -> float:
    return step_of(float(np.quantile([report.takes_s for report in reports], 0.9, method="higher")))


def idle_intervals(reports: Sequence[GoTpcReport], step_s: float, summary: GoTpcReport | None) -> list[int]:
    """Counts the ticks at which nothing was printed: before each report, and after the last."""
    idle = [0] * (len(reports) + 1)
    # The tick at the very end of the run may or may not come.
    fewest = 0
    if summary and holds_all_work(reports, summary):
        fewest = math.ceil(summary.takes_s / step_s - LATE_S) - 1 - len(reports)
    if steps := _steps_by_stamps(reports, step_s):
        idle[1:-1] = [count - 1 for count in steps]
        idle[-1] = max(0, fewest - sum(idle))
    elif summary and holds_all_work(reports, summary):
        # The transactions that waited through a silence show its length in their latency.
        waited = [at for at, report in enumerate(reports) if at and report.slowest_s >= step_s]
        waited.sort(key=lambda at: -reports[at].slowest_s)
        for at in waited:
            before_s = reports[at].slowest_s - (step_s - reports[at].takes_s)
            idle[at] = max(0, min(int(before_s / step_s), fewest + 1 - sum(idle)))
        # Latencies are cut off at 16 s.
        idle[waited[0] if waited else -1] += max(0, fewest - sum(idle))
    return idle if sum(idle) <= MAX_IDLE_INTERVALS else [0] * len(idle)


def holds_all_work(reports: Sequence[GoTpcReport], summary: GoTpcReport) -> bool:
    """Whether the reports count all the summary's work, apart from that after the last tick."""
    counts = [report.count(NEW_ORDER) for report in reports]
    return summary.count(NEW_ORDER) - sum(counts) <= 1.5 * max(counts)


def _steps_by_stamps(reports: Sequence[GoTpcReport], step_s: float) -> list[int]:
    """Returns the ticks between reports by their timestamps, or nothing if any is missing or buffered."""
    stamps = [split_timestamp(report.line.prefix)[0] for report in reports]
    times_s = [stamp.time_s for stamp in stamps if stamp]
    steps = [round((after - before) % 86_400 / step_s) for before, after in pairwise(times_s)]
    return steps if len(times_s) == len(reports) and all(steps) else []


def progress(line: LogLine, memory: ProgressState, stamp_s: float) -> LiveInterval | None:
    """Returns the rate on a line of a run that is still going."""
    for row in labelled_rows(line, memory.setdefault("heading", [])):
        if row.name == NEW_ORDER and not is_summary(row):
            step_s = memory["step_s"] = max(memory.get("step_s", 0), step_of(row.numbers["takes(s)"]))
            # It prints nothing while nothing finishes, so a report also stands for the silence before it.
            steps = max(1, round((stamp_s - memory.get("stamp_s", stamp_s)) / step_s))
            memory["stamp_s"] = stamp_s
            return LiveInterval(stamp_s, 60 * row.numbers["count"] / (steps * step_s), "tpmC")
    return None
