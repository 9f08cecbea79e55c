"""One tpcc-mysql run: what has been read of it, and how that becomes a `ParsedRun`."""

import math
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from apps.formats.model import Column, Measure, Operation, ParsedRun
from apps.formats.scanning import mixes
from apps.formats.scanning.commands import Command
from apps.formats.scanning.intervals import IntervalBuffer, possible, start_of_excerpt_s
from apps.formats.scanning.lines import LogLine
from apps.formats.scanning.tool import ParserDraft
from apps.formats.tools.tpcc_mysql import FACTS
from apps.formats.tools.tpcc_mysql.reports import TRANSACTIONS, TpccMysqlReport

# From this share of the measured time, the ramp-up shows in the mean latencies.
NOTABLE_RAMP_UP = 0.05


class RawResults(NamedTuple):
    """A line of `<Raw Results>`."""

    on_time: float
    late: float
    retries: float
    failures: float
    latency_avg_ms: float  # NaN unless printed


class TpccMysqlDraft(ParserDraft):
    def __init__(self, first_line: int) -> None:
        super().__init__(first_line)
        self.command: Command | None = None
        self.parameters: dict[str, int] = {}
        self.is_measuring = False
        self.reports: list[tuple[TpccMysqlReport, LogLine]] = []
        self.totals: dict[str, RawResults] = {}
        self.measured_s: float | None = None
        self.tpmc: float | None = None
        self.failed_checks: list[str] = []
        self.complaint: str | None = None  # it retries after most errors

    def build(self) -> ParsedRun | None:
        if not (self.parameters or self.reports or self.tpmc is not None):
            return None
        connections = self.parameters.get("connection") or None
        command = self.command if self.command and self.command.fits(connections, self.notes) else None
        series, start_s = self._series()
        throughput = self.tpmc
        if throughput is None and self.complaint and not (self.reports or self.notes.errors):
            self.notes.fail(self.complaint)
        if throughput is None:
            throughput = mixes.throughput_without_summary(self.notes, series, start_s)
        if self.failed_checks:
            self.notes.warn(f"The run fails tpcc-mysql's constraint checks: {', '.join(self.failed_checks)}.")
        operations = self._operations()
        measures = mixes.counted(operations, "transactions", self.notes, "tpmC leaves them out")
        if operations:
            retries = sum(totals.retries for totals in self.totals.values())
            measures["retries"] = Measure(retries, "count", lower_is_better=True)
        if self.tpmc is not None and operations:
            measures["failed_checks"] = Measure(len(self.failed_checks), "count", lower_is_better=True)
        stated = {"warehouses": self.parameters.get("warehouse"), "rampup": self.parameters.get("rampup")}
        return ParsedRun(
            tool=FACTS.name,
            workload="tpcc",
            concurrency=connections,
            command_line=command.text if command else None,
            options={name: str(value) for name, value in stated.items() if value is not None},
            started_at=self.clock.started_at(self.notes),
            duration_s=self.measured_s or (float(series["t_s"][-1]) if series else None),
            planned_duration_s=self.parameters.get("measure") or None,
            complete=self.tpmc is not None and not self.notes.errors,
            error=self.notes.error,
            throughput=throughput,
            throughput_unit=None if throughput is None else "tpmC",
            latency_ms=operations[0].latency_ms if operations else {},
            measures=measures,
            series=series,
            series_start_s=start_s,
            operations=operations,
            warnings=self.notes.warnings,
        )

    def _series(self) -> tuple[dict[str, Column] | None, float]:
        """Returns the series and its start.

        A line counts one step's transactions, even where the lines before it are missing.
        """
        if not self.reports:
            return None, 0.0
        times_s = [report.t_s for report, _ in self.reports]
        steps_s = Counter(after - before for before, after in pairwise([0, *times_s]) if after > before)
        step_s = self.parameters.get("interval") or min(steps_s, key=lambda step: (-steps_s[step], step))
        intervals = IntervalBuffer()
        for report, line in self.reports:
            row = report.interval(step_s)
            if possible(row, line, self.notes) and intervals.add(row, line, self.notes):
                self.clock.mark_interval(line.prefix, report.t_s)
        if gaps := sum(after - before > step_s for before, after in pairwise(times_s)):
            self.notes.warn(f"Reports are missing in {gaps:,} place(s); the next interval spans each gap.")
        series = mixes.series_of(intervals)
        return series, start_of_excerpt_s(series["t_s"], step_s, self.notes) if series else 0.0

    def _operations(self) -> tuple[Operation, ...]:
        if len(self.totals) < len(TRANSACTIONS) or not self.measured_s:
            return ()
        has_latencies = not math.isnan(self.totals[TRANSACTIONS[0]].latency_avg_ms)
        if has_latencies and self.parameters.get("rampup", 0) > NOTABLE_RAMP_UP * self.measured_s:
            self.notes.warn("The mean latencies are too high: tpcc-mysql adds the ramp-up's time to them.")
        return tuple(
            Operation(
                name,
                totals.on_time + totals.late,
                round(60 * (totals.on_time + totals.late) / self.measured_s, 3),
                "tpm",
                {"avg": totals.latency_avg_ms} if totals.latency_avg_ms > 0 else {},
                totals.failures,
            )
            for name in TRANSACTIONS
            for totals in [self.totals[name]]
        )
