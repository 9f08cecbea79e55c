"""A sheet together with what is known of its columns; the state that the layouts share."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from apps.formats.files.documents import Unreadable
from apps.formats.limits import Limits
from apps.formats.options import ReadOptions
from apps.formats.tables.headers import MEASURES, ColumnHeader, ColumnRole, describe, snake_case
from apps.formats.tables.numbers import decimal_evidence, is_blank, is_number, parse_number, written_unit
from apps.formats.tables.sheet import SheetRow, TextSheet
from apps.formats.tables.units import RATE_WORDS

_SAMPLE_ROWS = 1_000
_LISTED_COLUMNS = 8
_HUNDREDS = re.compile(r"[1-9]\d\d")
_UNIX_TIME = re.compile(r"1\d{9}(?:\d{3}){0,3}(?:\.\d+)?")  # 2001 to 2033, in s, ms, us or ns


def listed(names: Iterable[str]) -> str:
    quoted = [f"“{name[:60]}”" for name in names]
    return ", ".join(quoted[:_LISTED_COLUMNS]) + (" and more" if len(quoted) > _LISTED_COLUMNS else "")


class UploadedTable:
    def __init__(self, sheet: TextSheet, options: ReadOptions, limits: Limits) -> None:
        self.sheet = sheet
        self.options = options
        self.limits = limits
        self.chosen: dict[str, str] = {}
        # What had to be assumed. Every run of the table carries these.
        self.assumptions: list[str] = []
        # Faults by line. Each goes to the run read from that line, or from the nearest one.
        self.faults = [(line, f"{sheet.row_word} {line} is left out: {why}.") for line, why in sheet.skipped]
        self._decimals: dict[int, str] = {}
        self.is_numeric = [self._holds_numbers(column) for column in range(len(sheet.columns))]
        self.headers = [self._described(column) for column in range(len(sheet.columns))]

    def _sample(self, column: int) -> list[str]:
        cells = (row.cells[column] for row in self.sheet.rows[:_SAMPLE_ROWS])
        return [cell for cell in cells if not is_blank(cell)]

    def _holds_numbers(self, column: int) -> bool:
        cells = self._sample(column)
        numbers = sum(map(is_number, cells))
        # Under a measure's name, the words among the numbers are faults rather than labels.
        is_measure = describe(self.sheet.columns[column]).role in (*MEASURES, ColumnRole.QUERY)
        return numbers > 0 and (is_measure or numbers >= len(cells) / 2)

    def _described(self, column: int) -> ColumnHeader:
        header = describe(self.sheet.columns[column])
        if header.role not in (*MEASURES, ColumnRole.QUERY):
            return header
        is_text = header.role is not ColumnRole.QUERY and not self.is_numeric[column] and self._sample(column)
        is_share = header.rank is not None and self.unit_in_cells([column]) == "%"
        if header.text in self.sheet.context or is_text or is_share or self.holds_unix_times(column, header):
            return replace(header, role=ColumnRole.OTHER, rank=None)
        return replace(header, unit=header.unit or self.unit_in_cells([column]) or header.unit)

    def holds_unix_times(self, column: int, header: ColumnHeader) -> bool:
        cells = self._sample(column)
        times = [float(cell) for cell in cells if _UNIX_TIME.fullmatch(cell)]
        if 2 * len(times) <= len(cells):
            return False
        if header.unit in (None, "s", "ms") or header.unit in RATE_WORDS.values():
            return True
        # Bytes and nanoseconds do run into billions, but not in order and so close together.
        return len(times) > 2 and times == sorted(times) and times[0] < times[-1] < 1.001 * times[0]

    def unit_in_cells(self, columns: Sequence[int]) -> str | None:
        return next(
            filter(None, (written_unit(cell) for column in columns for cell in self._sample(column))), None
        )

    def with_role(self, *roles: ColumnRole) -> list[int]:
        return [column for column, header in enumerate(self.headers) if header.role in roles]

    def find(self, name: str | None) -> int | None:
        if not name:
            return None
        if name in self.sheet.columns:
            return self.sheet.columns.index(name)
        key = snake_case(name)
        return next((column for column, header in enumerate(self.headers) if key and header.key == key), None)

    def asked_for(self, field: str) -> int | None:
        """Returns the column that an upload field names, if it was given."""
        name = getattr(self.options, field)
        column = self.find(name)
        if name and column is None:
            raise Unreadable(
                f"has no column “{name}”; set `{field}` to one of {listed(self.sheet.columns)}", field
            )
        return column

    def fault(self, row: SheetRow, text: str) -> None:
        self.faults.append((row.line, f"{self.sheet.row_word} {row.line}: {text}."))

    def check_run_count(self, count: int) -> None:
        if count > self.limits.runs:
            raise Unreadable(
                f"would make {count:,} runs, more than the limit of {self.limits.runs:,}; "
                "if its rows are the intervals of a run, set `layout` to series",
                "layout",
            )

    def settle_decimal(self, columns: Sequence[int]) -> None:
        """Decides what 1.234 and 1,234 mean: by a column's other cells, then by the other columns."""
        if self.options.decimal:
            self._decimals = dict.fromkeys(columns, self.options.decimal)
            self.chosen["decimal"] = self.options.decimal
            return
        evidence = {column: decimal_evidence(self.sheet.cells(column)) for column in columns}
        overall = set().union(*(proven for proven, _ in evidence.values()))
        for column, (proven, doubtful) in evidence.items():
            marks = proven or overall
            if len(marks) == 1:
                self._decimals[column] = next(iter(marks))
            elif doubtful:
                self._decimals[column] = self._decimal_by_convention(
                    doubtful, column, columns, is_mixed=bool(marks)
                )
        self.chosen["decimal"] = next(iter(self._decimals.values()), "point")

    def _decimal_by_convention(self, cell: str, column: int, columns: Sequence[int], is_mixed: bool) -> str:
        separator = self.sheet.separator
        alike = [other for other in columns if self.headers[other].role is self.headers[column].role]
        # 653 beside 1,455 suggests thousands: with three decimals it would be written 653,000.
        suggests_thousands = any(
            _HUNDREDS.fullmatch(text) for other in alike[:50] for text in self._sample(other)
        )
        if "." in cell and not is_mixed:
            is_timed = self.headers[column].role in (
                ColumnRole.DURATION,
                ColumnRole.LATENCY,
                ColumnRole.QUERY,
            )
            if separator == "" or (separator != ";" and (is_timed or not suggests_thousands)):
                return "point"
        elif separator == "," and suggests_thousands and not is_mixed:
            if not any("thousands" in assumption for assumption in self.assumptions):
                self.assumptions.append(f"The comma in {cell} is read as a thousands separator.")
            return "point"
        line = next(row.line for row in self.sheet.rows if row.cells[column] == cell)
        raise Unreadable(
            f"has {cell} in {self.sheet.row_word.lower()} {line}, which could have a decimal mark or "
            "a thousands separator; set `decimal` to point or comma",
            "decimal",
        )

    def value(self, row: SheetRow, column: int, header: ColumnHeader) -> float | None:
        """Returns the cell's value in the header's unit, or None.

        One that cannot be a result is noted as a fault.
        """
        cell = row.cells[column]
        if is_blank(cell):
            return None
        is_rate = header.unit in RATE_WORDS.values()
        if is_rate and _UNIX_TIME.fullmatch(cell) and self.find(self.options.measure) != column:
            self.fault(row, f"“{cell}” under “{self.sheet.columns[column][:60]}” is a Unix time, not a rate")
            return None
        if decimal := self._decimals.get(column):
            value = parse_number(cell, decimal, header.unit)
        else:  # no cell of this column is in doubt
            value = parse_number(cell, "point", header.unit)
            value = parse_number(cell, "comma", header.unit) if value is None else value
        if value is None or value < 0:
            what = (
                "negative"
                if value
                else f"not a number in {header.unit}"
                if is_number(cell)
                else "not a number"
            )
            self.fault(row, f"“{cell[:60]}” under “{self.sheet.columns[column][:60]}” is {what}")
            return None
        return abs(value) * header.scale

    def label(self, cell: str) -> str:
        """Returns the cell as a label. A number is spelled plainly, so that the label can be an axis."""
        decimal = self.chosen.get("decimal", "point")
        if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}0", cell):  # as a workbook's 1.234 is written
            return cell[:-1]
        is_grouped = decimal == "comma" and re.fullmatch(r"[1-9]\d{0,2}(?:\.\d{3})+", cell)
        if is_grouped or re.fullmatch(r"\d+(?:[,' ]\d+)+(?:\.\d+)?", cell):
            value = parse_number(cell, decimal)
            if value is not None:
                return f"{value:.15g}"
        return cell
