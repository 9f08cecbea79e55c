"""Splits go-ycsb's output into runs."""

import re
from collections.abc import Sequence

from apps.formats.facts import duration_s
from apps.formats.scanning.commands import Command, CommandWatcher
from apps.formats.scanning.labelled_rows import LabelledRow
from apps.formats.scanning.lines import LogLine, pattern
from apps.formats.scanning.tool import Parser
from apps.formats.series.operations import LOAD, MAX_OPERATIONS, PHASE
from apps.formats.tools.go_ycsb.draft import GoYcsbDraft
from apps.formats.tools.go_ycsb.reports import FINISHED, GoYcsbReport, own_rows
from apps.formats.tools.ycsb import properties

_PROGRAM = re.compile(r"(?<![\w.-])go-ycsb(?= (?:load|run) )")
_HEADING = pattern(r"\*{5} properties \*{5}")
_PROPERTY = pattern(r'^"([\w.-]{1,60})"="(.*)"$')


def _command(text: str, words: list[str]) -> Command:
    stated = properties.from_words(words) | {PHASE: LOAD if LOAD in words[:2] else "run"}
    return Command(text, starts_run=True, options=stated)


class GoYcsbParser(Parser):
    def __init__(self) -> None:
        self._drafts: list[GoYcsbDraft] = []
        self._run: GoYcsbDraft | None = None
        self._commands = CommandWatcher(_PROGRAM, _command, "go-ycsb")
        self._heading: list[str] = []

    def feed(self, line: LogLine) -> None:
        text, run = line.text, self._run
        if rows := own_rows(line, self._heading):
            for row in rows:
                self._row(row, line)
        elif "properties" in text and _HEADING.search(text):
            self._begin(line)
        elif run and not run.reports and (stated := _PROPERTY.match(text)):
            run.properties[stated[1]] = stated[2]
        elif FINISHED in text:
            run = run if run and run.summary is None else self._begin(line)
            run.duration_s, run.summary = duration_s(text.partition(FINISHED)[2]), GoYcsbReport(line)
        elif self._commands.see(line):
            self._run = None
        elif run and run.summary is None and text.startswith("panic: "):
            run.notes.fail(text)
        elif run and ", OPS: " in text:
            run.notes.unreadable(line)

    def finish(self) -> Sequence[GoYcsbDraft]:
        return self._drafts

    def _begin(self, line: LogLine) -> GoYcsbDraft:
        run = self._run = GoYcsbDraft(line.number)
        run.command = self._commands.take(run.notes)
        self._drafts.append(run)
        return run

    def _row(self, row: LabelledRow, line: LogLine) -> None:
        run = self._run or self._begin(line)
        report = run.summary or (run.reports[-1] if run.reports else None)
        is_new_run = report is not None and report.is_of_another_run(row)
        if report is None or is_new_run or not report.takes(row):
            if run.summary or is_new_run:
                run = self._begin(line)
            run.reports.append(report := GoYcsbReport(line))
        if len(report.rows) < MAX_OPERATIONS:
            report.rows[row.name] = row
