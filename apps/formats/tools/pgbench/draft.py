"""One pgbench run: what has been read of it, and how that becomes a `ParsedRun`."""

import re
from dataclasses import replace

from apps.formats.model import Column, ParsedRun
from apps.formats.scanning.commands import Command
from apps.formats.scanning.intervals import mean_throughput, warn_if_summary_disagrees, without_empty_columns
from apps.formats.scanning.notes import Notes
from apps.formats.scanning.tool import ParserDraft
from apps.formats.tools.pgbench.command import for_version
from apps.formats.tools.pgbench.summary import PgbenchSummary
from apps.formats.tools.pgbench.timeline import PgbenchIntervals

BANNER_FROM_VERSION = 14


class PgbenchDraft(ParserDraft):
    def __init__(self, first_line: int) -> None:
        super().__init__(first_line)
        self.version: str | None = None
        self.server_version: str | None = None
        self.command: Command | None = None
        self.vacuumed = False
        self.summary = PgbenchSummary()
        self.timeline: PgbenchIntervals | None = None

    @property
    def has_stdout(self) -> bool:
        return bool(self.version or self.summary)

    @property
    def has_stderr(self) -> bool:
        return bool(self.vacuumed or self.timeline or self.notes.errors)

    def echoes(self, earlier: "PgbenchDraft") -> bool:
        """Whether this is just a script repeating some lines of the summary before it."""
        bare = not (self.version or self.has_stderr or "transaction-type" in self.summary.options)
        return bare and self.summary.stats.items() <= earlier.summary.stats.items()

    def absorb(self, other: "PgbenchDraft") -> None:
        """Adds the standard error or the log files of the same run."""
        elsewhere = [path for path in other.paths if path not in self.paths]
        self.notes.absorb(other.notes, elsewhere[0] if len(elsewhere) == 1 else None)
        self.clock.absorb(other.clock)
        self.paths = [*self.paths, *elsewhere]
        self.command = self.command or other.command
        self.vacuumed = self.vacuumed or other.vacuumed
        mine, theirs = self.timeline, other.timeline
        # Aggregates begin with part of an interval and samples are estimates, so progress is better.
        if mine and theirs and (theirs.source == "aggregates" or theirs.sampled):
            mine.started_at = mine.started_at or theirs.started_at
            mine.latency_ms = theirs.latency_ms
            if theirs.sampled:
                self.notes.warn("The latency percentiles come from a sample of the transactions.")
        else:
            self.timeline = theirs or mine

    def build(self) -> ParsedRun | None:
        self._start_with_connecting()
        summary, timeline = self.summary, self.timeline
        if not (self.has_stdout or timeline or self.notes.errors):
            return None
        clients = int(summary.get("clients") or 0) or None
        command = self.command if self.command and self.command.fits(clients, self.notes) else None
        command = command or Command("", starts_run=True)
        if major := re.match(r"\d{1,3}", self.version or ""):
            command = for_version(command, int(major[0]))
        elif "transaction-type" in summary.options:
            command = for_version(command, BANNER_FROM_VERSION - 1)
        complete = self._judge_ending()
        throughput = self._throughput()
        series = self._series(timeline) if timeline else None
        started_at = (timeline and timeline.started_at) or self.clock.started_at(self.notes)
        return ParsedRun(
            tool="pgbench",
            tool_version=self.version,
            workload=summary.workload or command.workload,
            concurrency=clients,
            command_line=command.text or None,
            options={**command.options, **self._options()},
            started_at=started_at,
            duration_s=summary.elapsed_s or (timeline.end_s if timeline else None),
            planned_duration_s=summary.get("planned_s") or command.number("time"),
            target_rate=command.number("rate"),
            complete=complete,
            error=self.notes.error,
            throughput=throughput,
            throughput_unit=None if throughput is None else "tps",
            latency_ms=self._latencies_ms(),
            measures=(timeline.measures if timeline else {}) | summary.measures,
            series=series,
            series_start_s=timeline.start_s if timeline else 0.0,
            histogram=timeline.histogram if timeline else (),
            operations=summary.operations,
            statements=tuple(summary.statements),
            warnings=self.notes.warnings,
        )

    @property
    def _connecting_s(self) -> float:
        return (self.summary.get("initial_connection_ms") or 0) / 1000

    def _start_with_connecting(self) -> None:
        """Starts the series at 0 if connecting explains its late first line, so that it is no excerpt."""
        timeline = self.timeline
        if timeline and timeline.source == "progress" and 0 < timeline.start_s <= self._connecting_s:
            self.timeline = replace(timeline, start_s=0.0, notes=Notes())

    def _options(self) -> dict[str, str]:
        summary = self.summary
        options = dict(summary.options)
        options.pop("transaction-type", None)
        if self.server_version:
            options["server-version"] = self.server_version
        if limit_ms := summary.get("limit_ms"):
            options["latency-limit"] = f"{limit_ms:g}"
        if "connection_avg_ms" in summary.stats:
            options["connect"] = "on"
        if "lag_avg_ms" in summary.stats or (self.timeline and "lag_ms" in self.timeline.series):
            options["rate-limited"] = "on"
            self.notes.warn("The run was rate-limited (-R), so its throughput is not the server's capacity.")
        return options

    def _throughput(self) -> float | None:
        summary, timeline = self.summary, self.timeline
        tps = summary.get("tps")
        if tps is None and summary.old_tps is not None:
            self.notes.warn("The tps without connection time is missing, so the throughput includes it.")
            return summary.old_tps
        if tps is None:
            return mean_throughput(timeline.series, timeline.start_s) if timeline else None
        if summary.old_tps and tps > 1.1 * summary.old_tps:
            self.notes.warn(
                "The throughput leaves out the time spent connecting, as pgbench does. "
                f"With it, the run delivered {summary.old_tps:,.2f} tps."
            )
        if timeline and timeline.source != "aggregates":
            # The progress lines count the time spent connecting, and the summary's rate does not.
            is_elapsed = timeline.source == "progress" and not timeline.started_at
            connecting_s = self._connecting_s if is_elapsed and not timeline.start_s else 0.0
            warn_if_summary_disagrees(
                *(timeline.series, timeline.start_s, summary.old_tps or tps, summary.elapsed_s),
                self.notes,
                idle_s=connecting_s,
            )
        if failed := summary.get("failed"):
            share = failed / (failed + (summary.get("transactions") or 0))
            self.notes.warn(
                f"{failed:,.0f} transactions failed ({share:.1%}); the throughput leaves them out."
            )
        return tps

    def _latencies_ms(self) -> dict[str, float]:
        latencies = dict(self.timeline.latency_ms) if self.timeline else {}
        # Before 9.6, a run of `-t` without `-P` prints an average of 0.000.
        if average := self.summary.get("latency_avg_ms"):
            latencies["avg"] = average
            if (stddev := self.summary.get("latency_stddev_ms")) is not None:
                latencies["stddev"] = stddev
        return latencies

    def _series(self, timeline: PgbenchIntervals) -> dict[str, Column]:
        self.notes.absorb(timeline.notes)
        series = dict(timeline.series)
        if timeline.undecided and self.summary:
            name = "lag_ms" if "lag_avg_ms" in self.summary.stats else "retries"
            series[name] = timeline.undecided[name]
        elif timeline.undecided:
            self.notes.warn("The seventh column is lag or retries; without the summary it is left out.")
        return without_empty_columns(series)

    def _judge_ending(self) -> bool:
        summary, notes = self.summary, self.notes
        if "tps" not in summary.stats:
            if self.timeline and self.timeline.source != "progress":
                notes.warn(
                    "No summary goes with this log, so it does not show how the run ended "
                    "or whether the files of all threads are here."
                )
            elif summary:
                notes.warn("The summary ends before its tps.")
            elif self.timeline:
                notes.warn("The run has no summary, so its throughput is the mean of its intervals.")
            elif not notes.errors:
                notes.warn("The output stops before any result.")
            return False
        if notes.errors:
            notes.warn("pgbench printed a summary although an error cut the run short.")
            return False
        shortfall = _shortfall(summary)
        if shortfall:
            notes.warn(f"{shortfall}, so clients must have aborted.")
        return shortfall is None


def _shortfall(summary: PgbenchSummary) -> str | None:
    """Describes the work that is missing, if the counts show that clients aborted.

    Standard output never mentions aborted clients.
    """
    if "transactions" not in summary.stats:
        return None
    done = sum(summary.get(name) or 0 for name in ("transactions", "failed", "skipped"))
    if done < (planned := summary.get("planned") or 0):
        return f"Only {done:,.0f} of {planned:,.0f} transactions were run"
    planned_s, elapsed_s = summary.get("planned_s"), summary.elapsed_s
    if planned_s and not done:
        return "No transaction was run"
    # Under -R a client stops early when its next transaction would be due after the end.
    if planned_s and elapsed_s and elapsed_s < 0.9 * planned_s and "lag_avg_ms" not in summary.stats:
        return f"The run lasted {elapsed_s:g} s of {planned_s:g} s"
    return None
