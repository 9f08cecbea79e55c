"""Reads dstat, Performance Co-Pilot's dstat and dool, from the console or from --output."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from apps.formats.files.documents import NonResultKind, NotAResult, Unreadable
from apps.formats.model import Column
from apps.formats.scanning.dates import Timestamp, split_timestamp
from apps.recordings.model import Recording
from apps.recordings.readers.cells import Cells, RowLayout
from apps.recordings.readers.devices import with_totals
from apps.recordings.readers.dstat_columns import IN_BITS, DstatColumn, DstatUnits, metric_column
from apps.recordings.readers.samples import check_size, monitor_recording, times_of
from apps.recordings.readers.stamps import Stamp, following, split_stamp

KEYWORDS = ("usage", "dsk/", "net/", "paging")
MAY_BE_TITLE = re.compile("|".join(KEYWORDS))
TITLE = re.compile(
    r"(?:total[-┄](?:cpu[-┄])?usage|memory[-┄]usage|[-┄](?:dsk|net)/[\w.]+|[-┄]paging)[-┄]"
    r'|(?:^|[",;\t]) ?(?:total (?:cpu )?usage|memory usage|(?:dsk|net)/[\w.-]+|paging)"?[,;\t]'
)
SIGNATURE = re.compile(rf"(?:{TITLE.pattern}).{{0,4000}}\n+.{{0,4000}}?\b(?:usr|writ|recv|cach|out)\b", re.M)
COMMAND = re.compile(r"\b(dstat|dool)((?: +[^\s\d\"][^\s\"]*)*)(?: +([1-9]\d{0,4})\b)?")
BANNER = re.compile(r"(pcp-dstat|dstat|dool) (\d+)\.(\d+)\S* CSV output", re.I)
BARS = re.compile(r"[|│]")
MISSED = re.compile(r" missed \d+ ticks?")
DECIMAL_COMMA = re.compile(r"\d,(?:\d\d?|\d{4,})\b|\b0,\d")
DIGITS = re.compile(r"\d{1,3}(?:[,. ]\d{3})+(?:[.,]\d+)?")
GROUPED = {mark: re.compile(f"[ {mark}]") for mark in ",."}
TIMES = ("epoch", "time", "date/time")  # the better first
WORKING, RESTING = ("user", "system", "irq", "softirq"), ("idle", "iowait", "steal")
SNIFFED_ROWS = 2000
UNKNOWN_UNIT = (
    "Disk and network traffic are left out, since dool may have printed bits or bytes. "
    "Put the dool command on the first line, or record with --output."
)


@dataclass
class DstatTable:
    """The rows under one header."""

    names: list[DstatColumn]
    separator: str  # empty on the console
    widths: list[int]  # on the console, the cells between each pair of bars
    units: DstatUnits
    began: Timestamp | None  # as a CSV states it
    is_prefixed: bool = False  # by another program's timestamps
    lines: list[str] = field(default_factory=list)


def read(lines: Iterable[str]) -> list[Recording]:
    parser = _DstatParser()
    tables = parser.tables(lines)
    units = _console_units(tables, parser.states_bits)
    cells, stamps, firsts = Cells(), list[Stamp | None](), []
    for table in tables:
        metrics = (metric_column(name, table.units if table.separator else units) for name in table.names)
        layout = RowLayout({place: metric for place, metric in enumerate(metrics) if metric})
        firsts.append(len(stamps))
        for stamp, row in _stamped(table):
            cells.add(len(stamps), layout, row)
            stamps.append(stamp)
    columns = _metrics(cells.columns(len(stamps)), _since_boot(stamps, firsts))
    if len(stamps) < 2 or not any(np.isfinite(column).any() for column in columns.values()):
        raise NotAResult(
            "holds no series of dstat's for the CPU, disks, network or memory. "
            "Record it with: dstat -Tcdngym 1",
            NonResultKind.MONITOR_OUTPUT,
        )
    warnings = [UNKNOWN_UNIT] if units.bits is None else []
    return [monitor_recording("dstat", stamps, columns, parser.interval_s, *warnings)]


class _DstatParser:
    def __init__(self) -> None:
        self.interval_s: float | None = None
        self.states_bits: bool | None = None  # by a command line
        self._program, self._version = "", (0, 0)
        self._began: Timestamp | None = None

    def tables(self, lines: Iterable[str]) -> list[DstatTable]:
        tables, title, rows = list[DstatTable](), "", 0
        for line in lines:
            if title and line.strip():
                tables.append(
                    self._console_table(title, line) if _is_console(title) else self._csv(title, line)
                )
                title = ""
            elif MAY_BE_TITLE.search(line) and TITLE.search(line) and "Cmdline:" not in line:
                title = line
            elif not self._is_heading(line, bool(tables)) and tables:
                tables[-1].lines.append(line)
                check_size(rows := rows + 1, 0)
        return tables

    def _is_heading(self, line: str, has_begun: bool) -> bool:
        if "dstat" not in line.lower() and "dool" not in line:
            return False
        if banner := BANNER.search(line):
            self._program, self._version = banner[1].lower(), (int(banner[2][:4]), int(banner[3][:4]))
        elif has_begun and "Cmdline:" not in line:  # --top-cpu may name dstat itself
            return False
        elif "Author:" not in line and "Host:" not in line and (command := COMMAND.search(line)):
            stated = re.findall(r"--(?:bits|bytes|dstat)\b", line)
            self.states_bits = stated[-1] == "--bits" if stated else "dool" in line.split("Date:")[0]
            self.interval_s = float(command[3]) if command[3] else None
            self._began = split_timestamp(line.partition("Date:")[2])[0]
        return True

    def _csv(self, title: str, header: str) -> DstatTable:
        separator = max(",;\t", key=header.count)
        titles, names, above = _cells(title, separator), [], ""
        for place, cell in enumerate(_cells(header, separator)):
            above = (titles[place] if place < len(titles) else "") or above
            own, _, column = cell.rpartition(":")
            names.append(DstatColumn(own or above, column))
        words = {word for name in names for word in name}
        is_pcp = bool({"total usage", "buf"} & words) or (
            self._program == "pcp-dstat" and "total cpu usage" not in words
        )
        # Until 1.3, dool's CSV was in bytes whatever the console showed.
        bits = self._program == "dool" and self._version >= (1, 3) and self.states_bits is not False
        return DstatTable(names, separator, [], DstatUnits(bits, is_pcp=is_pcp, is_csv=True), self._began)

    def _console_table(self, title: str, header: str) -> DstatTable:
        prefix, header = split_stamp(header)
        groups = BARS.split(header.rstrip().removesuffix(">"))
        titles = re.split(r"[\s|┬]+", title.strip().removesuffix(">"))[-len(groups) :]
        names, widths = [], []
        for above, group in zip(titles, groups, strict=False):
            parts = group.split(":")  # one for each device
            size = (len(above) + 1) // len(parts)
            for index, part in enumerate(parts):
                own = above[index * size : (index + 1) * size].replace("┄", "-").strip("-")
                names += [
                    DstatColumn(own if "/" in own else own.replace("-", " "), word) for word in part.split()
                ]
            widths.append(len(group.replace(":", " ").split()))
        units = DstatUnits(False, is_pcp="total-usage" in title, is_dool=bool(re.search("[|┬]", title)))
        return DstatTable(names, "", widths, units, None, is_prefixed=prefix is not None)


def _is_console(title: str) -> bool:
    return not re.search(r"[,;\t]", title.strip())


def _cells(line: str, separator: str) -> list[str]:
    try:
        return [
            cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
        ]
    except csv.Error:
        raise Unreadable("has a cell that is far too long") from None


def _rows(table: DstatTable) -> Iterator[tuple[Stamp | None, list[str]]]:
    """Yields each whole row, with the time that another program put before it."""
    starts = np.cumsum([0, *table.widths]).tolist()
    is_time = [
        width == 1 and table.names[at].column in TIMES
        for at, width in zip(starts, table.widths, strict=False)
    ]
    length = 0
    has_decimal_comma = table.separator not in ("", ",") and any(
        map(DECIMAL_COMMA.search, table.lines[:SNIFFED_ROWS])
    )
    grouped = GROUPED["." if has_decimal_comma else ","]
    for line in table.lines:
        # The last line may have been cut within a number.
        is_whole, length = line.endswith("\n") or len(line) + 1 >= length, len(line)
        stamp, line = split_stamp(line) if table.is_prefixed else (None, line)
        line = MISSED.sub("", line) if "missed" in line else line
        if table.separator:
            row = _cells(line, table.separator)
            if '"' in line or table.separator != ",":  # as a spreadsheet saves it
                row = [grouped.sub("", cell) if DIGITS.fullmatch(cell) else cell for cell in row]
            is_whole = is_whole and any(cell[:1].isdigit() for cell in row) and "Host:" not in line
        else:
            groups, row = line.rstrip().removesuffix(">").replace("│", "|").split("|"), []
            is_whole = is_whole and len(groups) == len(is_time) and (len(groups) > 1 or bool(line.strip()))
            for group, width, whole in zip(groups, table.widths, is_time, strict=False):
                words = [group.strip()] if whole else group.replace(":", " ").split()
                row += words if len(words) == width else [""] * width
        if is_whole and len(row) >= len(table.names):
            yield stamp, row


def _stamped(table: DstatTable) -> Iterator[tuple[Stamp | None, list[str]]]:
    """Yields each whole row with its timestamp."""
    columns = [name.column for name in table.names]
    place = next((columns.index(name) for name in TIMES if name in columns), None)
    began, before = table.began, None
    for stamp, row in _rows(table):
        stamp = stamp if place is None else split_stamp(row[place])[0]
        # The rows have no year and no zone, and the heading has.
        if began and began.midnight and stamp and stamp.base == "day":
            before = following(before or Stamp(began.time_s, "day"), stamp)
            stamp = Stamp(began.midnight.timestamp() + before.seconds, "epoch" if began.has_zone else "local")
        yield stamp, row


def _console_units(tables: list[DstatTable], states_bits: bool | None) -> DstatUnits:
    """Works out whether the console's traffic is in bits or bytes.

    dool prints bits unless it is told otherwise, and only some of its versions show which.
    """
    console = [table for table in tables if not table.separator]
    if not console:
        return DstatUnits(False)
    table = console[0]
    if not table.units.is_dool and not any("b" in line for line in table.lines[:SNIFFED_ROWS]):
        return table.units._replace(bits=bool(states_bits))
    rows = [row for _, row in _rows(replace(table, lines=table.lines[:SNIFFED_ROWS]))]
    cells = [(name, cell) for row in rows for name, cell in zip(table.names, row, strict=False)]
    letters = {cell[-1:] for name, cell in cells if name.is_traffic}
    if states_bits is not None or "b" in letters or not table.units.is_dool:
        return table.units._replace(bits=bool(states_bits) or "b" in letters)
    if "k" in letters or not letters & set("BKMG"):
        return table.units._replace(bits=True)
    # Since 1.3, "K" is for bytes alone. Before, it was for everything; but disks move whole pages of 4 KiB.
    is_new = bool(letters & set("BK")) and any(re.fullmatch(r"\d+k", cell) for _, cell in cells)
    of_disks = (cell for name, cell in cells[len(table.names) :] if name.title.startswith("dsk/"))
    kib = {int(cell[:-1]) for cell in of_disks if re.fullmatch(r"\d{1,9}K", cell, re.ASCII)}
    is_in_pages = len(kib) >= 4 and np.mean([size % 4 == 0 for size in kib]) > 0.9
    return table.units._replace(bits=False if is_new or is_in_pages else None)


def _since_boot(stamps: list[Stamp | None], firsts: list[int]) -> list[int]:
    """Returns the rows that follow a header, but for one that a terminal merely repeated."""
    firsts = [row for row in firsts if row < len(stamps)]
    if not (timed := times_of(stamps)) or np.isnan(steps_s := np.diff(timed[0])).all():
        return firsts
    longest_s = 1.5 * np.nanmedian(steps_s)
    return [row for row in firsts if row == 0 or not steps_s[row - 1] <= longest_s]


def _metrics(columns: dict[str, Column], since_boot: list[int]) -> dict[str, Column]:
    for name in [name for name in columns if name.startswith(IN_BITS)]:
        columns[name.removeprefix(IN_BITS)] = columns.pop(name) / 8
    columns = with_totals(columns)
    _add_busy(columns)
    for name, column in columns.items():
        if not name.startswith(("mem.", "load.", "procs.running", "procs.blocked")):
            column[since_boot] = np.nan
    return columns


def _add_busy(columns: dict[str, Column]) -> None:
    """Adds `cpu.busy_pct` as a share of the modes' sum, which in Performance Co-Pilot is under 100."""
    if "cpu.idle_pct" in columns:
        working, resting = (
            sum(columns.get(f"cpu.{mode}_pct", 0) for mode in modes) for modes in (WORKING, RESTING)
        )
        whole = np.asarray(working + resting)
        columns["cpu.busy_pct"] = (
            100 * working / np.where((whole > 0) & (whole < np.inf), whole, np.nan)
        ).round(2)
