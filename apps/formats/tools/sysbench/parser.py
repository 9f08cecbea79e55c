"""Splits sysbench's output into runs, and hands each line to the part of the run it belongs to."""

from collections.abc import Sequence

from apps.formats.files.documents import NonResultKind, NotAResult, Unreadable
from apps.formats.scanning.commands import CommandWatcher
from apps.formats.scanning.intervals import MAX_VALUE, Row, possible
from apps.formats.scanning.lines import LogLine, has_any, pattern, to_float
from apps.formats.scanning.notes import Notes
from apps.formats.scanning.stretches import Stretch
from apps.formats.scanning.tool import Parser
from apps.formats.tools.sysbench import bulk, command, reports, summary
from apps.formats.tools.sysbench.draft import SysbenchDraft

_BANNER = pattern(r"sysbench v?(\d+\.\d[\w.+~-]*?)(?::? multi-threaded system| \(using )")
_THREADS = pattern(r"^Number of threads: (\d{1,9})$")
_CHECKPOINT = pattern(r"\] Checkpoint report:$")
_FATAL = pattern(r"(?:^|(?<=[\w.]))(?:FATAL|PANIC): .*")
_COMPLAINT = pattern(r"ALERT: .*|(?:Killed|Terminated|Aborted)\b.*")
_CRASH = pattern(r"Segmentation fault.*")
_TABLE_HEADER = pattern(r"^(?:[^,;A-Za-z]*+[A-Za-z][^,;]*+[,;]){5}")
_LOADING = pattern(
    r"^(?:Creating (?:tables?|files)|Inserting \d|Dropping tables?|Removing test files|Prewarming)"
)
_NO_RUN = "holds sysbench output but no run (`prepare` and `cleanup` are not runs)"


class SysbenchParser(Parser):
    def __init__(self) -> None:
        self._drafts: list[SysbenchDraft] = []
        self._run: SysbenchDraft | None = None
        self._commands = CommandWatcher(command.PROGRAM, command.parse, "sysbench", ".lua")
        self._json: tuple[Row, LogLine] | None = None
        self._under_table_header = False
        self._next_concurrency: int | None = None  # in a log cut down by grep, summaries have no end
        self._damaged = Notes()  # lines that came before anything showed a run

    def feed(self, line: LogLine) -> None:
        text = line.text
        if report := reports.find_report(text):
            self._report(report, line)
        elif has_any(text, ("]", "thds: ", "tps: ")) and reports.LOOKS_STAMPED.search(text):
            self._queue_length(line)
        elif '":' in text and (values := reports.json_values(text)):
            self._json_fields(values, line)
        elif not (self._heading(line) or self._summary(line)):
            self._other(line)
        # The next banner follows on the same line when a run was killed in mid-line.
        if "sysbench" in text and (banner := _BANNER.search(text)):
            self._begin(line, banner[1]).clock.mark("start", line.prefix, 0)

    def feed_bulk(self, stretches: Sequence[Stretch]) -> bool:
        run = self._run
        if run is None or run.final_summary or run.idle_hook_row or self._json:
            return False
        return bulk.extend(run, stretches)

    def finish(self) -> Sequence[SysbenchDraft]:
        self._drop_unfinished_json()
        return self._drafts

    def _begin(self, line: LogLine, version: str | None = None) -> SysbenchDraft:
        self._drop_unfinished_json()
        self.without_runs = self.without_runs or Unreadable(_NO_RUN)
        notes, self._damaged = Notes() if version else self._damaged, Notes()
        taken = self._commands.take(notes)
        if taken is None and self._run and self._run.is_blank:
            taken = self._run.command
        follows_cut_summary = self._run is not None and not self._run.ended and not version
        self._run = SysbenchDraft(line.number, version, taken)
        self._run.notes = notes
        self._run.concurrency = self._next_concurrency if follows_cut_summary else None
        self._next_concurrency = None
        self._drafts.append(self._run)
        return self._run

    def _unstarted(self, line: LogLine) -> SysbenchDraft:
        """Returns the current run if it is still in its header, otherwise a new one."""
        run = self._run
        if run and not (run.started or run.intervals.count or run.segments or run.notes.errors):
            return run
        return self._begin(line)

    def _heading(self, line: LogLine) -> bool:
        text, run = line.text, self._run
        if text.endswith("Running the test with following options:"):
            run = self._begin(line) if run and run.announced else self._unstarted(line)
            run.announced, run.concurrency = True, None
        elif threads := _THREADS.match(text):
            # Other programs print this line too, so it never interrupts a run.
            if run is None or run.ended or (run.notes.errors and run.concurrency and not run.started):
                known = self.without_runs
                run, self.without_runs = self._begin(line), known
            if run.final_summary:
                self._next_concurrency = int(threads[1]) or None
            elif not run.started and not run.segments and not (run.announced and run.concurrency):
                run.concurrency = int(threads[1]) or None
        elif text == "Threads started!":
            if run is None or run.started or run.intervals.count or run.segments:
                run = self._begin(line)
            run.started = True
            run.clock.mark("start", line.prefix, -(run.setup.number("warmup-time") or 0))
        elif _CHECKPOINT.search(text):
            run = run if run and not run.final_summary else self._begin(line)
            run.segments.append(summary.SysbenchSummary(is_checkpoint=True))
        else:
            return False
        return True

    def _summary(self, line: LogLine) -> bool:
        text, run = line.text, self._run
        stats = summary.distinct_stats(text) if "sec" in text or "IOPS" in text else {}
        if not stats and not summary.is_heading(text):
            if run and text == "Throughput:" and not run.ended and not run.open_summary:
                run.segments.append(summary.SysbenchSummary())
            return run is not None and run.open_summary is not None and run.open_summary.read(text)
        if run and run.ended and stats and stats.items() <= run.segments[-1].stats.items():
            return True  # a script echoes the result
        current = run.open_summary if run else None
        if current and (current.stats.keys() & stats.keys() or text in current.headings):
            current.ended, current = current.is_checkpoint, None
        if run is None or (current is None and run.final_summary):
            run = self._begin(line)
        if current is None:
            current = summary.SysbenchSummary()
            run.segments.append(current)
        if any(value > MAX_VALUE for value in stats.values()):
            run.notes.impossible(line)
        else:
            current.stats |= stats
        current.headings.add(text)
        run.end_prefix = line.prefix
        return True

    def _other(self, line: LogLine) -> None:
        text, run = line.text, self._run
        if self._commands.see(line):
            return
        looks_like_row = reports.LOOKS_LIKE_CSV.match(text)
        if run is None and looks_like_row:
            self._damaged.unreadable(line)
        elif run is None or run.ended:
            self._under_table_header = self._under_table_header or bool(_TABLE_HEADER.match(text))
        elif fatal := _fatal_message(line):
            self._fatal(run, fatal)
        elif complaint := _COMPLAINT.match(text) or _CRASH.search(text):
            run.last_complaint, run.complained_at = complaint[0], run.intervals.count
        elif (
            line.too_long
            or (run.open_summary and summary.LOOKS_LIKE_STAT.match(text))
            or ((run.started or run.intervals.count) and looks_like_row)
        ):
            run.notes.unreadable(line)
        elif not run.started and not run.intervals.count:
            run.setup.read(text)
            if _LOADING.match(text) and not run.notes.errors:
                self.without_runs = NotAResult(_NO_RUN, NonResultKind.LOAD_LOG)

    def _fatal(self, run: SysbenchDraft, message: str) -> None:
        if "forcing shutdown" in message:
            run.forced_shutdown = True
            return
        # Before 1.0, the database's error is an ALERT, and the FATAL after it only names the script.
        if run.last_complaint and not run.notes.errors and run.complained_at == run.intervals.count:
            run.notes.fail(run.last_complaint)
        run.notes.fail(message)
        self.without_runs = Unreadable(f"holds no run: sysbench stopped with “{run.notes.errors[0]}”")

    def _report(self, report: reports.SysbenchReport, line: LogLine) -> None:
        row = report.row()
        if report.layout.is_hook and (self._run is None or self._run.ended) and not self._is_hook_row(row):
            self._damaged.unreadable(line)
            return
        if not line.prefix and report.match.start():
            line = LogLine(line.number, line.text, line.raw, line.text[: report.match.start()], cut=line.cut)
        if (run := self._interval(row, line, report.layout.unit, report.layout.is_hook)) and report.damaged:
            run.notes.warn_at(line, "could be read only in part")

    def _is_hook_row(self, row: Row) -> bool:
        """Whether the row's queries add up. Outside a run, ten numbers could be a row of any table."""
        parts = row["reads_per_s"] + row["writes_per_s"] + row["other_per_s"]
        return not self._under_table_header and abs(parts - row["qps"]) <= 0.05

    def _interval(self, row: Row, line: LogLine, unit: str, is_hook: bool) -> SysbenchDraft | None:
        if not possible(row, line, self._run.notes if self._run else self._damaged):
            return None
        run = self._run_for(row["t_s"], line)
        run.settle_idle_hook_row(is_last=False)
        if run.unit not in (None, unit):
            run.notes.warn_at(line, "reports another kind of test and is left out")
            return None
        run.unit = unit
        if is_hook and row["threads"] == 0:
            run.idle_hook_row = (row, line)
        else:
            run.add_interval(row, line)
        return run

    def _run_for(self, t_s: float, line: LogLine) -> SysbenchDraft:
        run = self._run
        if run is None:
            return self._begin(line)
        seen = run.intervals
        if final := run.final_summary:
            # The reporting thread can print once more while the summary is being written.
            late = seen.count and seen.last_s < t_s <= final.stats.get("time_s", t_s) + 1
            return run if late else self._begin(line)
        if t_s < seen.printed_s and (t_s <= seen.first_s or not run.started):
            run = self._begin(line)
            run.notes.warn_at(line, "goes back in time, so it is read as the start of another run")
        return run

    def _queue_length(self, line: LogLine) -> None:
        run, queue = self._run, reports.QUEUE.search(line.text)
        if run and queue and run.intervals.count and to_float(queue["t_s"]) == run.intervals.printed_s:
            run.intervals.amend_last("queue_length", float(queue["queue_length"]))
        elif not queue:
            (run.notes if run else self._damaged).unreadable(line)

    def _json_fields(self, values: Row, line: LogLine) -> None:
        if "t_s" in values:
            self._drop_unfinished_json()
            self._json = ({}, line)
        if self._json is None:
            return
        row, first = self._json
        row |= values
        if reports.is_whole_json_report(row):
            self._json = None
            self._interval(row, first, "tps", is_hook=True)

    def _drop_unfinished_json(self) -> None:
        if self._json and self._run and (self._run.intervals.count or "threads" in self._json[0]):
            self._run.notes.warn_at(self._json[1], "begins a JSON report that is not whole and is left out")
        self._json = None


def _fatal_message(line: LogLine) -> str | None:
    found = _FATAL.search(line.text) if has_any(line.text, ("FATAL: ", "PANIC: ")) else None
    # With two spaces it is PostgreSQL's own log that speaks.
    return found[0] if found and "FATAL:  " not in line.raw[: line.raw.find("FATAL") + 8] else None
