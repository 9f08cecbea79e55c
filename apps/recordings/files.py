"""Recognises and reads the telemetry among an upload's files, on behalf of `apps.formats.reading.read`."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from types import ModuleType
from typing import IO

from apps.formats.files.documents import (
    Document,
    FileProblem,
    NonResultKind,
    NotAResult,
    Unreadable,
    internal_error,
)
from apps.formats.files.paths import name_of
from apps.formats.model import ParsedRun
from apps.formats.options import ReadOptions
from apps.formats.parallel import SERIAL, ForkPool
from apps.formats.reading import Configurations, UploadReading, read
from apps.formats.refusals.non_results import script_or_note
from apps.formats.scanning.lines import INVISIBLE, has_any, without_digits
from apps.formats.tables.headers import ColumnRole, describe
from apps.recordings.assignment import TelemetryAssignment, assign
from apps.recordings.model import Recording
from apps.recordings.readers import (
    dstat,
    innodb_metrics,
    iostat,
    kept_log,
    meminfo,
    metric_table,
    mysql_log,
    mysqladmin,
    postgresql_log,
    sar,
    vmstat,
)
from apps.recordings.thinning import thinned

# A file of one has one of its KEYWORDS, in which there is no digit, point or space.
MONITORS = (vmstat, iostat, dstat, sar, meminfo, mysqladmin)
SERVER_LOGS = (kept_log, postgresql_log, mysql_log)
LOG_WITHIN_CHARS = 8192
CHARS_AT_ONCE = 1 << 20
TABLE_NAME = re.compile(r"metrics|telemetry", re.I)

Reader = Callable[[Iterator[str]], list[Recording]]


def read_with_telemetry(
    documents: Sequence[Document],
    options: ReadOptions,
    hosts: Sequence[str] = (),
    refused: Sequence[FileProblem] = (),
    on_progress: Callable[[int], None] = lambda _: None,
    pool: ForkPool = SERIAL,
) -> tuple[UploadReading, TelemetryAssignment]:
    """Returns what `read` does, and the telemetry of each run."""
    telemetry = TelemetryFiles(options.decimal, hosts)
    reading = read(
        documents, options, telemetry=telemetry, refused=refused, on_progress=on_progress, pool=pool
    )
    return reading, replace(telemetry.assignment, server_logs=telemetry.server_logs())


class TelemetryFiles:
    """The `TelemetryReader` of one upload."""

    def __init__(self, decimal: str | None, hosts: Sequence[str]) -> None:
        self.assignment = TelemetryAssignment({}, [])
        self._hosts = hosts
        # A kind of file goes by the name of its reader's module.
        self._readers: dict[str, Reader] = {
            **{one.__name__: one.read for one in (*MONITORS, *SERVER_LOGS)},
            **{one.__name__: partial(one.read, decimal=decimal) for one in (metric_table, innodb_metrics)},
        }
        self._kinds: Mapping[Document, str] = {}
        self._parsed: dict[Document, list[Recording] | Unreadable] = {}
        self._found: dict[str, list[Recording]] = {}
        self._server_logs: list[str] = []

    def kind_of(self, path: str, head: str) -> str | None:
        reader = None if head.startswith("#!") else _reader_of(path, head)
        return reader.__name__ if reader else None

    def parse(self, kinds: Mapping[Document, str], pool: ForkPool, on_read: Callable[[str], None]) -> None:
        def parse(document: Document) -> list[Recording] | Unreadable:
            return _parsed(document, self._readers[kinds[document]])

        parsed = pool.map(parse, list(kinds), lambda document, _: on_read(document.path))
        self._kinds, self._parsed = kinds, dict(zip(kinds, parsed, strict=True))

    def take(self, document: Document) -> None:
        if any(self._kinds[document] == log.__name__ for log in SERVER_LOGS):
            self._server_logs.append(document.path)
        if isinstance(parsed := self._parsed[document], Unreadable):
            raise parsed
        self._found[document.path] = parsed

    def server_logs(self) -> dict[str, Recording | None]:
        return {path: self._found.get(path, [None])[0] for path in self._server_logs}

    def take_metrics(self, document: Document, head: str, *, beside_results: bool) -> bool:
        if beside_results and not metric_table.KNOWN_METRIC.search(head):
            return False
        if isinstance(parsed := _parsed(document, self._readers[metric_table.__name__]), Unreadable):
            return False
        self._found[document.path] = parsed
        return True

    def attach(self, runs: Sequence[ParsedRun], configurations: Configurations) -> list[str]:
        self.assignment = assign(self._found, runs, configurations, self._hosts)
        return [path for path in self._found if path not in self.assignment.recordings]


def _reader_of(path: str, head: str) -> ModuleType | None:
    """Returns the module that reads this file, or None if it is not telemetry."""
    if kept_log.SIGNATURE.match(head):
        return kept_log
    words = without_digits(head.encode()).decode()
    monitor = _monitor_reader(head, [one for one in MONITORS if has_any(words, one.KEYWORDS)])
    if monitor is dstat:  # whose CSV would pass for a table of metrics
        return monitor
    is_written = script_or_note(path, head[:LOG_WITHIN_CHARS]) is not None
    if not monitor and not is_written and innodb_metrics.has_signature(head, words):
        return innodb_metrics
    if _is_metric_table(path, head):
        return metric_table
    logs = (log for log in SERVER_LOGS if log.SIGNATURE.search(head, 0, LOG_WITHIN_CHARS))
    return monitor or (None if is_written else next(logs, None))


def _parsed(document: Document, reader: Reader) -> list[Recording] | Unreadable:
    """Returns a file's recordings, or why it has none."""
    try:
        with document.location.open(encoding="utf-8", errors="replace") as text:
            recordings = reader(chain.from_iterable(_plain_blocks(text)))
        if any(len(one.t_s) < 2 for one in recordings):
            return NotAResult(
                "is telemetry, but has fewer than two samples with times that differ",
                NonResultKind.MONITOR_SNAPSHOT,
            )
        return [thinned(replace(one, origin=document.path, clock=document.path)) for one in recordings]
    except Unreadable as cause:
        return cause.with_traceback(None)  # which holds all that was read
    except Exception as error:
        return internal_error(error, document.path)


def _plain_blocks(text: IO[str]) -> Iterator[list[str]]:
    """Yields the lines in blocks, without terminal escapes and no-break spaces."""
    while lines := text.readlines(CHARS_AT_ONCE):
        block = "".join(lines)
        yield lines if block.isascii() and "\x1b" not in block else list(map(_plain, lines))


def _plain(line: str) -> str:
    return (INVISIBLE.sub("", line) if "\x1b" in line else line).replace("\N{NO-BREAK SPACE}", " ")


def _is_metric_table(path: str, head: str) -> bool:
    lines = head.split("\n", metric_table.HEADER_WITHIN_LINES)
    header = metric_table.find_header(line[:20_000] for line in lines)
    if header is None:
        return False
    named = head if "metric" in header.described else " ".join(header.metrics)
    others = (describe(name) for name in header.metrics if not metric_table.KNOWN_METRIC.match(name))
    has_result = any(other.role is ColumnRole.RATE and other.rank is not None for other in others)
    is_named = TABLE_NAME.search(name_of(path)) and len(header.metrics) + len(header.described) > 0
    return bool(metric_table.KNOWN_METRIC.search(named) or is_named) and not has_result


def _monitor_reader(head: str, possible: Sequence[ModuleType]) -> ModuleType | None:
    """Returns the reader of the monitor whose header comes first.

    Nearly always that is in the first lines.
    """
    for text in (head[: head.find("\n", LOG_WITHIN_CHARS) + 1], head):
        starts = [(found.start(), one) for one in possible if (found := one.SIGNATURE.search(text))]
        if starts:
            return min(starts, key=lambda pair: pair[0])[1]
    return None
