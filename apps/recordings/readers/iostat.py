"""Reads sysstat's `iostat`, best with -x and -t."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from apps.analysis.arrays.stretches import Index, Mask
from apps.collectors.linux.devices import HIDDEN_DISK
from apps.formats.files.documents import NonResultKind, NotAResult
from apps.formats.model import Column
from apps.formats.scanning.columns import grouped_by
from apps.recordings.model import Recording
from apps.recordings.readers.cells import ROWS_AT_ONCE, Cells, MetricColumn, RowLayout, add_busy, layout_of
from apps.recordings.readers.devices import with_totals
from apps.recordings.readers.samples import check_size, monitor_recording
from apps.recordings.readers.stamps import Stamp, split_stamp
from apps.recordings.readers.words import NUMBER, Words, matching

KEYWORDS = ("avg-cpu:", "Device")
SIGNATURE = re.compile(
    r"\bavg-cpu:\s+%user|\bDevice:?\s+(?:r/s|rrqm/s|tps)\s|(?:areq-sz|_wrtn|_dscd|_w\+d|%util) +Device\b"
)
COMMAND = re.compile(r"\biostat((?: +[a-zA-Z/-]\S*)*) +([1-9]\d{0,4})\b")
BANNER = re.compile(r"\bLinux \S+ \(")
CPUS = re.compile(r"\((\d{1,5}) CPU\)")
# Most lines are rows of numbers and a name. Any other needs a closer look: it may have a timestamp.
PLAIN_ROW = r"^ *(?:[A-Za-z][\w/.-]* +)?[\d.,]{1,9}[%kMGTP]?(?: +[\d.,]+[%kMGTP]?)+ *[\w/.-]*\n"
HEADING_WORD, LONE_WORD = "iostat|Device", r"^[^!-~]*\S+[^!-~]*$"
ODD_SPACE = re.compile(r"[^\S \n]")  # Arrow splits at fewer kinds than Python does
HEADERS = ("avg-cpu:", "Device", "Device:")

SIZES = {"kB": 1024, "MB": 1024**2}
METRICS = {
    **{
        f"%{mode}": MetricColumn(f"cpu.{mode}_pct")
        for mode in ("user", "nice", "system", "iowait", "steal", "idle")
    },
    "r/s": MetricColumn("disk.reads_per_s"),
    "w/s": MetricColumn("disk.writes_per_s"),
    **dict.fromkeys(("rsec/s", "Blk_read/s"), MetricColumn("disk.read_bytes_per_s", 512)),
    **dict.fromkeys(("wsec/s", "Blk_wrtn/s"), MetricColumn("disk.written_bytes_per_s", 512)),
    **{
        name: MetricColumn(f"disk.{direction}_bytes_per_s", size)
        for unit, size in SIZES.items()
        for direction, word in (("read", "read"), ("written", "wrtn"))
        for name in (f"{word[0]}{unit}/s", f"{unit}_{word}/s")
    },
    "r_await": MetricColumn("disk.read_latency_ms"),
    "w_await": MetricColumn("disk.write_latency_ms"),
    **dict.fromkeys(("aqu-sz", "avgqu-sz"), MetricColumn("disk.queue_length")),
    "%util": MetricColumn("disk.busy_pct"),
}
# Stands for no disk at all, so that a report which lists none, as with -z, has totals of 0.
NO_DISK = "loop0"


@dataclass(frozen=True, eq=False)
class IostatTable:
    """The layout of the rows under one header."""

    layout: RowLayout
    width: int  # in cells, with the device's
    device: int | None  # its place from the end; --pretty puts it last

    def rows_by_device(self, words: Words, rows: Index) -> dict[str, Index]:
        """Returns those of the rows that are whole and wanted. The CPU's have no device."""
        rows = rows[words.counts[rows] >= self.width]
        rows = rows[np.isfinite(words.numbers(rows, -2 if self.device == -1 else -1))]
        if not self.device:
            return {"": rows} if len(rows) else {}
        found = words.grouped(rows, self.device).items()
        return {
            name: own for name, own in found if not (HIDDEN_DISK.fullmatch(name) or NUMBER.fullmatch(name))
        }

    def are_groups(self, name: str, rows: list[str], indents: Index) -> Mask:
        """Returns in which rows the name is that of a group, of -g, which has a space before it."""
        if self.device == -1:
            return np.array([f"  {name}" in row for row in rows])
        are_indented: Mask = np.array([row.find(name) for row in rows]) == indents + 1
        return are_indented & bool(name)


class Section(NamedTuple):
    """The lines from `first` up to the next section."""

    first: int
    table: IostatTable | None  # None where rows are not read
    sample: int
    indent: int  # of the header's "Device"


@lru_cache(maxsize=64)  # every report repeats its headers
def _table_under(line: str) -> IostatTable | None:
    words = line.split()
    first = next((index for index, word in enumerate(words) if word in HEADERS), None)
    if first is None or len(words) < 2:
        return None
    return _table(tuple(words[first:] if first < len(words) - 1 else words))


@lru_cache(maxsize=64)
def _table(header: tuple[str, ...]) -> IostatTable:
    if header[0] == "avg-cpu:":
        return IostatTable(layout_of(header[1:], METRICS), len(header) - 1, None)
    return IostatTable(layout_of(header, METRICS), len(header), -len(header) if header[0] in HEADERS else -1)


class _IostatParser:
    def __init__(self) -> None:
        self.interval_s: float | None = None
        self.cpus: float | None = None
        self.stamps: list[Stamp | None] = []
        self.since_boot: list[int] = []
        self.devices, self.groups = Cells(), Cells()
        self._skips_boot, self._is_first = False, True
        self._table: IostatTable | None = None
        self._tables: set[IostatTable] = set()  # of this report
        self._waiting: Stamp | None = None
        self._indent = 0
        self._lone_name = ""  # an old iostat puts a long name on a line of its own

    def add(self, lines: list[str]) -> None:
        """Follows the lines that are no plain rows one by one, and then reads all the rows at once."""
        is_row, may_be_heading, is_lone = matching(lines, PLAIN_ROW, HEADING_WORD, LONE_WORD)
        is_row &= ~may_be_heading & ~np.append(True, is_lone[:-1])
        sections = []
        for number in np.flatnonzero(~is_row).tolist():
            if row := self._follow(lines[number]):
                lines[number], is_row[number] = row, True
            table = None if self._waiting else self._table
            sections.append(Section(number, table, len(self.stamps) - 1, self._indent))
        self._read_rows(lines, is_row, sections)

    def _follow(self, line: str) -> str | None:
        """Takes note of a timestamp, heading or header. Returns what is left of any other line."""
        may_have_stamp = ":" in line or line.lstrip("[")[:10].isdigit()
        stamp, rest = split_stamp(line) if may_have_stamp else (None, line)
        if "Device" in rest or (may_have_stamp and "avg-cpu:" in rest):
            self._begin_table(stamp, rest)
        elif not rest or rest.isspace():
            self._waiting = stamp or self._waiting
        elif not self._is_heading(line) and self._table and not self._waiting:
            words, name = rest.split(), self._lone_name
            self._lone_name = words[0] if len(words) == 1 else ""
            row = f"{name} {rest}" if name and len(words) == self._table.width - 1 else rest
            return ODD_SPACE.sub(" ", row)
        return None

    def _read_rows(self, lines: list[str], is_row: Mask, sections: list[Section]) -> None:
        firsts, tables, samples, indents = zip(*sections, strict=True)
        ids, sample_of, indent_of = np.repeat(
            [list(map(id, tables)), samples, indents], np.diff(firsts, append=len(lines)), axis=1
        )
        words, by_id = Words(lines), {id(table): table for table in tables}
        for key, rows in grouped_by(np.arange(len(lines)), ids).items():
            if (table := by_id[key]) is None:
                continue
            if table.device:
                zeros = {column.metric: np.zeros(len(rows)) for column in table.layout.metrics.values()}
                self.devices.put(sample_of[rows], zeros, NO_DISK)
            for device, own in table.rows_by_device(words, rows[is_row[rows]]).items():
                is_group = table.are_groups(device, [lines[row] for row in own.tolist()], indent_of[own])
                for cells, some in ((self.groups, own[is_group]), (self.devices, own[~is_group])):
                    if len(some):
                        cells.put(sample_of[some], table.layout.read(words, some), device)

    def _is_heading(self, line: str) -> bool:
        if "iostat" in line and (command := COMMAND.search(line)):
            self.interval_s, self._skips_boot = (
                float(command[2]),
                bool(re.search(r" -[a-zA-Z]*y", command[1])),
            )
        elif "Linux" in line and BANNER.search(line):
            self.cpus = float(cpus[1]) if (cpus := CPUS.search(line)) else self.cpus
        else:
            return False
        self._is_first, self._table = True, None
        return True

    def _begin_table(self, stamp: Stamp | None, rest: str) -> None:
        if (table := _table_under(rest)) is None:
            return
        if self._is_first or self._waiting or table in self._tables:
            self._begin_report(self._waiting or stamp)
        self._table, self._indent, self._lone_name = table, rest.find("Device"), ""
        self._tables.add(table)

    def _begin_report(self, stamp: Stamp | None) -> None:
        if self._skips_boot and not self.stamps and not stamp:
            self.stamps.append(None)  # the first report comes one interval after the start
        if self._is_first and not self._skips_boot:
            self.since_boot.append(len(self.stamps))
        self.stamps.append(stamp)
        check_size(len(self.stamps), 0)
        self._is_first, self._waiting, self._tables = False, None, set()


def read(lines: Iterable[str]) -> list[Recording]:
    parser, whole = _IostatParser(), _whole_lines(lines)
    while some := list(islice(whole, ROWS_AT_ONCE)):
        parser.add(some)
    count = len(parser.stamps)
    columns = _metrics(parser.devices.columns(count), parser.groups.columns(count))
    for column in columns.values():
        column[parser.since_boot] = np.nan
    if not any(np.isfinite(column).any() for column in columns.values()):
        raise NotAResult(
            "holds no report of iostat's that can be used. Record it with an interval: iostat -xt 1",
            NonResultKind.MONITOR_OUTPUT,
        )
    if parser.cpus:
        columns["cpu.count"] = np.full(count, parser.cpus)
    return [monitor_recording("iostat", parser.stamps, columns, parser.interval_s)]


def _metrics(devices: dict[str, Column], groups: dict[str, Column]) -> dict[str, Column]:
    columns = with_totals(devices)
    if groups and not any(":" in name for name in columns):  # -H lists the groups alone
        columns |= {name: column for name, column in with_totals(groups).items() if ":" not in name}
    for name, column in columns.items():
        requests = name.replace("_latency_ms:", "s_per_s:")
        if requests != name and requests in columns:  # iostat prints 0 for the latency of nothing
            column[columns[requests] == 0] = np.nan
    add_busy(columns)
    return columns


def _whole_lines(lines: Iterable[str]) -> Iterator[str]:
    """Yields the non-empty lines, without a last one that may have been cut within a number."""
    width = 0
    for line in lines:
        if line != "\n" and (
            line[-1:] == "\n" or len(line) + 1 == width or re.search(r"[.,]\d(?:\d|%)$", line)
        ):
            yield line
        width = len(line)
