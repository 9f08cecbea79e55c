"""One go-tpc run: what has been read of it, and how that becomes a `ParsedRun`."""

from apps.formats.model import Column, Measure, Operation, ParsedRun
from apps.formats.scanning import mixes
from apps.formats.scanning.commands import Command
from apps.formats.scanning.intervals import IntervalBuffer
from apps.formats.scanning.labelled_rows import LabelledRow
from apps.formats.scanning.lines import LogLine
from apps.formats.scanning.notes import Notes
from apps.formats.scanning.tool import ParserDraft
from apps.formats.tools.go_tpc import FACTS, length_s
from apps.formats.tools.go_tpc.reports import (
    FAILED,
    NEW_ORDER,
    TRANSACTIONS,
    GoTpcReport,
    holds_all_work,
    idle_intervals,
    usual_step_s,
)

CUT_OFF_SHARE = 0.005


class GoTpcDraft(ParserDraft):
    def __init__(self, first_line: int) -> None:
        super().__init__(first_line)
        self.command = Command("", starts_run=True)
        self.reports: list[GoTpcReport] = []
        self.summary: GoTpcReport | None = None
        self.finished = False
        self.has_queries = False  # as in the CH-benCHmark
        self.totals: dict[str, float] = {}
        # What threads said as they gave up, if it may only mean that the time was up.
        self.closing_errors: list[str] = []

    def add(self, row: LabelledRow, line: LogLine) -> None:
        """Adds a row to its report. Each report lists its transactions in alphabetical order."""
        if not self.reports or row.name <= next(reversed(self.reports[-1].rows)):
            self.reports.append(GoTpcReport(line))
            if len(self.reports) > 1 and self.closing_errors:
                self.notes.fail(self.closing_errors.pop())
        self.reports[-1].rows[row.name] = row

    def build(self) -> ParsedRun:
        summary, command = self.summary, self.command
        if not (self.finished or summary) and self.reports and TRANSACTIONS[-1] not in self.reports[-1].rows:
            self.reports.pop()  # it may be cut short
        series = self._series() if self.reports else None
        new_order = summary.rows.get(NEW_ORDER) if summary else None
        throughput = self.totals.get("tpmC", new_order.numbers.get("tpm") if new_order else None)
        has_end = throughput is not None
        if throughput is None:
            throughput = mixes.throughput_without_summary(self.notes, series)
        if has_end and self.notes.errors:
            self.notes.warn("A thread gave up after an error, so fewer did the rest of the run.")
        operations = self._operations(summary) if summary else ()
        # Those that the time limit cuts off count as failed, in nearly every run.
        is_late = self.reports and not any(FAILED in name for report in self.reports for name in report.rows)
        failed, done = (sum(getattr(one, name) or 0 for one in operations) for name in ("errors", "count"))
        notes = Notes() if is_late and failed <= CUT_OFF_SHARE * done else self.notes
        measures = mixes.counted(operations, "transactions", notes, "tpmC leaves them out")
        if "tpmTotal" in self.totals:
            measures["tpm"] = Measure(self.totals["tpmTotal"], "tpm")
        duration_s = summary.takes_s if summary else float(series["t_s"][-1]) if series else None
        if summary:
            self.clock.mark("end", summary.line.prefix, summary.takes_s)
        threads = command.concurrency or ""
        return ParsedRun(
            tool=FACTS.name,
            workload=command.workload or ("ch" if self.has_queries else "tpcc"),
            concurrency=int(threads) or None if threads.isdecimal() else None,
            command_line=command.text or None,
            options=command.options,
            started_at=self.clock.started_at(self.notes),
            duration_s=duration_s or None,
            planned_duration_s=length_s(command.text),
            complete=has_end and not self.notes.errors,
            error=self.notes.error,
            throughput=throughput,
            throughput_unit=None if throughput is None else "tpmC",
            latency_ms=new_order.latency_ms if new_order else {},
            measures=measures,
            series=series,
            operations=operations,
            warnings=self.notes.warnings,
        )

    def _series(self) -> dict[str, Column] | None:
        reports, intervals = self.reports, IntervalBuffer()
        step_s = length_s(self.command.text, "interval") or usual_step_s(reports)
        idle = idle_intervals(reports, step_s, self.summary)
        if any(idle):
            self.notes.warn(
                f"go-tpc prints no report while nothing finishes, so {sum(idle):,} idle interval(s) are "
                "filled in, by the lines' timestamps or else by the latencies that follow them."
            )
        elif not self.summary and any(report.slowest_s >= 2 * step_s for report in reports[1:]):
            self.notes.warn(
                "Some transactions took longer than two intervals. go-tpc prints no report while nothing "
                "finishes, so without its summary a stall may be missing from the series."
            )
        if self.summary and not holds_all_work(reports, self.summary):
            self.notes.warn("Reports are missing. They bear no time, so the others may be placed too early.")
        for report, silent in zip([*reports, None], idle, strict=True):
            for _ in range(silent):
                row = {"t_s": round((intervals.count + 1) * step_s, 3), "throughput": 0.0}
                intervals.add(row, reports[0].line, self.notes)
            if report:
                t_s = round((intervals.count + 1) * step_s, 3)
                intervals.add(report.interval(t_s, step_s), report.line, self.notes)
                self.clock.mark_interval(report.line.prefix, t_s)
        return mixes.series_of(intervals)

    @staticmethod
    def _operations(summary: GoTpcReport) -> tuple[Operation, ...]:
        rows = summary.rows
        return tuple(
            Operation(
                name,
                summary.count(name),
                rows[name].numbers.get("tpm") if name in rows else 0.0,
                "tpm",
                rows[name].latency_ms if name in rows else {},
                summary.count(name + FAILED),
            )
            for name in TRANSACTIONS
            if name in rows or name + FAILED in rows
        )
