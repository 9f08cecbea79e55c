"""BenchBase's CSV files: windows of time, and a row for each request."""

import csv
import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from apps.formats.files.documents import Document, Unreadable
from apps.formats.model import Column
from apps.formats.scanning.intervals import MAX_VALUE
from apps.formats.scanning.lines import LogLine
from apps.formats.scanning.notes import Notes
from apps.formats.series.operations import MAX_OPERATIONS, NAME

DEFAULT_WINDOW_S = 5.0
LINES_TO_HEADER = 5
_WINDOWS = re.compile(r'[" ]*time ?\(sec(?:onds)?\)[" ]*([,;\t]).*throughput ?\(req.*25th', re.I)
_REQUESTS = re.compile(r'[" ]*transaction type[^,;\t]*([,;\t]).*start time \(microseconds\)', re.I)
_LATENCY = re.compile(r"(av|min|max|median|\d\d)\w*?(?:[ _](?:percentile )?lat(?:ency)?)? ?(?:\((\w+)\))?")
_STATISTICS = {"av": "avg", "median": "p50", "95": "p95", "99": "p99", "max": "max"}


def _header(line: str) -> re.Match[str] | None:
    return _WINDOWS.match(line) or _REQUESTS.match(line)


def kind_of(head: str) -> str | None:
    """Returns the kind of CSV file that begins so. A few other lines may stand before its header."""
    found = next(filter(None, map(_header, head.split("\n")[:LINES_TO_HEADER])), None)
    return found and ("windows" if found.re is _WINDOWS else "requests")


@dataclass(frozen=True)
class Requests:
    start_s: Column  # Unix time
    latency_us: NDArray[np.int64]
    types: NDArray[np.int64]
    names: dict[int, str]
    workers: int | None


class CsvFile:
    def __init__(self, document: Document, notes: Notes) -> None:
        self._document, self._notes = document, notes
        self.is_cut = False
        self.names: list[str] = []

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Yields each row with its line's number. `names` is set before the first."""
        with self._document.location.open(encoding="utf-8", errors="replace") as file:
            before, found = next((at, one) for at, one in enumerate(map(_header, file)) if one)
            header = found.string
            lines = (line.replace("\0", "")[: csv.field_size_limit() // 2] for line in chain([header], file))
            rows = csv.reader(self._noting_end(lines), delimiter=found[1], quoting=csv.QUOTE_NONE)
            self.names = [name.strip(' "').lower() for name in next(rows)]
            for cells in rows:
                # A quoted cell with separators in it, such as "1,234", has shifted the others.
                is_shifted = len(cells) > len(self.names) and any(cell.count('"') % 2 for cell in cells)
                # Of a last line that is cut, only the last cell can be wrong.
                if len(cells) >= len(self.names) and not is_shifted:
                    yield before + rows.line_num, [*cells[:-1], ""] if self._is_unended else cells
                elif any(cells):
                    self.is_cut = self._is_unended
                    self.leave_out(before + rows.line_num, cells)

    def _noting_end(self, lines: Iterator[str]) -> Iterator[str]:
        for line in lines:
            self._is_unended = not line.endswith("\n")
            yield line

    def leave_out(self, number: int, cells: list[str]) -> None:
        self._notes.unreadable(LogLine(number, ",".join(cells)))

    def windows(self) -> dict[str, Column]:
        """Reads the windows as a series. A row bears the time at which its window begins."""
        kept: list[list[float]] = []
        for number, cells in self.rows():
            values = [_number(cell) for cell in cells[: len(self.names)]]
            rate = values[self._column("throughput")]
            if values[0] >= 0 and rate >= 0 and (not kept or values[0] > kept[-1][0]):
                kept.append(values)
            elif any(cell.strip() for cell in cells):
                self.leave_out(number, cells)
        if not kept:
            raise Unreadable("has the header of BenchBase's results, but no row that can be read")
        columns = np.array(kept).T
        usual_s = 1.0 if "requests" in self.names else DEFAULT_WINDOW_S
        step_s = float(np.diff(columns[0]).min()) if kept[1:] else usual_s
        series = {"t_s": columns[0] + step_s, "throughput": columns[self._column("throughput")]}
        for name, column in zip(self.names, columns, strict=True):
            if (found := _LATENCY.fullmatch(name)) and found[1] in _STATISTICS:
                latency_ms = column / (1000 if found[2] == "microseconds" else 1)
                # An idle window has -1.
                series[f"latency_{_STATISTICS[found[1]]}_ms"] = np.where(column > 0, latency_ms, np.nan)
        return series

    def requests(self) -> Requests:
        starts_s, latencies_us, types = array("d"), array("q"), array("q")
        names: dict[int, str] = {}
        workers, at = set(), None
        for number, cells in self.rows():
            at = at or [
                self._column(name) for name in ("start time", "latency", "transaction name", "worker")
            ]
            start_s, latency_us, kind = _number(cells[at[0]]), _number(cells[at[1]]), _number(cells[0])
            if not (start_s >= 0 and latency_us >= 0 and 0 <= kind <= MAX_OPERATIONS):
                self.leave_out(number, cells)
                continue
            starts_s.append(start_s)
            latencies_us.append(int(latency_us))
            types.append(int(kind))
            if kind not in names:
                name = cells[at[2]].strip(' "') if at[2] else ""
                names[int(kind)] = name if re.fullmatch(NAME, name) else f"type-{kind:.0f}"
            if at[3] and cells[at[3]]:
                workers.add(cells[at[3]])
        if not names:
            raise Unreadable("has the header of BenchBase's raw results, but no row that can be read")
        columns = np.array(starts_s), np.array(latencies_us, np.int64), np.array(types, np.int64)
        return Requests(*columns, dict(sorted(names.items())), len(workers) or None)

    def _column(self, beginning: str) -> int:
        """Returns the index of the column whose name begins so, or 0 if there is none."""
        return next((at for at, name in enumerate(self.names) if name.startswith(beginning)), 0)


def _number(cell: str) -> float:
    try:
        value = float(cell.strip(' "').replace(",", "."))
    except ValueError:
        return np.nan
    return value if abs(value) <= MAX_VALUE else np.nan
