"""Splits tpcc-mysql's output into runs."""

import re
from collections.abc import Sequence

from apps.formats.facts import last_number
from apps.formats.files.documents import NonResultKind, NotAResult
from apps.formats.scanning.commands import Command, CommandWatcher
from apps.formats.scanning.lines import LogLine, pattern, to_float
from apps.formats.scanning.tool import Parser
from apps.formats.tools.tpcc_mysql.draft import RawResults, TpccMysqlDraft
from apps.formats.tools.tpcc_mysql.reports import (
    LOOKS_LIKE_REPORT,
    TRANSACTIONS,
    TpccMysqlReport,
    find_report,
)

_PROGRAM = re.compile(r"(?<![\w.-])tpcc_start(?= )")
_PARAMETER = pattern(r"^\[(warehouse|connection|rampup|measure)\]: (\d{1,9})\b")
_INTERVAL = pattern(r"^option i with value '(\d{1,9})'")
_TOTALS = pattern(
    r"^\[([0-4])\] sc:(\d{1,12}) lt:(\d{1,12}) rt:(\d{1,12}) fl:(\d{1,12})(?: avg_rt: (<N?>) \()?"
)
_MEASURED = pattern(r"^in (\d{1,9}) sec\.")
_FAILED_CHECK = pattern(rf"^({'|'.join(TRANSACTIONS)}): <N?>% (\(>=.*\) )?\[NG\]")
_TPMC = pattern(r"^(?:<TpmC> ?)?(\d{1,12}[.,]\d{3}) TpmC\b")
_DATABASE_ERROR = pattern(r"^\d{4}, [0-9A-Z]{5}, .+")
_GIVING_UP = pattern(r"^error at (?:thread_)?main$")


def _command(text: str, words: list[str]) -> Command:
    return Command(text, starts_run=True, concurrency=str(last_number("-c ?", text) or ""))


class TpccMysqlParser(Parser):
    def __init__(self) -> None:
        self._drafts: list[TpccMysqlDraft] = []
        self._run: TpccMysqlDraft | None = None
        self._commands = CommandWatcher(_PROGRAM, _command, "tpcc_start")
        self._is_loading = False

    def feed(self, line: LogLine) -> None:
        text, run = line.text, self._run
        if report := find_report(text):
            self._report(report, line)
        elif "TPC-C Load Generator" in text:
            self._begin(line)
        elif "TPC-C Data Loader" in text:
            self._run, self._is_loading = None, True
            self.without_runs = NotAResult(
                "holds the output of `tpcc_load`, which is not a run", NonResultKind.LOAD_LOG
            )
        elif (parameter := _PARAMETER.match(text)) and not self._is_loading:
            is_next = run is None or run.is_measuring or run.reports or parameter[1] in run.parameters
            (self._begin(line) if run is None or is_next else run).parameters[parameter[1]] = int(
                parameter[2]
            )
        elif tpmc := _TPMC.match(text):
            value = to_float(tpmc[1])
            # A script may echo the result.
            (run if run and run.tpmc in (None, value) else self._begin(line)).tpmc = value
        elif text == "<Raw Results>" and (run is None or run.tpmc is not None):
            self._begin(line)  # only the end of the run was kept
        elif not self._commands.see(line) and run and run.tpmc is None:
            self._within(run, line)

    def finish(self) -> Sequence[TpccMysqlDraft]:
        return self._drafts

    def _begin(self, line: LogLine) -> TpccMysqlDraft:
        run = self._run = TpccMysqlDraft(line.number)
        run.command = self._commands.take(run.notes)
        self._drafts.append(run)
        self._is_loading = False
        return run

    def _report(self, report: TpccMysqlReport, line: LogLine) -> None:
        run = self._run
        is_ended = run is None or run.tpmc is not None or run.totals
        if run is None or is_ended or (run.reports[1:] and report.t_s <= run.reports[0][0].t_s):
            run = self._begin(line)
        if report.t_s:
            run.reports.append((report, line))

    def _within(self, run: TpccMysqlDraft, line: LogLine) -> None:
        text = line.text
        if text.startswith("MEASURING START"):
            run.is_measuring = True
            run.clock.mark("start", line.prefix, 0)
        elif interval := _INTERVAL.match(text):
            run.parameters["interval"] = int(interval[1])
        elif totals := _TOTALS.match(text):
            # The second table adds up the threads' own counts, and is not what TpmC is made from.
            stats = (to_float(stat or "nan") for stat in totals.groups()[1:])
            run.totals.setdefault(TRANSACTIONS[int(totals[1])], RawResults(*stats))
        elif measured := _MEASURED.match(text):
            run.measured_s = float(measured[1])
        elif check := _FAILED_CHECK.match(text):
            run.failed_checks.append(f"{check[1]} {'share' if check[2] else 'response time'}")
        elif _DATABASE_ERROR.match(text):
            run.complaint = text
        elif _GIVING_UP.match(text):
            run.notes.fail(f"{text}: {run.complaint}" if run.complaint else text)
        elif LOOKS_LIKE_REPORT.match(text):
            run.notes.unreadable(line)
