"""One iiBench run: what has been read of it, and how that becomes a `ParsedRun`."""

import math

import numpy as np

from apps.formats.model import Column, Measure, ParsedRun
from apps.formats.scanning.commands import Command
from apps.formats.scanning.intervals import (
    IntervalBuffer,
    Row,
    mean_throughput,
    possible,
    start_of_excerpt_s,
    usual_step_s,
    without_empty_columns,
)
from apps.formats.scanning.lines import LogLine
from apps.formats.scanning.tool import ParserDraft
from apps.formats.tools.iibench import BUCKETS_MS

_MEASURES = {
    "cumulative_qps": ("qps", "qps", False),
    "cumulative_deletes_per_s": ("deletes_per_s", "rows/s", False),
    "cumulative_query_ms": ("query_latency_avg_ms", "ms", True),
    "cumulative_errors": ("errors", "count", True),
}


class IibenchDraft(ParserDraft):
    def __init__(self, first_line: int, command: Command | None) -> None:
        super().__init__(first_line)
        self.command = command or Command("", starts_run=True)
        self.has_header = False
        self.concurrency: int | None = None
        self.workload: str | None = None
        self.options: dict[str, str] = {}
        self.intervals = IntervalBuffer()
        self.printed_s = 0.0  # the time on the last line, before it was refined
        self.totals: dict[str, float] = {}
        self.latency_ms: dict[str, float] = {}
        self.measures: dict[str, Measure] = {}
        self.histogram: tuple[tuple[float, int], ...] = ()
        self.done = False
        self.complaint: str | None = None  # both ports carry on after many errors
        self._latest: Row = {}
        self._first: Row = {}

    def add(self, row: Row, line: LogLine, whole_seconds: bool) -> None:
        length_s = row.pop("length_s", math.nan)
        row.setdefault("t_s", round(self.printed_s + length_s, 3))
        if not possible(row, line, self.notes):
            return
        if (
            self.intervals.count
            and row["t_s"] == self.printed_s
            and row.get("rows") == self._latest.get("rows")
        ):
            self.notes.warn_at(line, "repeats the interval before it and is left out")
            return
        if not self.intervals.count:
            self._first = row | {"length_s": length_s}
        self.printed_s = row["t_s"]
        row["t_s"] = self._refined_s(row, whole_seconds)
        self._latest |= {name: value for name, value in row.items() if not math.isnan(value)}
        columns = {name: value for name, value in row.items() if not name.startswith("cumulative")}
        if self.intervals.add(columns, line, self.notes):
            self.clock.mark_interval(line.prefix, row["t_s"])

    def add_insert_times(self, counts: list[int], slowest_ms: float) -> None:
        """Adds the histogram. Its last bucket has no limit, so the slowest insert stands for it."""
        self.latency_ms["max"] = slowest_ms
        limits_ms = (*BUCKETS_MS, slowest_ms)
        self.histogram = tuple(pair for pair in zip(limits_ms, counts, strict=True) if pair[1])

    def _start_s(self, times: Column) -> float:
        """Returns where the first interval begins, which is after 0 in an excerpt.

        On a run's first line the two rates are the same. The Java port prints no length.
        """
        first = self._first
        length_s = usual_step_s(times) if math.isnan(first["length_s"]) else first["length_s"]
        if length_s is None or first.get("cumulative_rate") == first["throughput"]:
            return 0.0
        return start_of_excerpt_s(times, length_s, self.notes) if times[0] > 1.5 * length_s + 1 else 0.0

    def _refined_s(self, row: Row, whole_seconds: bool) -> float:
        """Returns a more exact time, since lines can be closer together than the printed time shows."""
        t_s = row["t_s"]
        if whole_seconds and row.get("cumulative_rate"):
            exact_s = row.get("rows", math.nan) / row["cumulative_rate"]
            t_s = round(exact_s, 3) if t_s <= exact_s < t_s + 1 else t_s
        return max(t_s, round(self.intervals.last_s + 0.001, 3))

    def build(self) -> ParsedRun | None:
        if not (self.has_header or self.intervals.count or self.totals):
            return None
        series = self._series() if self.intervals.count else None
        start_s = self._start_s(series["t_s"]) if series else 0.0
        throughput = self.totals.get("rate", self._latest.get("cumulative_rate"))
        if throughput is None and series:
            throughput = mean_throughput(series, start_s)
        # When its inserting process dies, iibench.py still prints totals, as if all rows were in.
        inserted = self._latest.get("rows", 0)
        complete = (self.done or bool(self.totals)) and throughput is not None
        if self.complaint and (not complete or inserted < 0.9 * self.totals.get("rows", 1)):
            self.notes.fail(self.complaint)
            complete, throughput = False, self._latest.get("cumulative_rate")
        if not (self.done or self.totals):
            self.notes.warn(
                "The file does not show the end of the run, so its throughput is the last cumulative rate."
                if series
                else "The output stops before any result."
            )
        return ParsedRun(
            tool="iibench",
            workload=self.workload,
            concurrency=self.concurrency,
            command_line=self.command.text or None,
            options={**self.command.options, **self.options},
            started_at=self.clock.started_at(self.notes),
            duration_s=self.totals.get("time_s") or self.intervals.last_s or None,
            planned_duration_s=self.command.number("max-seconds"),
            target_rate=self.command.number("inserts-per-second"),
            complete=complete,
            error=self.notes.error,
            throughput=throughput,
            throughput_unit=None if throughput is None else "rows/s",
            latency_ms=self.latency_ms,
            measures=self._measures(),
            histogram=self.histogram,
            series=series,
            series_start_s=start_s,
            warnings=self.notes.warnings,
        )

    def _series(self) -> dict[str, Column]:
        series = self.intervals.series()
        for name, column in series.items():
            # No operation takes no time, and a run without queries or deletes has no such columns.
            if "latency" in name:
                column[column == 0] = np.nan
            elif name in ("qps", "deletes_per_s") and not np.nan_to_num(column).any():
                column[:] = np.nan
        return without_empty_columns(series)

    def _measures(self) -> dict[str, Measure]:
        measures = {
            name: Measure(self._latest[column], unit, lower_is_better)
            for column, (name, unit, lower_is_better) in _MEASURES.items()
            if self._latest.get(column)
        }
        if (rows := self.totals.get("rows", self._latest.get("rows"))) is not None:
            measures["rows"] = Measure(rows, "count")
        if errors := measures.get("errors"):
            self.notes.warn(f"{errors.value:,.0f} inserts ended in an exception.")
        return measures | self.measures
