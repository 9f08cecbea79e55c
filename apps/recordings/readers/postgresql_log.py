"""Reads the events in PostgreSQL's log: text with any prefix that has a time, csvlog or jsonlog."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import orjson

from apps.analysis.quantities import counted
from apps.recordings.model import Recording
from apps.recordings.readers.server_log import DECIMAL, LogTimeline, Step, seconds

SIGNATURE = re.compile(
    r'(?:^|[ :\]])LOG:(?:  | (?:checkpoint|database system) )|,LOG,\w{5},|"error_severity":', re.M
)
SETTINGS = "log_line_prefix = '%m [%p] ', log_checkpoints, log_lock_waits and log_autovacuum_min_duration"

SEVERITY = re.compile(
    r"\b(?:(DETAIL|CONTEXT|HINT|STATEMENT|QUERY|LOCATION)|LOG|ERROR|FATAL|PANIC|WARNING|NOTICE|INFO|DEBUG\d?)"
    r": +(?:[\dA-Z]{5}: )?"
)
CSV_ROW = re.compile(r'\d{4}-\d\d-\d\d [\d:.]+ [\w+:-]+,[",]')
CSV_MESSAGE, CSV_DETAIL, CSV_CONTEXT = 13, 14, 18
MAX_CHARS = 4000  # of a line, and of an entry

STEPS: dict[str, Step] = {
    r"received \w+ shutdown request": "stopping",
    r"database system is shut down": "stopped",
    r"[a-z ]{1,40}\(PID \d+\) was terminated by signal|all server processes terminated": "crashed",
    r"starting PostgreSQL|database system was shut down": "starting",
    r"database system was (?:interrupted|not properly shut down)": "recovering",
    r"database system is ready to accept": "ready",
}
CHECKPOINT = re.compile(r"(checkpoint|restartpoint) (starting|complete):")
VACUUM = re.compile(r"automatic (?:aggressive )?(vacuum|analyze)( to prevent wraparound)? of table ")
LOCK_WAIT = re.compile(
    r"process (\d{1,10}) "
    r"(still waiting for|acquired|detected deadlock while waiting for|avoided deadlock for) "
    rf"(\w+) on ([a-z]+).*? after ({DECIMAL}) ms"
)
EVENT_MESSAGE = re.compile("|".join([*STEPS, CHECKPOINT.pattern, VACUUM.pattern, LOCK_WAIT.pattern]))
REASONS = {
    "wal": "forced by the amount of WAL",
    "xlog": "forced by the amount of WAL",
    "time": "begun by its timer",
    "shutdown": "at shutdown",
    "end-of-recovery": "at the end of recovery",
    "force": "on request",
}
LOCKED = {
    "transaction": "a row lock",
    "tuple": "a row lock",
    "relation": "a table lock",
    "extension": "a lock to extend a table",
    "advisory": "an advisory lock",
}
# A name that needed quotes in SQL could be any text, and is left out.
TABLE = re.compile(r'(?:of table|in relation) "(?:[\w$-]{1,63}\.)?((?:\w{1,63}\.)?\w{1,63})"')


@dataclass(slots=True)
class LogEntry:
    prefix: str
    message: str  # with its further lines, its detail and its context


@dataclass
class LockWait:
    start_s: float
    end_s: float
    session: str
    what: str
    holder: str = ""
    table: str = ""


def read(lines: Iterable[str]) -> list[Recording]:
    log, last = _PostgresLogParser(), None
    for last in _entries(iter(lines)):
        is_event = EVENT_MESSAGE.match(last.message)
        if (is_event or not log.timeline.has_times) and (
            at_s := log.timeline.time_of(last.prefix)
        ) is not None:
            log.add(at_s, last.message)
    if last:
        log.timeline.time_of(last.prefix)
    log.finish()
    return [log.timeline.recording("postgresql", SETTINGS)]


def _entries(lines: Iterator[str]) -> Iterator[LogEntry]:
    for line in lines:
        if line.startswith("{") and '"error_severity"' in line:
            return _json_entries(chain([line], lines))
        if CSV_ROW.match(line):
            return _csv_entries(chain([line], lines))
        if SEVERITY.search(line, 0, MAX_CHARS):
            return _text_entries(chain([line], lines))
    return iter(())


def _text_entries(lines: Iterable[str]) -> Iterator[LogEntry]:
    entry, goes_on = None, False
    for line in lines:
        # A statement's further lines begin with a tab, and may look like anything.
        found = None if line.startswith("\t") else SEVERITY.search(line, 0, MAX_CHARS)
        if found and not found[1]:
            if entry:
                yield entry
            entry, goes_on = LogEntry(line[: found.start()], line[found.end() : MAX_CHARS]), True
            continue
        goes_on = found[1] in ("DETAIL", "CONTEXT") if found else goes_on
        if entry and goes_on and len(entry.message) < MAX_CHARS:
            entry.message += line[:MAX_CHARS]
    if entry:
        yield entry


def _csv_entries(lines: Iterable[str]) -> Iterator[LogEntry]:
    rows = csv.reader(lines)
    while True:
        try:
            row = next(rows, None)
        except csv.Error:  # a statement too long for a cell; the reader goes on with the next line
            continue
        if row is None:
            return
        if len(row) > CSV_CONTEXT:
            yield LogEntry(
                row[0], "\n".join(row[at][:MAX_CHARS] for at in (CSV_MESSAGE, CSV_DETAIL, CSV_CONTEXT))
            )


def _json_entries(lines: Iterable[str]) -> Iterator[LogEntry]:
    for line in lines:
        try:
            fields = orjson.loads(line)
        except orjson.JSONDecodeError:
            continue
        if isinstance(fields, dict):
            parts = (str(fields.get(name, ""))[:MAX_CHARS] for name in ("message", "detail", "context"))
            yield LogEntry(str(fields.get("timestamp")), "\n".join(parts))


class _PostgresLogParser:
    def __init__(self) -> None:
        self.timeline = LogTimeline()
        self._checkpoint: tuple[float, str] | None = None  # the start and the reason of the one in progress
        self._waits: dict[str, LockWait] = {}  # by session

    def add(self, at_s: float, message: str) -> None:
        if found := CHECKPOINT.match(message):
            self._add_checkpoint(at_s, found[1], found[2] == "complete", message)
        elif found := VACUUM.match(message):
            self._add_vacuum(at_s, found[1] == "vacuum", bool(found[2]), message)
        elif found := LOCK_WAIT.match(message):
            self._add_wait(at_s, found, message)
        elif step := next((step for pattern, step in STEPS.items() if re.match(pattern, message)), None):
            if step in ("crashed", "starting", "recovering"):
                self._end_checkpoint(None)
            self.timeline.step(at_s, step)

    def finish(self) -> None:
        self._end_checkpoint(self.timeline.last_s)
        for wait in self._waits.values():
            self._end_wait(wait, "at least ")

    def _add_checkpoint(self, at_s: float, name: str, is_complete: bool, message: str) -> None:
        if not is_complete:
            flags = message.partition("\n")[0].split()
            self._checkpoint = (
                at_s,
                next((f", {text}," for flag, text in REASONS.items() if flag in flags), ""),
            )
            return
        reason, self._checkpoint = self._checkpoint[1] if self._checkpoint else "", None
        found = re.search(
            rf"wrote (\d{{1,12}}) buffers.*?write=({DECIMAL}) s, sync=({DECIMAL}) s, total=({DECIMAL}) s",
            message,
        )
        if found:
            write_s, sync_s, total_s = map(float, found.groups()[1:])
            text = (
                f"A {name}{reason} wrote {counted(int(found[1]), 'buffer')} in {seconds(total_s)}: "
                f"{seconds(write_s)} of writing, then {seconds(sync_s)} of syncing."
            )
            self.timeline.add(at_s - total_s, at_s, "checkpoint", text)

    def _end_checkpoint(self, end_s: float | None) -> None:
        """Adds the checkpoint in progress, if any, as never completed.

        Without `end_s` its length is unknown.
        """
        if self._checkpoint:
            (start_s, reason), self._checkpoint = self._checkpoint, None
            text = f"A checkpoint{reason} began, and the log does not show its end."
            self.timeline.add(start_s, end_s or start_s, "checkpoint", text)

    def _add_vacuum(self, at_s: float, is_vacuum: bool, is_forced: bool, message: str) -> None:
        table = TABLE.search(message.partition("\n")[0])
        elapsed = re.search(rf"elapsed:? ({DECIMAL}) s", message)
        removed = re.search(r"tuples: (\d{1,15}) removed", message)
        length_s = float(elapsed[1]) if elapsed else 0.0
        text = f"Autovacuum {'vacuumed' if is_vacuum else 'analyzed'} {table[1] if table else 'a table'}"
        text += " to prevent wraparound" * is_forced + (f" in {seconds(length_s)}" if length_s else "")
        text += f", and removed {counted(int(removed[1]), 'dead row')}." if removed else "."
        self.timeline.add(at_s - length_s, at_s, "vacuum", text)

    def _add_wait(self, at_s: float, found: re.Match[str], message: str) -> None:
        """Notes a lock wait.

        The server logs one once it has lasted `deadlock_timeout`, and again when it ends.
        """
        session, outcome = found[1], found[2]
        wait = LockWait(at_s - float(found[5]) / 1000, at_s, session, LOCKED.get(found[4], "a lock"))
        if known := self._waits.pop(session, None):
            if abs(wait.start_s - known.start_s) < 1:  # times may be whole
                wait.holder, wait.table = known.holder, known.table
            else:
                self._end_wait(known, "at least ")
        if holder := re.search(r"holding the lock: (\d{1,10})", message):
            wait.holder = holder[1]
        if table := TABLE.search(message):
            wait.table = table[1]
        if outcome == "acquired":
            self._end_wait(wait, "")
        elif outcome.startswith("detected"):
            self._end_wait(wait, "", " It ended in a deadlock.")
        else:
            self._waits[session] = wait

    def _end_wait(self, wait: LockWait, bound: str, ending: str = "") -> None:
        text = f"Process {wait.session} waited {bound}{seconds(wait.end_s - wait.start_s)} for {wait.what}"
        text += f" in {wait.table}" * bool(wait.table) + f", held by process {wait.holder}" * bool(
            wait.holder
        )
        self.timeline.add(wait.start_s, wait.end_s, "lock-wait", f"{text}.{ending}")
