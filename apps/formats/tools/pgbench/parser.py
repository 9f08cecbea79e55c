"""Splits pgbench's output into runs.

A run's lines come in this order, and any may be missing: command, banner, vacuum, progress and
errors, summary. So a line that belongs earlier than what has been seen begins the next run.
"""

import re
from collections.abc import Sequence
from enum import IntEnum

from apps.formats.files.documents import NonResultKind, NotAResult, Unreadable
from apps.formats.scanning.commands import CommandWatcher
from apps.formats.scanning.intervals import MAX_VALUE, IntervalBuffer, possible
from apps.formats.scanning.lines import LogLine, has_any, pattern
from apps.formats.scanning.notes import Notes
from apps.formats.scanning.stretches import Stretch
from apps.formats.scanning.tool import Parser
from apps.formats.tools.pgbench import command, progress, summary, timeline
from apps.formats.tools.pgbench.draft import PgbenchDraft

_BANNER = pattern(r"^pgbench \((?=.*\)$)(?P<client>\d[\w.]*)(?:.*, server (?P<server>\d[\w.]*))?")
_VACUUM = pattern(r"^starting vacuum\.\.\.")
_INITIALISING = pattern(r"^(?:dropping old tables|creating tables)\.\.\.|^\d+ (?:of \d+ )?tuples .*done")
_INITIALISED = pattern(r"^(?:done in \d|(?:vacuum\.\.\.)?done\.$)")
_ABORT = pattern(r"(?:pgbench: (?:error|fatal): )?\b[Cc]lient \d+ (?:script \d+ )?aborted\b.*")
_ERROR = pattern(r"pgbench: (?:error|fatal): .*|^[Cc]onnection to database \".*\" failed.*")
_CONNECTION = pattern(r"[Cc]onnection to (?:database|server)")
_ELLIPSIS = pattern(r"^[\[(<]?(?:\.{3,}|…+|snip)[\])>]?$")
_RUN_ABORTED = "Run was aborted; the above results are incomplete."
_IGNORED = "ignoring this error and continuing anyway"
# Summary lines that no other program prints, unlike `duration:` or `number of threads:`.
_DISTINCT = (
    "transaction-type", "scale", "clients", "transactions", "latency_avg_ms", "tps",
    "tps_including_connections",
)  # fmt: skip


class PgbenchStage(IntEnum):
    NOTHING = 0
    BANNER = 1
    VACUUM = 2
    RUNNING = 3
    SUMMARY = 4
    REFUSED = 5  # an error before the run could start


class PgbenchParser(Parser):
    def __init__(self) -> None:
        self._drafts: list[PgbenchDraft] = []
        self._commands = CommandWatcher(command.PROGRAM, command.parse, "pgbench")
        self._run = PgbenchDraft(0)
        self._stage = PgbenchStage.NOTHING
        self._processes: dict[str | None, IntervalBuffer] = {}
        self._initialising = False

    def feed(self, line: LogLine) -> None:
        text = line.text
        if "tps" in text and (match := progress.LINE.search(text)):
            self._progress(match, line)
        elif has_any(text, ("progress", "tps, lat")) and progress.LOOKS_LIKE_LINE.search(text):
            self._notes_for_progress(line).unreadable(line)
        elif self._stage == PgbenchStage.SUMMARY and self._run.summary.read_detail(text):
            return
        elif not self._summary(line):
            self._other(line)
        if "aborted" in text or "pgbench: " in text or "failed" in text:
            self._error(line)

    def feed_bulk(self, stretches: Sequence[Stretch]) -> bool:
        intervals = self._processes.get(None)
        if self._stage != PgbenchStage.RUNNING or intervals is None or len(stretches) > 1:
            return False
        return progress.extend(intervals, stretches[0])

    def finish(self) -> Sequence[PgbenchDraft]:
        self._close()
        return self._drafts

    def _close(self) -> None:
        run = self._run
        if processes := [intervals for intervals in self._processes.values() if intervals.count]:
            step_s = run.command.number("progress") if run.command else None
            run.timeline = timeline.from_progress(processes, step_s, bool(run.version or run.vacuumed))
        self._run, self._stage, self._processes = PgbenchDraft(0), PgbenchStage.NOTHING, {}
        if not (run.has_stdout or run.has_stderr):
            self._run.command = run.command
        elif not (self._drafts and run.echoes(self._drafts[-1])):
            self._drafts.append(run)

    def _reach(self, stage: PgbenchStage, line: LogLine) -> PgbenchDraft:
        """Moves on to `stage`: in a new run, if the current one is past it."""
        if self._stage > stage or self._stage == stage < PgbenchStage.RUNNING:
            self._close()
        if self._stage == PgbenchStage.NOTHING:
            self._run.first_line = line.number
            self._run.command = self._commands.take(self._run.notes) or self._run.command
        self._stage, self._initialising = stage, False
        return self._run

    def _notes_for_progress(self, line: LogLine) -> Notes:
        if self._stage > PgbenchStage.RUNNING:
            self._reach(PgbenchStage.RUNNING, line)
        return self._run.notes

    def _progress(self, match: re.Match[str], line: LogLine) -> None:
        row = progress.row(match)
        if not possible(row, line, self._notes_for_progress(line)):
            return
        seen = self._processes.get(match["process"])
        if seen and (row["t_s"] < seen.printed_s or row["t_s"] >= progress.EPOCH_FROM_S > seen.first_s):
            self._close()
            self._run.notes.warn_at(line, "does not follow the one before in time, so it begins another run")
        run = self._reach(PgbenchStage.RUNNING, line)
        if match["process"] not in self._processes:
            self._processes[match["process"]] = IntervalBuffer()
        resolution_s = 0.1 if row["t_s"] < progress.EPOCH_FROM_S else 0
        if self._processes[match["process"]].add(row, line, run.notes, resolution_s):
            run.clock.mark_interval(line.prefix or line.text[: match.start()], row["t_s"])
            if progress.is_damaged(match):
                run.notes.warn_at(line, "could be read only in part")

    def _summary(self, line: LogLine) -> bool:
        stats, options = summary.read_line(line.text)
        if not (stats or options):
            return False
        if any(value > MAX_VALUE for value in stats.values()):
            self._run.notes.impossible(line)
        elif self._make_room_for(stats.keys() | options.keys()):
            run = self._reach(PgbenchStage.SUMMARY, line)
            run.summary.stats |= stats
            run.summary.options |= options
            if "tps" in stats and (elapsed_s := run.summary.elapsed_s):
                run.clock.mark("end", line.prefix, elapsed_s)
        return True

    def _make_room_for(self, names: set[str]) -> bool:
        """Ends the run if the line begins another summary. False if it is some other program's."""
        known = self._run.summary
        is_distinct = not names.isdisjoint(_DISTINCT)
        if self._stage != PgbenchStage.SUMMARY:
            return is_distinct or self._stage == PgbenchStage.NOTHING
        if "transaction-type" in names or not names.isdisjoint([*known.stats, *known.options]):
            if not is_distinct:
                return False
            self._close()
        return "tps" not in self._run.summary.stats

    def _other(self, line: LogLine) -> None:
        text = line.text
        if banner := _BANNER.match(text):
            # Standard output and standard error, if read apart, may arrive in either order.
            is_late = self._stage == PgbenchStage.VACUUM and not (self._run.version or self._run.notes.errors)
            run = self._run if is_late else self._reach(PgbenchStage.BANNER, line)
            run.version, run.server_version = banner["client"], banner["server"]
        elif _VACUUM.match(text):
            self._reach(PgbenchStage.VACUUM, line).vacuumed = True
            self.without_runs = Unreadable("holds only the start of pgbench's standard error, and no result")
        elif seen := self._commands.see(line):
            self._close()
            self._run.command, self._initialising = None, not seen.starts_run
        elif _INITIALISING.match(text):
            self._initialising = True
            self.without_runs = NotAResult(
                "holds the output of `pgbench -i`, which is not a run", NonResultKind.LOAD_LOG
            )
        elif _INITIALISED.match(text):
            self._initialising = False
        elif self._stage == PgbenchStage.RUNNING and _ELLIPSIS.match(text):
            self._run.notes.warn_at(line, "stands for lines that were removed; the next interval spans them")
        elif _IGNORED in text and self._stage <= PgbenchStage.VACUUM:
            self._run.notes.errors.clear()
        elif self._run.notes.errors and self._run.notes.errors[-1].endswith("failed:"):
            self._run.notes.fail(f"{self._run.notes.errors.pop()} {text}")  # the cause is on its own line
        elif (line.too_long and self._stage == PgbenchStage.RUNNING) or (
            self._stage == PgbenchStage.SUMMARY and summary.LOOKS_LIKE_STAT.match(text)
        ):
            self._run.notes.unreadable(line)

    def _error(self, line: LogLine) -> None:
        abort = _ABORT.search(line.text)
        error = abort or _ERROR.search(line.text)
        if _RUN_ABORTED in line.text:
            # It follows the summary on a terminal, and precedes it where the output is redirected.
            run = (
                self._run if self._stage == PgbenchStage.SUMMARY else self._reach(PgbenchStage.RUNNING, line)
            )
            run.notes.fail(error[0] if error else _RUN_ABORTED)
        elif error and not self._initialising:
            self._run_of_error(line, is_abort=abort is not None).notes.fail(error[0])

    def _run_of_error(self, line: LogLine, is_abort: bool) -> PgbenchDraft:
        summary_is_open = self._stage == PgbenchStage.SUMMARY and "tps" not in self._run.summary.stats
        if is_abort:
            return (
                self._run
                if summary_is_open and not self._run.notes.errors
                else self._reach(PgbenchStage.RUNNING, line)
            )
        if self._stage == PgbenchStage.SUMMARY or (
            self._stage == PgbenchStage.REFUSED and _CONNECTION.search(line.text)
        ):
            self._close()
        return self._reach(PgbenchStage.REFUSED, line) if self._stage == PgbenchStage.NOTHING else self._run
