"""Splits go-tpc's output into runs."""

import re
from collections.abc import Sequence

from apps.formats.facts import last_number
from apps.formats.files.documents import NonResultKind, NotAResult
from apps.formats.refusals.unread_tools import not_read
from apps.formats.scanning.commands import Command, CommandWatcher
from apps.formats.scanning.labelled_rows import LabelledRow, labelled_rows
from apps.formats.scanning.lines import LogLine, pattern, to_float
from apps.formats.scanning.tool import Parser
from apps.formats.tools.go_tpc import THREADS_OPTION
from apps.formats.tools.go_tpc.draft import GoTpcDraft
from apps.formats.tools.go_tpc.reports import (
    FAILED,
    TRANSACTIONS,
    GoTpcReport,
    is_summary,
    with_sound_latencies,
)

_PROGRAM = re.compile(r"(?<![\w.-])(?:go-tpc|tiup[ -]bench|(?<=/)bench)(?= (?:\S+ ){0,30}?(?:tpcc|ch)\b)")
_ACTIONS = ("run", "prepare", "check", "cleanup")
_TOTALS = pattern(r"^tpmC: (?P<tpmC><N>)(?:, tpmTotal: (?P<tpmTotal><N>))?(?:, efficiency|$)")
# With a time before it, this is a transaction's error. Without, its thread has given up.
_GIVING_UP = pattern(r"^(?:execute run failed, err|panic: )")
_OWN_STAMP = pattern(r"\[[\d: -]{19}\] ?$")
_TIME_IS_UP = pattern(
    r"context (?:deadline|canceled)|already been committed|bad connection|is already closed"
)
_LOADING = pattern(r"^(?:load to \w+ in warehouse|begin to check warehouse) \d")
_WITH_QUERIES = pattern(r"^Finished: \d+ OLTP workers, [1-9]\d* OLAP workers")
_QUERY = pattern(r"^\[(?:Current|Summary)\] Q\d+: [\d.]+s")
_UNSOUND = "The printed latencies contradict their sum, so only the mean is kept, worked out from that."


def _command(text: str, words: list[str]) -> Command | None:
    action = next((word for word in words if word in _ACTIONS), None)
    if action is None:
        return None
    options = {"wait": "on" if {"--wait", "--wait=true"} & {*words} else "off"}
    if warehouses := last_number("--warehouses[= ]", text):
        options["warehouses"] = str(warehouses)
    threads = last_number(THREADS_OPTION, text)
    workload = "tpcc" if "tpcc" in words[:4] or "ch" not in words else "ch"
    return Command(text, action == "run", workload, options, str(threads) if threads else None)


class GoTpcParser(Parser):
    def __init__(self) -> None:
        self._drafts: list[GoTpcDraft] = []
        self._run: GoTpcDraft | None = None
        self._commands = CommandWatcher(_PROGRAM, _command, "go-tpc", "bench")
        self._heading: list[str] = []
        self._is_expected = False  # a command has started a run that has printed nothing yet

    def feed(self, line: LogLine) -> None:
        text, run = line.text, self._run
        if rows := labelled_rows(line, self._heading):
            for row in rows:
                if row.name.removesuffix(FAILED) in TRANSACTIONS:
                    self._row(row, line)
        elif (totals := _TOTALS.match(text)) and not (line.is_unended and totals.end() == len(text)):
            run = run if run and not run.totals else self._begin(line)
            run.totals = {name: to_float(value) for name, value in totals.groupdict().items() if value}
        elif text == "Finished" and run:
            run.finished = True
        elif _WITH_QUERIES.match(text):
            run = run if run and not (run.summary or run.totals) else self._begin(line)
            run.finished = run.has_queries = True
        elif _GIVING_UP.match(text) and not _OWN_STAMP.search(line.prefix):
            self._error(line)
        elif command := self._commands.see(line):
            self._run, self._is_expected = None, command.starts_run
        elif _LOADING.match(text):
            cause = "holds the output of go-tpc's `prepare` or `check`, which is not a run"
            self.without_runs = NotAResult(cause, NonResultKind.LOAD_LOG)
        elif _QUERY.match(text):
            self.without_runs = not_read("go-tpc's TPC-H")
        elif run and (text.startswith(("[Current] ", "[Summary] ")) and "TPM" in text):
            run.notes.unreadable(line)

    def finish(self) -> Sequence[GoTpcDraft]:
        return self._drafts

    def _begin(self, line: LogLine) -> GoTpcDraft:
        run = self._run = GoTpcDraft(line.number)
        run.command = self._commands.take(run.notes) or run.command
        self._drafts.append(run)
        self._is_expected = False
        return run

    def _row(self, printed: LabelledRow, line: LogLine) -> None:
        run, row = self._run, with_sound_latencies(printed)
        if is_summary(row) or (run and run.finished and not row.prefix):
            if run is None or run.totals or (run.summary and row.name in run.summary.rows):
                run = self._begin(line)
            run.summary = run.summary or GoTpcReport(line)
            run.summary.rows[row.name] = row
        else:
            (self._begin(line) if run is None or run.summary or run.totals else run).add(row, line)
        if row is not printed:
            self._drafts[-1].notes.warn(_UNSOUND)

    def _error(self, line: LogLine) -> None:
        run = self._run
        if run is None or run.summary or run.totals:
            if line.text.startswith("panic") and not self._is_expected:
                return  # any program in Go may say so
            run = self._begin(line)
        if _TIME_IS_UP.search(line.text):
            run.closing_errors = [line.text]
        else:
            run.notes.fail(line.text)
