"""Reads a CSV of metrics: a time column, and either a column a metric or `metric` and `value` columns."""

import csv
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, islice

import numpy as np

from apps.collectors.catalogue import TITLES
from apps.formats.files.documents import Unreadable
from apps.formats.model import Column
from apps.formats.tables.headers import snake_case
from apps.formats.tables.moments import parse_moment
from apps.formats.tables.numbers import decimal_evidence, is_blank, is_number, parse_number
from apps.formats.tables.sheet import is_summary, tidy_cell
from apps.recordings.model import Recording
from apps.recordings.readers.samples import SampleBuffer, merged_rows, recording_of, times_of
from apps.recordings.readers.stamps import Stamp, split_stamp

RUN_TIME = "t_s"
TIME = re.compile(r"t|ts|time(?:_?stamp)?|date(?:_?time)?|epoch|unix_?time|elapsed|sec(?:ond)?s?")
DIGIT = re.compile("[0-9]")
TIME_UNIT = re.compile(r"_(?:s|secs?|seconds|utc)$")
KNOWN_METRIC = re.compile(r"\b(?:mem|vm|load|cpu|procs|disk|net|pressure|mysql|pg|snmp|host)\.\w", re.I)
SPELLINGS = {name.lower(): name for name in TITLES}
DESCRIBING = ("host", "instance", "unanswered_s", "metric", "value")
# The instance of a database's metrics, where the table names none.
DATABASES = {"mysql": "mysql", "pg": "postgresql"}
HEADER_WITHIN_LINES = 60
SNIFFED_ROWS = 2000
MAX_INSTANCES = 200
NAME_CHARS = 200
NEGATIVE = "Negative values are left out as failed readings, and so is the rate after each."


@dataclass(frozen=True)
class MetricHeader:
    line: int
    separator: str
    time: int
    time_name: str
    described: dict[str, int]
    metrics: dict[str, int]
    width: int


@dataclass
class InstanceRows:
    """The rows of one host and instance."""

    samples: SampleBuffer = field(default_factory=SampleBuffer)
    unanswered: list[tuple[int, float]] = field(default_factory=list)  # a sample, and the seconds until it


def find_header(lines: Iterable[str]) -> MetricHeader | None:
    for number, line in enumerate(islice(lines, HEADER_WITHIN_LINES), 1):
        separator = max("\t;|,", key=line.count)
        if separator not in line:
            continue
        try:
            names = [tidy_cell(cell) for cell in next(_reader([line.lstrip("# ")], separator), [])]
        except csv.Error:
            continue
        # The name of a column of times has no digit, so most lines of a log are ruled out at once.
        if len(names) < 2 or all(DIGIT.search(name, 0, NAME_CHARS) for name in names):
            continue
        keys = [snake_case(name[:NAME_CHARS]) for name in names]
        times = [index for index, key in enumerate(keys) if TIME.fullmatch(TIME_UNIT.sub("", key))]
        if times and sum(map(bool, names)) > 1 and not re.search(r"\d:\d\d|\d{4}-\d\d", line):
            time = next((index for index in times if keys[index] != "date"), times[0])
            described = {key: index for index, key in enumerate(keys) if key in DESCRIBING}
            if not {"metric", "value"} <= described.keys():
                described = {key: index for key, index in described.items() if key in DESCRIBING[:3]}
            others = (index for index in range(len(names)) if index not in (*times, *described.values()))
            metrics = {_spelled(names[index][:NAME_CHARS]): index for index in others if names[index]}
            return MetricHeader(number, separator, time, keys[time], described, metrics, len(names))
    return None


def read(
    lines: Iterable[str], decimal: str | None = None, is_wanted: Callable[[str], bool] = bool
) -> list[Recording]:
    ahead = iter(lines)
    header = find_header(ahead)
    if header is None:
        raise Unreadable(f"has no column of times. Call it `time`, or `{RUN_TIME}` for seconds of the run")
    header = replace(header, metrics={name: at for name, at in header.metrics.items() if is_wanted(name)})
    rows = _rows(ahead, header)
    first = list(islice(rows, SNIFFED_ROWS))
    table = _MetricTableParser(header, decimal or _decimal(first, header))
    for line, cells in chain(first, rows):
        table.add(line, cells)
    found = [one for key, part in table.parts.items() if (one := _recording(key, part, table.warnings()))]
    if not found:
        raise Unreadable(
            " ".join(["is a table of metrics with too few readable rows.", *table.warnings()])[:-1]
        )
    return found


def _spelled(name: str) -> str:
    """Returns a metric's name as BenchHub spells it: a spreadsheet's "Mem.Dirty" is mem.Dirty."""
    quantity, colon, device = name.partition(":")
    return SPELLINGS.get(quantity.lower().replace(" ", "_"), quantity) + colon + device


def _reader(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _rows(lines: Iterable[str], header: MetricHeader) -> Iterator[tuple[int, list[str]]]:
    try:
        for line, written in enumerate(_reader(lines, header.separator), header.line + 1):
            cells = [cell.strip() if cell.isascii() else tidy_cell(cell) for cell in written]
            if any(cells) and not cells[0].startswith(("#", "```")) and not is_summary(cells[0]):
                yield line, cells + [""] * (header.width - len(cells))
    except csv.Error:
        raise Unreadable(
            "has a quotation mark that is never closed, or a cell that is far too long"
        ) from None


def _decimal(rows: list[tuple[int, list[str]]], header: MetricHeader) -> str:
    indexes = [header.time, *header.metrics.values(), *filter(None, [header.described.get("value")])]
    proven, ambiguous = decimal_evidence(cells[index] for _, cells in rows for index in indexes)
    if len(proven) == 1:
        return proven.pop()
    if ambiguous and (header.separator == ";" or "," in ambiguous):
        raise Unreadable(
            f"has “{ambiguous}”, which can be read two ways. Set `decimal` to point or comma", "decimal"
        )
    return "point"


class _MetricTableParser:
    def __init__(self, header: MetricHeader, decimal: str) -> None:
        self.header, self.decimal = header, decimal
        self.parts: dict[tuple[str, str], InstanceRows] = defaultdict(InstanceRows)
        self._faults, self._first_fault = 0, ""

    def add(self, line: int, cells: list[str]) -> None:
        header = self.header
        stamp = self._stamp(cells[header.time])
        if stamp is None or any(map(is_number, cells[header.width :])):
            is_header_again = snake_case(cells[header.time][:NAME_CHARS]) == header.time_name
            return None if is_header_again else self._fault(line, header.separator.join(cells))
        described = {key: tidy_cell(cells[index])[:NAME_CHARS] for key, index in header.described.items()}
        named = {name: cells[index] for name, index in header.metrics.items()}
        named |= {_spelled(described["metric"]): described["value"]} if described.get("metric") else {}
        by_instance: dict[str, dict[str, float]] = defaultdict(dict)
        for name, cell in named.items():
            if (value := self._number(line, cell)) is not None:
                by_instance[described.get("instance") or DATABASES.get(name.partition(".")[0], "")][name] = (
                    value
                )
        waited_s = self._number(line, described.get("unanswered_s", ""))
        for instance, values in (by_instance or {described.get("instance", ""): {}}).items():
            part = self._part(described.get("host", ""), instance, stamp)
            part.samples.put(values)
            if waited_s and waited_s > 0:
                part.unanswered.append((len(part.samples) - 1, waited_s))
        return None

    def warnings(self) -> list[str]:
        left_out = (
            f"Cells or rows left out as unreadable: {self._faults:,}. The first is {self._first_fault}."
        )
        return [left_out] if self._faults else []

    def _part(self, host: str, instance: str, stamp: Stamp) -> InstanceRows:
        part = self.parts[host, instance]
        if len(self.parts) > MAX_INSTANCES:
            raise Unreadable(f"names over {MAX_INSTANCES} hosts and instances")
        if part.samples.stamps[-1:] != [stamp]:
            part.samples.begin(stamp)
        return part

    def _stamp(self, cell: str) -> Stamp | None:
        if stamp := split_stamp(cell)[0]:
            return stamp
        # A spreadsheet counts in days.
        if re.fullmatch(r"[45]\d{4}\.\d{7,}", cell) and (moment := parse_moment(cell)):
            return Stamp(moment.timestamp(), "local")
        seconds = parse_number(cell, self.decimal, "s")
        if seconds is None or abs(seconds) > 3e9:
            return None
        is_of_run = self.header.time_name == RUN_TIME
        return Stamp(seconds, "epoch" if seconds > 1e9 else "run" if is_of_run else "elapsed")

    def _number(self, line: int, cell: str) -> float | None:
        if not cell or is_blank(cell):
            return None
        value = parse_number(cell.removesuffix("%").strip(), self.decimal)
        if value is None:
            self._fault(line, cell)
        return value

    def _fault(self, line: int, text: str) -> None:
        self._faults += 1
        self._first_fault = self._first_fault or f"“{tidy_cell(text[:40])}” on line {line}"


def _recording(key: tuple[str, str], part: InstanceRows, warnings: list[str]) -> Recording | None:
    timed = times_of(part.samples.stamps)
    if timed is None:
        return None
    t_s, base = timed
    columns = part.samples.columns()
    if len(set(t_s.tolist())) < len(t_s):
        t_s, columns = merged_rows(t_s, columns)
    waits = ((float(timed[0][row]), waited_s) for row, waited_s in part.unanswered)
    unanswered = tuple(sorted((round(at_s - waited_s, 3), at_s) for at_s, waited_s in waits if at_s == at_s))
    if dropped := _drop_failed_readings(columns):
        warnings = [*warnings, f"{NEGATIVE} The first is in {dropped[0]}."]
    found = recording_of("csv", t_s, base, columns, *warnings)
    return replace(found, host=key[0], instance=key[1], unanswered=unanswered) if found.metrics else None


def _drop_failed_readings(columns: dict[str, Column]) -> list[str]:
    """Blanks negative values, and returns the metrics that had any.

    The rate after each goes too: a total that is misread as 0 seems to fall, and then to leap back.
    """
    dropped = []
    for name, column in columns.items():
        quantity = name.partition(":")[0]
        if quantity in TITLES and (failed := column < 0).any():
            if quantity.endswith("_per_s"):
                failed[1:] |= column[:-1] < 0
            columns[name] = np.where(failed, np.nan, column)
            dropped.append(name)
    return dropped
