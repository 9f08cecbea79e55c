"""One sysbench run: what has been read of it, and how that becomes a `ParsedRun`."""

import numpy as np

from apps.formats.model import Column, ParsedRun
from apps.formats.scanning.commands import Command
from apps.formats.scanning.intervals import (
    IntervalBuffer,
    Row,
    mean_throughput,
    start_of_excerpt_s,
    usual_step_s,
    warn_if_summary_disagrees,
    without_empty_columns,
)
from apps.formats.scanning.lines import LogLine
from apps.formats.scanning.tool import ParserDraft
from apps.formats.tools.sysbench import results
from apps.formats.tools.sysbench.reports import UNNAMED_PERCENTILE, percentile_column
from apps.formats.tools.sysbench.setup import Setup
from apps.formats.tools.sysbench.summary import SysbenchSummary, combine


class SysbenchDraft(ParserDraft):
    def __init__(self, first_line: int, version: str | None, command: Command | None) -> None:
        super().__init__(first_line)
        self.version = version
        self.command = command
        self.concurrency: int | None = None
        self.announced = False  # by "Running the test with following options:"
        self.started = False
        self.setup = Setup()
        self.intervals = IntervalBuffer()
        self.unit: str | None = None
        self.segments: list[SysbenchSummary] = []  # the checkpoints, then the final summary
        self.end_prefix = ""
        self.forced_shutdown = False
        self.last_complaint: str | None = None  # not fatal in itself, but it explains a missing end
        self.complained_at = 0  # the number of intervals before it
        self.idle_hook_row: tuple[Row, LogLine] | None = None
        self._hook_totals: Row | None = None

    @property
    def is_blank(self) -> bool:
        """Whether it holds nothing but a line that another program might have printed."""
        return not (self.version or self.announced or self.started or self.intervals.count or self.segments)

    @property
    def open_summary(self) -> SysbenchSummary | None:
        return self.segments[-1] if self.segments and not self.segments[-1].ended else None

    @property
    def final_summary(self) -> SysbenchSummary | None:
        return self.segments[-1] if self.segments and not self.segments[-1].is_checkpoint else None

    @property
    def ended(self) -> bool:
        return self.final_summary is not None and self.final_summary.ended

    def add_interval(self, row: Row, line: LogLine) -> None:
        if self.intervals.add(row, line, self.notes, resolution_s=1):
            self.clock.mark_interval(line.prefix, row["t_s"])

    def settle_idle_hook_row(self, is_last: bool) -> None:
        """Files the pending hook row without threads as an idle interval, or as the run's totals."""
        if self.idle_hook_row is None:
            return
        (row, line), self.idle_hook_row = self.idle_hook_row, None
        if is_last and self.final_summary is None and self._could_be_totals(row):
            self._hook_totals, self.end_prefix = row, line.prefix
        else:
            self.add_interval(row, line)

    def _could_be_totals(self, row: Row) -> bool:
        # Of all errors, only a full queue lets sysbench go on to its totals.
        if self.notes.errors and not any("queue is full" in error for error in self.notes.errors):
            return False
        if not self.intervals.count:
            return True
        mean = mean_throughput(self.intervals.series())
        return row["t_s"] >= self.intervals.printed_s and abs(row["throughput"] - mean) <= 0.1 * mean

    def build(self) -> ParsedRun | None:
        self.settle_idle_hook_row(is_last=True)
        summary = self._summary()
        stats = results.with_totals(summary.stats)
        attempted = self.concurrency is not None and (self.announced or self.notes.errors)
        if not (attempted or self.started or self.intervals.count or stats):
            return None
        command = self.command if self.command and self.command.fits(self.concurrency, self.notes) else None
        command = command or Command("", starts_run=True)
        series, start_s = self._series(summary, command)
        throughput, unit = self._throughput(stats, series, start_s)
        duration_s = stats.get("time_s") or self.intervals.last_s or None
        self.clock.mark("end", self.end_prefix, duration_s or 0)
        complete = self._judge_ending()
        return ParsedRun(
            tool="sysbench",
            tool_version=self.version,
            workload=command.workload or self.setup.workload or results.workload(stats),
            concurrency=self.concurrency or self._concurrency_of(series),
            command_line=command.text or None,
            options={**command.options, **self.setup.options},
            started_at=self.clock.started_at(self.notes),
            duration_s=duration_s,
            planned_duration_s=command.number("time"),
            target_rate=self.setup.number("rate") or command.number("rate"),
            complete=complete,
            error=self.notes.error,
            throughput=throughput,
            throughput_unit=unit,
            latency_ms=results.latencies_ms(summary, self.notes),
            measures=results.measures(stats),
            series=series,
            series_start_s=start_s,
            histogram=tuple(sorted(summary.histogram.items())),
            warnings=self.notes.warnings,
        )

    def _summary(self) -> SysbenchSummary:
        if self._hook_totals:
            names = {"t_s": "time_s", "throughput": "tps", "qps": "qps", "errors_per_s": "errors_per_s"}
            totals = {name: self._hook_totals[column] for column, name in names.items()}
            return SysbenchSummary({name: value for name, value in totals.items() if not np.isnan(value)})
        if not any(segment.is_checkpoint for segment in self.segments):
            return self.final_summary or SysbenchSummary()
        whole = [segment for segment in self.segments if "time_s" in segment.stats]
        if not whole or (whole[-1].is_checkpoint and self.intervals.count):
            return SysbenchSummary()  # the intervals reach further than the checkpoints
        if len(whole) > 1:
            self.notes.warn(
                "sysbench restarts its counters at each checkpoint. The totals are combined from "
                f"{len(whole)} reports, whose percentiles cannot be combined."
            )
        return combine(whole)

    def _series(self, summary: SysbenchSummary, command: Command) -> tuple[dict[str, Column] | None, float]:
        if not self.intervals.count:
            return None, 0.0
        series = self.intervals.series()
        if UNNAMED_PERCENTILE in series:
            stated = [float(name[1:]) for part in self.segments for name in part.latency_ms if name[0] == "p"]
            name = percentile_column(stated[0] if stated else command.number("percentile"))
            series.setdefault(name, series.pop(UNNAMED_PERCENTILE))
        for name, column in series.items():
            if name.startswith("latency"):
                column[column == 0] = np.nan  # no event ended in the interval
        if "read_mib_per_s" in series:
            series["throughput"] = series["throughput"].round(6)
        step_s = self.setup.number("report-interval") or usual_step_s(series["t_s"])
        if step_s is None and not self.started:
            step_s = command.number("report-interval")
        if step_s and (gaps := int((np.diff(series["t_s"]) > 1.5 * step_s + 0.5).sum())):
            self.notes.warn(f"Reports are missing in {gaps:,} place(s); the next interval spans each gap.")
        return without_empty_columns(series), start_of_excerpt_s(series["t_s"], step_s, self.notes)

    def _throughput(
        self, stats: dict[str, float], series: dict[str, Column] | None, start_s: float
    ) -> tuple[float | None, str | None]:
        throughput, unit = results.throughput(stats, self.unit)
        if throughput is None:
            return (mean_throughput(series, start_s), unit) if series else (None, None)
        if series:
            warn_if_summary_disagrees(series, start_s, throughput, stats.get("time_s"), self.notes)
        if throughput == 0 and unit == "tps" and stats.get("qps"):
            self.notes.warn(
                f"sysbench counted no transactions, but {stats['qps']:,.2f} queries a second; "
                "compare this workload by qps."
            )
        elif throughput == 0:
            self.notes.warn("sysbench reports that no work was done.")
        return throughput, unit

    def _concurrency_of(self, series: dict[str, Column] | None) -> int | None:
        """Returns the most threads that were seen running, for a log without its header."""
        return int(np.nanmax(series["threads"])) or None if series and "threads" in series else None

    def _judge_ending(self) -> bool:
        summary = self.final_summary
        has_end = self._hook_totals is not None or (summary is not None and summary.has_all_stats)
        if not has_end and not self.notes.errors and self.last_complaint:
            self.notes.fail(self.last_complaint)
        if self.forced_shutdown:
            self.notes.warn("sysbench forced a shutdown at the time limit, with transactions unfinished.")
        if summary and not has_end:
            self.notes.warn("The summary is cut short.")
        elif not has_end and self.intervals.count:
            self.notes.warn("The run has no summary, so its throughput is the mean of its intervals.")
        elif not has_end and not self.notes.errors:
            self.notes.warn("The output stops before any result.")
        elif has_end and self.notes.errors:
            self.notes.warn("sysbench printed a summary although an error cut the run short.")
        return has_end and not self.notes.errors
