"""The reports, in which every value is cumulative, and the intervals between them."""

import re
from dataclasses import dataclass, field, replace

from apps.formats.scanning.intervals import Row
from apps.formats.scanning.labelled_rows import LabelledRow, labelled_rows
from apps.formats.scanning.lines import LogLine
from apps.formats.scanning.tool import LiveInterval, ProgressState
from apps.formats.series.operations import operation_measure

FAILED = "_ERROR"
TOTAL = "TOTAL"
FINISHED = "Run finished, takes "
# The mean of an interval comes from two cumulative means in whole microseconds, and so grows less exact.
MAX_MEAN_ERROR = 0.1
# Operations that are this frequent begin together, so their clocks in one report are within this time.
FREQUENT_COUNT, MAX_CLOCK_GAP_S = 1000, 5
# Older versions round a percentile up to a whole millisecond, which may lie above the maximum.
_ROUNDING_US = 1000
_LAST_PERCENTILE = re.compile(r"Max\(us\): (?P<max>\d{1,12}),.*th\(us\): (?P<last>\d{1,12})$")


def is_work(name: str) -> bool:
    """Whether the row counts in the throughput, unlike failures and what is measured a second time."""
    return name not in (TOTAL, "READ_MODIFY_WRITE") and not name.endswith(FAILED)


@dataclass
class GoYcsbReport:
    line: LogLine
    rows: dict[str, LabelledRow] = field(default_factory=dict)

    def takes(self, row: LabelledRow) -> bool:
        """Whether the row is part of it. Versions with a TOTAL list the operations in alphabetical order."""
        return row.name not in self.rows and not (TOTAL in self.rows and row.name < max(self.rows))

    def is_of_another_run(self, row: LabelledRow) -> bool:
        """Whether the row shows that a new run has begun, where no other line marks that."""
        if own := self.rows.get(row.name):
            return any(row.numbers[label] < own.numbers[label] for label in ("count", "takes(s)"))
        clocks_s = [one.numbers["takes(s)"] for one in self.rows.values() if _is_frequent(one)]
        gaps_s = [abs(row.numbers["takes(s)"] - clock_s) for clock_s in clocks_s]
        return _is_frequent(row) and TOTAL not in self.rows and min(gaps_s, default=0) > MAX_CLOCK_GAP_S

    def count(self, name: str) -> float:
        return self.rows[name].numbers["count"] if name in self.rows else 0.0

    def waited_ms(self, name: str) -> float:
        return self.count(name) * self.rows[name].latency_ms.get("avg", 0) if name in self.rows else 0.0

    @property
    def t_s(self) -> float:
        """The time of the report: the longest clock, since each starts at its operation's first success."""
        return max((row.numbers["takes(s)"] for row in self.rows.values()), default=0.0)

    def since(self, before: "GoYcsbReport") -> Row:
        """Returns the interval since that report.

        Percentiles and extremes are those of the whole run so far, so an interval has none.
        """
        length_s = self.t_s - before.t_s
        done = {name: max(self.count(name) - before.count(name), 0) for name in self.rows}
        work = list(filter(is_work, self.rows))
        row = {"t_s": self.t_s, "throughput": round(sum(done[name] for name in work) / length_s, 3)}
        for name in self.rows:
            if name.endswith(FAILED):
                for column in ("errors_per_s", operation_measure(name.removesuffix(FAILED), "errors_per_s")):
                    row[column] = round(row.get(column, 0) + done[name] / length_s, 3)
            elif name != TOTAL:
                row[operation_measure(name, "throughput")] = round(done[name] / length_s, 3)
                row[operation_measure(name, "latency_avg_ms")] = self._mean_ms([name], before)
        return row | {"latency_avg_ms": self._mean_ms(work, before)}

    def _mean_ms(self, names: list[str], before: "GoYcsbReport") -> float:
        """Returns the operations' mean latency since that report, or 0 where it is not known."""
        done = sum(self.count(name) - before.count(name) for name in names)
        waited_ms = sum(self.waited_ms(name) - before.waited_ms(name) for name in names)
        error_ms = 0.001 * sum(map(self.count, names))
        return round(waited_ms / done, 3) if done > 0 and error_ms <= MAX_MEAN_ERROR * waited_ms else 0.0


def _is_frequent(row: LabelledRow) -> bool:
    return is_work(row.name) and row.numbers["count"] >= FREQUENT_COUNT


def own_rows(line: LogLine, heading: list[str]) -> list[LabelledRow]:
    """Returns go-ycsb's rows on the line.

    A percentile at the very end of a file is whole if one more digit would put it above the maximum.
    """
    found = _LAST_PERCENTILE.search(line.raw) if line.cut else None
    if found and 10 * int(found["last"]) > int(found["max"]) + _ROUNDING_US:
        line = replace(line, text=line.text.removesuffix("nan") + found["last"])
    return [row for row in labelled_rows(line, heading) if "ops" in row.numbers]


def progress(line: LogLine, memory: ProgressState, stamp_s: float) -> LiveInterval | None:
    """Returns the live rate.

    A report is drawn once it has as many rows as the one before, and the first when the second begins.
    """
    if line.text.startswith(FINISHED) or "* properties *" in line.text:
        memory.clear()
        memory["is_over"] = line.text.startswith(FINISHED)
    found = None
    for row in [] if memory.get("is_over") else own_rows(line, memory.setdefault("heading", [])):
        if row.name in memory.setdefault("rows", {}):
            found = found or _drawn(memory)
            memory["names"], memory["rows"] = list(memory["rows"]), {}
        memory["rows"][row.name] = [row.numbers["takes(s)"], row.numbers["count"]]
        if "names" in memory and memory["rows"].keys() >= {*memory["names"]}:
            found = found or _drawn(memory)
    return found


def _drawn(memory: ProgressState) -> LiveInterval | None:
    t_s = max(takes_s for takes_s, _ in memory["rows"].values())
    total = sum(count for name, (_, count) in memory["rows"].items() if is_work(name))
    before_s, total_before = memory.get("drawn", (0, 0))
    if t_s <= before_s:
        return None
    memory["drawn"] = [t_s, total]
    return LiveInterval(t_s, (total - total_before) / (t_s - before_s), "ops/s")
