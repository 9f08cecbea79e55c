"""The way in: reads an upload's Documents as runs, and as the telemetry that lies beside them."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from apps.formats.documents import Document, FileProblem, Unreadable, own_fault
from apps.formats.logs import read_logs
from apps.formats.options import ReadOptions
from apps.formats.paths import name_of
from apps.formats.reading import Reading, read
from apps.formats.scanning.lines import BLOCK_BYTES, INVISIBLE, blocks
from apps.formats.tables.headers import Role, describe
from apps.recordings.belonging import Belonging, assign
from apps.recordings.model import Recording
from apps.recordings.readers import iostat, meminfo, metric_table, mysqladmin, vmstat
from apps.recordings.thinning import thinned

MONITORS = (vmstat, iostat, meminfo, mysqladmin)
# A dump of MariaDB's status can be 600 kB wide, and its first telling line may come late.
HEAD_CHARS = 200_000
LOG_WORDS = (b"sysbench", b"pgbench", b"tps", b"thds", b"ips\t", b"ips ", b"rows/sec", b"queries performed")
TABLE_NAME = re.compile(r"metrics|telemetry", re.I)

Reader = Callable[[Iterator[str]], list[Recording]]


def read_with_telemetry(
    documents: Sequence[Document], options: ReadOptions, hosts: Sequence[str] = ()
) -> tuple[Reading, Belonging]:
    table_reader = partial(metric_table.read, decimal=options.decimal)
    readers = {one.path: reader for one in documents if (reader := _reader_of(one, table_reader))}
    # A log may quote /proc/meminfo or the server's status, and is a log all the same.
    for run in read_logs([one for one in documents if one.path in readers and _may_hold_log(one)]).runs:
        readers = {path: reader for path, reader in readers.items() if path not in run.paths}
    reading = read([one for one in documents if one.path not in readers], options)

    found: dict[str, list[Recording]] = {}
    problems = list(reading.problems)
    undecided = {problem.path for problem in problems if problem.field == "measure"}
    own_tables = {run.paths[0] for run in reading.runs if run.tool == "table" and run.intervals}
    for document in documents:
        if document.path in readers:
            problems += _try(readers[document.path], document, found)
        elif reading.runs and document.path in undecided:
            # A table over time in which nothing is a result holds metrics, whatever their names.
            _try(table_reader, document, found)
        elif document.path in own_tables and metric_table.KNOWN_METRIC.search(_head(document)):
            _try(table_reader, document, found)
    telemetry = assign(found, reading, hosts)
    problems = [problem for problem in problems if problem.path not in found]
    alone = Unreadable("is telemetry, but no run with a duration came with it. Upload it with the run's log")
    problems += [alone.problem(path) for path in found if path not in telemetry.recordings]
    tables = tuple(table for table in reading.tables if table.path in own_tables or table.path not in found)
    return replace(reading, problems=tuple(problems), tables=tables), telemetry


def _may_hold_log(document: Document) -> bool:
    """Far quicker than the search for runs, which would take minutes over an hour of status dumps."""
    return any(word in block for block in blocks(document.location, BLOCK_BYTES) for word in LOG_WORDS)


def _head(document: Document) -> str:
    with document.location.open(encoding="utf-8", errors="replace") as text:
        return INVISIBLE.sub("", text.read(HEAD_CHARS))


def _reader_of(document: Document, table_reader: Reader) -> Reader | None:
    head = _head(document)
    if head.startswith("#!"):
        return None
    lines = head.split("\n", metric_table.HEADER_WITHIN_LINES)
    if header := metric_table.find_header(line[:20_000] for line in lines):
        named = head if "metric" in header.described else " ".join(header.metrics)
        others = (name for name in header.metrics if not metric_table.KNOWN_METRIC.match(name))
        has_result = any(
            describe(name).role is Role.RATE and describe(name).rank is not None for name in others
        )
        is_named = (
            TABLE_NAME.search(name_of(document.path)) and len(header.metrics) + len(header.described) > 0
        )
        if (metric_table.KNOWN_METRIC.search(named) or is_named) and not has_result:
            return table_reader
    starts = [
        (found.start(), monitor.read) for monitor in MONITORS if (found := monitor.SIGNATURE.search(head))
    ]
    return min(starts, key=lambda pair: pair[0])[1] if starts else None


def _try(reader: Reader, document: Document, found: dict[str, list[Recording]]) -> list[FileProblem]:
    try:
        with document.location.open(encoding="utf-8", errors="replace") as text:
            recordings = reader(INVISIBLE.sub("", line) if "\x1b" in line else line for line in text)
        if any(len(one.t_s) < 2 for one in recordings):
            raise Unreadable("is telemetry, but has fewer than two samples with times that differ")
    except Unreadable as error:
        return [error.problem(document.path)]
    except Exception as error:
        return [own_fault(error, document.path).problem(document.path)]
    found[document.path] = [
        thinned(replace(one, origin=document.path, clock=document.path)) for one in recordings
    ]
    return []
