"""One YCSB run: what has been read of it, and how that becomes a `ParsedRun`."""

import numpy as np

from apps.formats.model import Column, ParsedRun
from apps.formats.scanning import mixes
from apps.formats.scanning.commands import Command
from apps.formats.scanning.intervals import IntervalBuffer, possible, start_of_excerpt_s
from apps.formats.scanning.lines import LogLine
from apps.formats.scanning.tool import ParserDraft
from apps.formats.series.operations import LOAD, PHASE, RUN, overall_latency_ms
from apps.formats.tools.ycsb import FACTS, properties
from apps.formats.tools.ycsb.status import Status
from apps.formats.tools.ycsb.summary import YcsbSummary, is_work


class YcsbDraft(ParserDraft):
    def __init__(self, first_line: int) -> None:
        super().__init__(first_line)
        self.version: str | None = None
        self.command: Command | None = None
        self.has_started = False
        self.statuses: list[tuple[Status, LogLine]] = []
        self.summary = YcsbSummary()
        self.complaint: str | None = None  # bindings print exceptions and carry on

    def absorb(self, other: "YcsbDraft") -> None:
        """Adds the standard error of the same run."""
        elsewhere = [path for path in other.paths if path not in self.paths]
        self.notes.absorb(other.notes, elsewhere[0] if elsewhere else None)
        self.paths = [*self.paths, *elsewhere]
        self.version, self.command = self.version or other.version, self.command or other.command
        self.has_started, self.statuses = True, other.statuses

    def build(self) -> ParsedRun:
        summary = self.summary
        series, start_s = self._series()
        throughput = summary.throughput
        if not throughput and self.complaint:
            self.notes.fail(self.complaint)
        if throughput is None:
            throughput = mixes.throughput_without_summary(self.notes, series, start_s)
        operations = summary.operations()
        work = [one for one in operations if is_work(one.name)]
        stated = dict(self.command.options if self.command else {})
        names = {one.name for one in work} or {name.partition(":")[0] for name in series or () if ":" in name}
        if PHASE not in stated and names == {"INSERT"}:
            stated[PHASE] = LOAD
            self.notes.warn(
                "It only inserts, and its command line is missing, so it is taken for a load phase."
            )
        elif work:
            stated.setdefault(PHASE, RUN)
        measures = mixes.counted(work, "operations", self.notes, "YCSB counts them in its throughput")
        return ParsedRun(
            tool=FACTS.name,
            tool_version=self.version,
            workload=properties.workload(stated),
            concurrency=properties.number(stated, "threadcount"),
            command_line=self.command.text if self.command else None,
            options=properties.options(stated),
            started_at=self.clock.started_at(self.notes),
            duration_s=summary.duration_s or (float(series["t_s"][-1]) if series else None),
            target_rate=properties.number(stated, "target"),
            complete=summary.throughput is not None and not self.notes.errors,
            error=self.notes.error,
            throughput=throughput,
            throughput_unit=None if throughput is None else "ops/s",
            latency_ms=overall_latency_ms(work),
            measures=measures,
            series=series,
            series_start_s=start_s,
            histogram=summary.histogram(),
            operations=operations,
            warnings=self.notes.warnings,
        )

    def _series(self) -> tuple[dict[str, Column] | None, float]:
        intervals, start_s, total = IntervalBuffer(), 0.0, 0.0
        if self.statuses[1:] and (first := self.statuses[0][0]).seconds and first.rate is not None:
            step_s = self.statuses[1][0].seconds - first.seconds
            start_s = start_of_excerpt_s(np.array([first.seconds]), step_s, self.notes)
        for at, (status, line) in enumerate(self.statuses):
            # The line at the start has no interval, unless it is also the one at the end.
            if not (status.seconds or (at and status.rate)):
                continue
            row = status.interval(intervals.last_s or start_s, total)
            if line.is_unended and at and status.is_shorter_than(self.statuses[at - 1][0]):
                break
            if possible(row, line, self.notes) and intervals.add(row, line, self.notes):
                total = status.total
                self.clock.mark_interval(line.prefix or status.stamp, row["t_s"])
        series = mixes.series_of(intervals)
        tails = [name for name in series or () if name.endswith(":latency_p99_ms")]
        if series and len(tails) == 1:
            series["latency_p99_ms"] = series[tails[0]]
        return series, start_s
