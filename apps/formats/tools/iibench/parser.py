"""Splits iiBench's output into runs."""

import re
from collections.abc import Sequence

from apps.formats.model import Measure
from apps.formats.scanning.commands import Command, CommandWatcher, literal_options, long_options
from apps.formats.scanning.intervals import Row
from apps.formats.scanning.lines import LogLine, pattern, to_float
from apps.formats.scanning.notes import Notes
from apps.formats.scanning.tool import Parser
from apps.formats.tools.iibench import columns
from apps.formats.tools.iibench.draft import IibenchDraft

_PROGRAM = re.compile(r"(?<![\w.-])i?ibench\.py(?= -)")
_TOTALS = pattern(
    r"Totals: (?P<time_s><N>) secs, (?P<rate><N>) rows/sec, (?P<rows>\d{1,18}) rows(?P<rest>.*)"
)
_INSERT_TIMES = pattern(r"^Insert rt:((?: \d{1,15}){10}) (\d{1,9}[.,]\d{1,9})$")
_INDEXES = pattern(r"^Created secondary indexes in (<N>) seconds")
_JAVA_THREAD = pattern(r"\bThread\[[^\]]{1,80}\] ?(?:[^|]{19,40}\| )?")
_WRITERS = pattern(r"^(\d{1,6}) writer thread\(s\)")
_JAVA_OPTIONS = (
    pattern(r"^(?P<query_threads>\d+) query thread\(s\)"),
    pattern(r"^(?P<secondary_indexes>\d+) secondary indexes"),
    pattern(r"^(?:Rows|Documents) Per Insert = (?P<rows_per_commit>\d+)"),
)
# sysbench-mongodb prints the same lines while it loads its collections.
_COLLECTIONS = pattern(r"^\d+ collections$")
_ERROR = pattern(r"^(?:[\w.]+(?:Error|Exception): .*|KeyboardInterrupt|Exception in thread .*)")
_LOOKS_LIKE_ROW = pattern(r'^"?-?\d[\d.,]*+(?:"?[ ,;]+"?-?\d[\d.,]*+(?:[" ;]|$|nan$)|[ ;]?nan$|$)')


def _command(text: str, words: list[str]) -> Command:
    return Command(text, starts_run=True, options=literal_options(long_options(words)))


class IibenchParser(Parser):
    def __init__(self) -> None:
        self._drafts: list[IibenchDraft] = []
        self._run: IibenchDraft | None = None
        self._header: columns.IibenchHeader | None = None
        self._commands = CommandWatcher(_PROGRAM, _command, "ibench.py")

    def feed(self, line: LogLine) -> None:
        text = line.text
        if java := _JAVA_THREAD.search(text):
            prefix, text = line.prefix + text[: java.end()], text[java.end() :]
            line = LogLine(line.number, text, line.raw, prefix, cut=line.cut)
        if self._header and self._run and _LOOKS_LIKE_ROW.match(text):
            self._row(self._header.row(line), line, whole_seconds="elap_secs" in self._header.names)
        elif " inserts : " in text:
            self._row(columns.console_row(text), line, whole_seconds=True)
        elif header := columns.header(line):
            self._begin(line).has_header = True
            self._header = header
        elif totals := _TOTALS.search(text):
            self._totals(totals, line)
        elif java and (writers := _WRITERS.match(text)):
            run = (
                self._run
                if self._run and self._run.workload and not self._run.concurrency
                else self._begin(line)
            )
            run.concurrency, run.has_header = int(writers[1]) or None, True
        elif java and _COLLECTIONS.match(text):
            self._begin(line).workload = "sysbench-mongodb-load"
        elif not self._commands.see(line) and self._run and not self._run.done:
            self._other(self._run, line)

    def finish(self) -> Sequence[IibenchDraft]:
        return self._drafts

    def _begin(self, line: LogLine) -> IibenchDraft:
        self._run = IibenchDraft(line.number, self._commands.take(Notes()))
        self._drafts.append(self._run)
        self._header = None
        return self._run

    def _row(self, row: Row | None, line: LogLine, whole_seconds: bool) -> None:
        run, header = self._run, self._header
        if row is None:
            if run:
                run.notes.unreadable(line)
            return
        if run is None or run.done or run.totals:
            run = self._begin(line)
        elif row.get("t_s", run.printed_s) < run.printed_s:
            run = self._begin(line)
            run.notes.warn_at(line, "goes back in time, so it is read as the start of another run")
        self._header = header
        run.add(row, line, whole_seconds)

    def _totals(self, totals: re.Match[str], line: LogLine) -> None:
        run = self._run if self._run and not self._run.totals and not self._run.done else self._begin(line)
        run.totals = {name: to_float(totals[name]) for name in ("time_s", "rate", "rows")}
        if retries := re.findall(r"\b[0-9]{1,18}\b", totals["rest"]):
            run.measures["retries"] = Measure(float(sum(map(int, retries))), "count", lower_is_better=True)
        run.clock.mark("end", line.prefix, run.totals["time_s"])
        self._header = None

    def _other(self, run: IibenchDraft, line: LogLine) -> None:
        text = line.text
        if text in ("Done", "Done!"):
            run.done, self._header = True, None
        elif times := _INSERT_TIMES.match(text):
            run.add_insert_times(list(map(int, times[1].split())), round(to_float(times[2]) * 1000, 3))
        elif indexes := _INDEXES.match(text):
            run.measures["index_build_s"] = Measure(to_float(indexes[1]), "s", lower_is_better=True)
            run.notes.warn("iibench.py's total includes the time it took to create the secondary indexes.")
        elif _ERROR.match(text) and not run.totals:
            run.complaint = text
        elif line.too_long or text.startswith("Totals:"):
            run.notes.unreadable(line)
        for option in filter(None, (expression.match(text) for expression in _JAVA_OPTIONS)):
            run.options |= {name.replace("_", "-"): value for name, value in option.groupdict().items()}
