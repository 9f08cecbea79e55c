"""Gives a kept file's text as one audience may read it: whole, or only what BenchHub understood of it."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice

from apps.analysis.causes.model import Event
from apps.formats.disclosure.result_lines import result_lines
from apps.formats.disclosure.screen import Screen
from apps.formats.logs import TOOLS
from apps.formats.model import Column
from apps.runs.models import KeptFile, Run
from apps.runs.run_telemetry.kept import unpack
from apps.runs.screening import screened
from apps.runs.storage.kept import blocks_of
from apps.runs.storage.series import load_series

EXCERPT_BYTES = 100_000
# How much of a log is searched for the excerpt's results.
SEARCHED_BYTES = 500_000
CELLS_A_PIECE = 20_000

Row = Sequence[object]


def text_of(
    file: KeptFile, run: Run, screen: Screen, blocks: Iterable[bytes] | None = None
) -> Iterator[bytes]:
    """Returns the text in pieces.

    Any cell of a table may hold a secret, so a table is written anew from what was read.
    """
    blocks = blocks_of(file) if blocks is None else blocks
    if screen.shows_all:
        return iter(blocks)
    if file.settings is not None:
        return (f"{name} = {value}\n".encode() for name, value in screen.settings(file.settings).items())
    if file.path not in run.paths:
        return _as_csv(_sample_rows(file))
    if any(tool.name == run.tool for tool in TOOLS):
        return result_lines(blocks)
    return _as_csv(_run_rows(file, screen))


def excerpt_of(file: KeptFile, run: Run, screen: Screen) -> tuple[str, bool]:
    """Returns the first whole lines of `text_of`, and whether there may be more."""
    head = (block[:SEARCHED_BYTES] for block in islice(blocks_of(file), 1))
    text = b""
    for piece in text_of(file, run, screen, head):
        text += piece
        if len(text) > EXCERPT_BYTES:
            break
    is_cut = len(text) > EXCERPT_BYTES or file.size > SEARCHED_BYTES
    start = text[:EXCERPT_BYTES].decode(errors="ignore")
    return start.rstrip("\n").rpartition("\n")[0] if is_cut else start, is_cut


def _run_rows(file: KeptFile, screen: Screen) -> Iterator[Row]:
    """Yields a row for each run, or for each interval if it has any, and a header wherever that changes."""
    header: list[str] = []
    for stored in file.runs.order_by("position", "id").iterator(chunk_size=200):
        run = screened(stored, screen)
        names = {
            "variant": run.variant,
            "workload": run.workload,
            "concurrency": run.concurrency,
            **run.labels,
        }
        stated = {name: value for name, value in names.items() if value is not None}
        series = load_series([run.pk]).get(run.pk) if run.intervals else None
        results = _results(run)
        if header != (header := [*stated, *(series or results)]):
            yield header
        for row in _rows_of(series) if series else [list(results.values())]:
            yield [*stated.values(), *row]


def _results(run: Run) -> dict[str, float]:
    results = {} if run.throughput is None else {run.throughput_unit or "throughput": run.throughput}
    results |= {f"latency_{name}_ms": value for name, value in run.latency_ms.items()}
    return results | {name: measure["value"] for name, measure in run.measures.items()}


def _sample_rows(file: KeptFile) -> Iterator[Row]:
    for recording in map(unpack, file.recordings.order_by("id").iterator(chunk_size=1)):
        whose = {name: value for name in ("host", "instance") if (value := getattr(recording, name))}
        if recording.events:  # of a server's log, which has no samples
            yield [*whose, *Event._fields]
            yield from ([*whose.values(), *event] for event in recording.events)
            continue
        columns = {"time": recording.t_s, **recording.metrics}
        yield [*whose, *columns]
        yield from ([*whose.values(), *row] for row in _rows_of(columns))


def _rows_of(columns: Mapping[str, Column]) -> Iterator[Row]:
    return zip(*columns.values(), strict=True)


def _as_csv(rows: Iterator[Row]) -> Iterator[bytes]:
    for first in rows:
        text = io.StringIO()
        piece = chain([first], islice(rows, CELLS_A_PIECE // len(first)))
        csv.writer(text, lineterminator="\n").writerows(map(_cell, row) for row in piece)
        yield text.getvalue().encode()


def _cell(value: object) -> object:
    if not isinstance(value, float):
        return value
    return f"{value:.15g}" if value == value else ""
