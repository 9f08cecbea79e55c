"""Splits YCSB's output into runs."""

import re
from collections.abc import Sequence

from apps.formats.scanning.commands import Command, CommandWatcher
from apps.formats.scanning.intervals import MAX_VALUE
from apps.formats.scanning.lines import LogLine, pattern
from apps.formats.scanning.tool import Parser
from apps.formats.series.operations import LOAD, NAME, PHASE, RUN
from apps.formats.tools.ycsb import properties
from apps.formats.tools.ycsb.draft import YcsbDraft
from apps.formats.tools.ycsb.status import Status, find_status
from apps.formats.tools.ycsb.summary import OVERALL

_PROGRAM = re.compile(
    r"(?<![\w.-])(?:ycsb(?:\.sh|\.bat)?(?= (?:load|run) )|(?:site|com\.yahoo)\.ycsb\.Client(?= -))"
    r"|Command line:(?= (?:.* )?-(?:db|P|t|load)\b)"
)
_BANNER = pattern(r"^YCSB Client (\d[\w.-]{0,30})")
_VALUE = r"\d{1,18}(?:\.\d{1,24})?(?:E-?\d{1,2})?"
_MEASUREMENT = pattern(rf"\[({NAME})\], ([^,]{{1,40}}), ({_VALUE})$")
_BUCKET = pattern(rf"\[({NAME})\], (>?\d{{1,18}}), (\d{{1,12}}(?:\.0)?)$")
_JSON_FIELD = pattern(rf'"(metric|measurement|value)" ?: ?(?:"([^"]{{1,40}})"|({_VALUE}))')
_NAME = pattern(NAME)
_COMPLAINT = pattern(
    r"^(?:[\w.$]+(?:Exception|Error)(?:: .*|$)|Exception in thread |Unknown DB |Missing property)"
)


def _command(text: str, words: list[str]) -> Command:
    """Parses a command line.

    It sets no workload, so that the last of the three forms in which a run prints it counts.
    """
    stated = properties.from_words(words)
    is_load = words[1:2] == [LOAD] or "-load" in words or stated.get("dotransactions") == "false"
    stated |= {PHASE: LOAD if is_load else RUN} | ({"status": "on"} if "-s" in words else {})
    return Command(text.removeprefix("Command line: "), starts_run=True, options=stated)


class YcsbParser(Parser):
    def __init__(self) -> None:
        self._drafts: list[YcsbDraft] = []
        self._run: YcsbDraft | None = None
        self._commands = CommandWatcher(_PROGRAM, _command, "ycsb", "Command line:")
        self._version: str | None = None
        self._json: dict[str, str] = {}

    def feed(self, line: LogLine) -> None:
        text, run = line.text, self._run
        if status := find_status(text):
            self._status(status, line)
        elif line.is_unended and run and run.summary and (bucket := _BUCKET.search(line.raw)):
            # A histogram is kept only if it adds up to the operations, which a cut count would not.
            run.summary.add(bucket[1], bucket[2], float(bucket[3]))
        elif "], " in text and (found := _MEASUREMENT.search(text)):
            self._measurement(found[1], found[2], found[3], line)
        elif '"' in text and (fields := _JSON_FIELD.findall(text)):
            self._json_fields(fields, line)
        elif banner := _BANNER.match(text):
            self._version = banner[1]
        elif text == "Starting test.":
            self._begin(line).has_started = True
        elif self._commands.see(line):
            self._run = None
        elif _COMPLAINT.match(text) and (run or self._version) and not (run and run.summary):
            run = run or self._begin(line)
            run.complaint = run.complaint or text
        elif run and (" current ops/sec" in text or text.startswith(f"[{OVERALL}],")):
            run.notes.unreadable(line)

    def finish(self) -> Sequence[YcsbDraft]:
        return self._drafts

    def _begin(self, line: LogLine) -> YcsbDraft:
        run = self._run
        if run and not (run.has_started or run.statuses or run.summary):
            return run  # it has only complained so far
        run = self._run = YcsbDraft(line.number)
        run.command, run.version, self._version = self._commands.take(run.notes), self._version, None
        self._drafts.append(run)
        return run

    def _status(self, status: Status, line: LogLine) -> None:
        run = self._run
        last = run.statuses[-1][0] if run and run.statuses else None
        if line.is_unended and not line.text.endswith("]"):
            if run:
                run.notes.unreadable(line)
            return
        if last and (status.seconds, status.total) == (last.seconds, last.total):
            return  # it went to both standard output and standard error
        is_earlier = last and (status.seconds < last.seconds or status.total < last.total)
        if run is None or is_earlier or (run.summary and not last):
            run = self._begin(line)
        run.statuses.append((status, line))
        run.complaint = None if status.rate else run.complaint

    def _json_fields(self, fields: list[tuple[str, str, str]], line: LogLine) -> None:
        for key, word, number in fields:
            self._json[key] = word or number
            if key == "value":
                found, self._json = self._json, {}
                if number and "measurement" in found and _NAME.fullmatch(found.get("metric", "")):
                    self._measurement(found["metric"], found["measurement"], number, line)

    def _measurement(self, name: str, label: str, value: str, line: LogLine) -> None:
        run = self._run
        if line.is_unended and line.text.endswith(value):  # a value here has no fixed count of decimals
            return
        if name == OVERALL:
            known = run.summary.get(name, label) if run else None
            if known == float(value) and label != "RunTime(ms)":
                return  # a script echoes the result
            if run is None or known is not None:
                run = self._begin(line)
        elif not (run and run.summary):
            return
        if float(value) > MAX_VALUE:
            if not label.startswith("LatencyVariance"):
                run.notes.impossible(line)
            return
        run.summary.add(name, label, float(value))
        if label == "RunTime(ms)":
            run.clock.mark("end", line.prefix, float(value) / 1000)
