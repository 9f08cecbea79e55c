"""Finds the files that BenchBase writes for one run, by their content and their common name."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np

from apps.formats.files.documents import Document, Unreadable
from apps.formats.files.paths import name_of
from apps.formats.model import Operation
from apps.formats.scanning.notes import Notes
from apps.formats.series.buckets import histogram_of
from apps.formats.series.operations import MAX_OPERATIONS, NAME
from apps.formats.tools.benchbase import requests
from apps.formats.tools.benchbase.draft import UNIT, BenchbaseDraft, BenchbaseSummary
from apps.formats.tools.benchbase.rows import LINES_TO_HEADER, CsvFile, Requests, kind_of
from apps.formats.tools.benchbase.summary import THROUGHPUT, read_configuration, read_summary

_HEAD_CHARS = 2048
_MAX_TEXT_CHARS = 1_000_000
_ENDING = re.compile(
    rf"\.(?:results\.(?P<type>{NAME})\.csv|(?:results|samples|raw)\.csv|summary\.json|csv|json|res|raw|samples"
    r"|summary|(?P<configuration>config\.xml|expconfig)|(?P<aside>(?:params|metrics)(?:\.json)?))$"
)
# OLTPBench's `-ss` writes NAME_Type.res, and numbers the files of later runs: NAME_Type.2.res.
_OLD_TYPE = re.compile(r"(?P<run>.+)_(?P<type>[A-Z][A-Za-z0-9]{1,39})(?P<number>\.\d+)?")
_UNIX_TIMES = (1e9, 1e10)


class RunFile(NamedTuple):
    document: Document
    kind: str  # "summary", "windows", "requests", "configuration" or "aside"
    stem: str
    type: str | None = None  # of transaction, if it holds only one


def group(documents: Sequence[Document]) -> list[list[Document]]:
    runs: dict[str, list[RunFile]] = defaultdict(list)
    for part in _parts(documents):
        runs[part.stem].append(part)
    results = ("summary", "windows", "requests")
    return [
        [part.document for part in parts]
        for parts in runs.values()
        if any(one.kind in results for one in parts)
    ]


def _parts(documents: Sequence[Document]) -> list[RunFile]:
    parts: list[RunFile] = []
    for document in documents:
        with suppress(OSError):  # reported when it is next opened, as text
            parts += filter(None, [_part(document)])
    stems = {part.stem for part in parts if part.kind == "windows"}
    for at, part in enumerate(parts):
        old = _OLD_TYPE.fullmatch(part.stem) if part.document.path.endswith(".res") else None
        if old and (stem := old["run"] + (old["number"] or "")) in stems:
            parts[at] = part._replace(stem=stem, type=old["type"])
    return parts


def _part(document: Document) -> RunFile | None:
    with document.location.open(encoding="utf-8", errors="replace") as file:
        head = file.read(_HEAD_CHARS)
    ending = _ENDING.search(document.path)
    stem = document.path[: ending.start()] if ending else document.path
    if kind := kind_of(head):
        return RunFile(document, kind, stem, ending["type"] if ending else None)
    is_summary = '"Benchmark Type"' in head and (f'"{THROUGHPUT}"' in head or "DBMS Type" in head)
    if is_summary and any(line.lstrip().startswith("{") for line in head.split("\n")[:LINES_TO_HEADER]):
        return RunFile(document, "summary", stem)
    kind = ending and next((kind for kind in ("configuration", "aside") if ending[kind]), None)
    return RunFile(document, kind, stem) if kind else None


def read(documents: Sequence[Document]) -> list[BenchbaseDraft]:
    kinds = ("summary", "windows", "requests", "configuration", "aside")
    parts = sorted(_parts(documents), key=lambda part: (kinds.index(part.kind), bool(part.type)))
    if not any(part.kind in kinds[:3] and not part.type for part in parts):
        raise Unreadable(
            "holds only one transaction type of a BenchBase run. Upload the run's other files too"
        )
    run = BenchbaseDraft(first_line=1)
    run.stem, run.is_whole = name_of(parts[0].stem), True
    failures: list[Unreadable] = []
    for part in parts:
        notes = Notes()
        try:
            _READERS[part.kind](run, part, notes)
        except Unreadable as cause:
            failures.append(cause)
            run.notes.warn(f"{part.document.path} {cause}, so it is left out.")
        run.paths.append(part.document.path)
        run.notes.absorb(notes, part.document.path if parts[1:] else None)
    if run.summary.throughput is None and not run.series:
        raise failures[0]
    return [run]


def _text(part: RunFile) -> str:
    with part.document.location.open(encoding="utf-8", errors="replace") as file:
        return file.read(_MAX_TEXT_CHARS)


def _read_windows(run: BenchbaseDraft, part: RunFile, notes: Notes) -> None:
    table = CsvFile(part.document, notes)
    windows = table.windows()
    if part.type:
        if len(run.operations) < MAX_OPERATIONS:
            run.add_type(part.type, windows)
    elif run.series is None or len(windows["t_s"]) > len(run.series["t_s"]):
        run.series = windows
        run.is_whole = run.summary.throughput is not None or not table.is_cut


def _read_requests(run: BenchbaseDraft, part: RunFile, notes: Notes) -> None:
    """Reads the raw file, which gives more of each transaction type than its windows do."""
    table = CsvFile(part.document, notes)
    found = table.requests()
    seconds, expected = requests.seconds_of(found), run.summary.throughput and run.summary.duration_s
    if expected and len(seconds) < 0.99 * (run.summary.throughput or 0) * expected:
        raise Unreadable("holds only some of the requests that the summary counts")
    length = int(seconds.max()) + 1
    if run.series is None:
        run.is_whole = run.summary.throughput is not None or not table.is_cut
    if run.series is None or run.series["t_s"][0] > 1:
        series = requests.by_second(seconds, found.latency_us, length)
        # The second in which the file is cut would look like a stall.
        kept = max(length - table.is_cut, 1)
        run.series = {name: column[:kept] for name, column in series.items()}
    _add_totals(run, found)
    run.operations = ()
    for number, name in found.names.items():
        own = found.types == number
        rate = round(int(own.sum()) / (run.summary.duration_s or length), 6)
        latency_ms = requests.latency_ms(np.sort(found.latency_us[own]))
        run.operations += (Operation(name, int(own.sum()), rate, UNIT, latency_ms),)
        run.add_columns(name, requests.by_second(seconds[own], found.latency_us[own], length))


def _add_totals(run: BenchbaseDraft, found: Requests) -> None:
    sorted_us, first_s = np.sort(found.latency_us), float(found.start_s.min())
    run.histogram = histogram_of(sorted_us, 1)
    run.summary.fill_from(
        BenchbaseSummary(terminals=found.workers, latency_ms=requests.latency_ms(sorted_us))
    )
    # The summary only gives the start of the warm-up, and the time at which it was written.
    if _UNIX_TIMES[0] < first_s < _UNIX_TIMES[1]:
        run.summary.started_at = datetime.fromtimestamp(round(first_s, 3), UTC)


_READERS: dict[str, Callable[[BenchbaseDraft, RunFile, Notes], None]] = {
    "summary": lambda run, part, notes: read_summary(_text(part), run),
    "windows": _read_windows,
    "requests": _read_requests,
    "configuration": lambda run, part, notes: run.summary.fill_from(read_configuration(_text(part))),
    # The server's settings and counters, which are kept with the run.
    "aside": lambda run, part, notes: None,
}
