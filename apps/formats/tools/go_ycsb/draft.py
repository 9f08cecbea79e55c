"""One go-ycsb run: what has been read of it, and how that becomes a `ParsedRun`."""

from apps.formats.model import Column, Operation, ParsedRun
from apps.formats.scanning import mixes
from apps.formats.scanning.commands import Command
from apps.formats.scanning.intervals import IntervalBuffer, possible
from apps.formats.scanning.lines import LogLine
from apps.formats.scanning.tool import ParserDraft
from apps.formats.series.operations import LOAD, PHASE, RUN, overall_latency_ms
from apps.formats.tools.go_ycsb import FACTS
from apps.formats.tools.go_ycsb.reports import FAILED, TOTAL, GoYcsbReport, is_work
from apps.formats.tools.ycsb import properties

_NO_SUMMARY = "The run has no whole summary, so its results are those of its last, cumulative report."
_LONE_REPORT = (
    "There is one report and no “Run finished” line. The throughput is the sum of the operations shown, "
    "which is too low if any is missing."
)


class GoYcsbDraft(ParserDraft):
    def __init__(self, first_line: int) -> None:
        super().__init__(first_line)
        self.command: Command | None = None
        self.properties: dict[str, str] = {}
        self.reports: list[GoYcsbReport] = []
        self.duration_s: float | None = None
        self.summary: GoYcsbReport | None = None

    def build(self) -> ParsedRun:
        stated = {**(self.command.options if self.command else {}), **self.properties}
        if "dotransactions" in stated:
            stated[PHASE] = LOAD if stated["dotransactions"] == "false" else RUN
        summary = self.summary if self.summary and self._is_whole(self.summary, stated) else None
        series = self._series()
        totals = summary or self._last_report()
        operations = _operations(totals) if totals else ()
        work = [one for one in operations if is_work(one.name)]
        if PHASE not in stated and [one.name for one in work] in (["INSERT"], ["BATCH_INSERT"]):
            stated[PHASE] = LOAD
            self.notes.warn(
                "It only inserts, and its properties are missing, so it is taken for a load phase."
            )
        elif work:
            stated.setdefault(PHASE, RUN)
        throughput, latency_ms = None, overall_latency_ms(work)
        if totals and TOTAL in totals.rows:
            throughput, latency_ms = totals.rows[TOTAL].numbers["ops"], totals.rows[TOTAL].latency_ms
        elif totals:
            throughput = round(sum(one.throughput or 0 for one in work), 6)
        if totals and not summary:
            self.notes.warn(_NO_SUMMARY if self.reports[1:] or TOTAL in totals.rows else _LONE_REPORT)
        elif not (totals or self.notes.errors):
            self.notes.warn(mixes.NO_RESULT)
        measures = mixes.counted(work, "operations", self.notes, "the throughput leaves them out")
        return ParsedRun(
            tool=FACTS.name,
            workload=properties.workload(stated),
            concurrency=properties.number(stated, "threadcount"),
            command_line=self.command.text if self.command else None,
            options=properties.options(stated),
            started_at=self.clock.started_at(self.notes),
            # The time after "Run finished" includes the warm-up.
            duration_s=(totals.t_s if totals else 0) or self.duration_s,
            target_rate=properties.number(stated, "target"),
            complete=summary is not None and not self.notes.errors,
            error=self.notes.error,
            throughput=throughput,
            throughput_unit=None if throughput is None else "ops/s",
            latency_ms=latency_ms,
            measures=measures,
            series=series,
            operations=operations,
            warnings=self.notes.warnings,
        )

    def _is_whole(self, summary: GoYcsbReport, stated: dict[str, str]) -> bool:
        """Whether the summary has all its rows.

        Nothing marks its end, so only the reports before it or the planned count can tell.
        """
        if self.reports:
            return summary.rows.keys() >= self.reports[-1].rows.keys()
        done = sum(summary.count(name) for name in summary.rows if name != TOTAL)
        planned = properties.number(stated, "operationcount") if stated.get(PHASE) == RUN else None
        return TOTAL in summary.rows or (bool(summary.rows) and done >= 0.99 * (planned or 0))

    def _last_report(self) -> GoYcsbReport | None:
        """Returns the last report that is not cut short. A lone one may be a summary that was pasted."""
        if self.reports[1:] and not _labels(self.reports[-1]) >= _labels(self.reports[-2]):
            return self.reports[-2]
        return self.reports[-1] if self.reports else None

    def _series(self) -> dict[str, Column] | None:
        reports, intervals, before = self.reports, IntervalBuffer(), GoYcsbReport(LogLine(0, ""))
        is_cut = not reports[1:] or not _labels(reports[-1]) >= _labels(reports[-2])
        for report in reports[:-1] if self.summary is None and is_cut else reports:
            if report.t_s <= before.t_s:
                self.notes.warn_at(report.line, "is no later than the interval before it and is left out")
            elif possible(row := report.since(before), report.line, self.notes):
                intervals.add(row, report.line, self.notes)
                self.clock.mark_interval(report.line.prefix, report.t_s)
                before = report
        return mixes.series_of(intervals)


def _labels(report: GoYcsbReport) -> set[tuple[str, str]]:
    return {
        (name, label)
        for name, row in report.rows.items()
        for label in ("count", "avg(us)")
        if label in row.numbers
    }


def _operations(summary: GoYcsbReport) -> tuple[Operation, ...]:
    rows = summary.rows
    return tuple(
        Operation(
            name,
            summary.count(name),
            rows[name].numbers["ops"] if name in rows else 0.0,
            "ops/s",
            rows[name].latency_ms if name in rows else {},
            summary.count(name + FAILED),
        )
        for name in sorted({name.removesuffix(FAILED) for name in rows} - {TOTAL})
    )
