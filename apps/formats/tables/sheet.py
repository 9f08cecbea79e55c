"""Finds the header and the rows among a file's lines of cells."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from statistics import median_low

from apps.formats.files.documents import Unreadable
from apps.formats.tables.headers import ColumnRole, describe
from apps.formats.tables.numbers import is_number
from apps.formats.tables.units import unit_named

_HEADER_WITHIN_ROWS = 60
_SAMPLE_ROWS = 200
_TABULAR_SHARE = 0.5
_SUMMARY = re.compile(
    r"(?:grand |sub ?)?totals?|sum|average|avg|mean|median|geo(?:metric)?[ _]?mean"
    r"|std ?dev|summe|gesamt|overall",
    re.I,
)
_INVISIBLE = re.compile(r"\x1b\[[\d;]*[A-Za-z]|[\x00-\x08\x0e-\x1b\x7f\u200b\ud800-\udfff]")
_NO_COMMENT = re.compile(r"#(?:\d|N/A$|[A-Z/0]+[!?]$)")  # a rank, or a spreadsheet's error
_PROSE = re.compile(r"(?:^| )(?:we|the|was|were|are|this|that|our) ", re.I)


@dataclass(frozen=True, slots=True)
class SheetRow:
    line: int
    cells: list[str]  # trimmed, with no empty ones at the end

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    @property
    def has_number(self) -> bool:
        return any(map(is_number, self.cells))


@dataclass(frozen=True)
class TextSheet:
    columns: list[str]
    rows: list[SheetRow]  # as wide as the columns
    title: str = ""  # the lines above the header
    separator: str = ""  # empty when the numbers were typed as numbers, as in JSON
    row_word: str = "Line"  # what a row's number counts
    skipped: list[tuple[int, str]] = field(default_factory=list)  # a line and why it is left out
    # Columns that describe the whole file and so never name a variant.
    context: frozenset[str] = frozenset()
    section: str = ""  # tells apart several tables in one file

    def cells(self, column: int) -> list[str]:
        return [row.cells[column] for row in self.rows]


_TableLines = tuple[
    list[SheetRow], SheetRow, list[SheetRow]
]  # the lines above a header, the header, and the body


def tidy_cell(cell: str) -> str:
    if not (cell.isascii() and cell.isprintable()):
        cell = _INVISIBLE.sub("", unicodedata.normalize("NFKC", cell)).replace("\u2212", "-")
    return " ".join(cell.split())


def make_row(line: int, cells: Sequence[str]) -> SheetRow:
    tidy = [tidy_cell(cell) for cell in cells]
    while tidy and not tidy[-1]:
        tidy.pop()
    return SheetRow(line, tidy)


def is_summary(cell: str) -> bool:
    return bool(_SUMMARY.fullmatch(cell.rstrip(":")))


def recognised(row: SheetRow) -> int:
    return sum(
        describe(cell).role is not ColumnRole.OTHER or "\\" in cell for cell in row.cells if len(cell) < 80
    )


def find_header(rows: Sequence[SheetRow]) -> int | None:
    """Returns the index of the header: the best-named row of the table's width above the first numbers.

    `rows` has no empty ones.
    """
    widths = [row.filled for row in rows[:_SAMPLE_ROWS] if row.has_number]
    if not widths:
        return None
    width = median_low(widths[-max(1, len(widths) // 2) :])
    best: tuple[int, int, int] | None = None
    for index, row in enumerate(rows[: min(_HEADER_WITHIN_ROWS, len(rows) - 1)]):
        if row.filled < max(min(2, width), 0.6 * width) or row.cells[0].endswith(":") or _is_unit_row(row):
            continue
        if _PROSE.search(" ".join(row.cells)) and recognised(row) < 3:
            if row.has_number and best:
                break
        elif not row.has_number:
            best = max(best or (0, 0, 0), (recognised(row), row.filled, index))
        elif _heads_grid(row, rows[index + 1]) and (best is None or (best[0] < 2 and row.filled > best[1])):
            return index
        elif best and row.filled >= min(width, 0.6 * best[1]):
            break
    return best[2] if best else None


def _heads_grid(row: SheetRow, below: SheetRow) -> bool:
    """Returns whether a row with numbers is a grid's header.

    Its corner has words, or nothing, above the numbers that name the rows.
    """
    first = next((index for index, cell in enumerate(below.cells) if cell), 0)
    corner = row.cells[first] if first < len(row.cells) else ""
    is_corner = not corner or recognised(SheetRow(0, [corner])) or is_number(below.cells[first])
    return (
        row.filled > 2 - (not corner)
        and not is_number(corner)
        and bool(is_corner)
        and below.has_number
        and (len(row.cells) >= len(below.cells))
    )


def _is_unit_row(row: SheetRow) -> bool:
    """Returns whether the row gives units, as some write under the header. "tps" alone is a header itself."""
    cells = [cell for cell in row.cells if cell not in ("", "-", "#")]
    return (
        bool(cells) and all(unit_named(cell.strip("()[]")) for cell in cells) and row.filled < len(row.cells)
    )


def find_sheets(rows: list[SheetRow], separator: str, max_columns: int) -> list[TextSheet]:
    """Returns the tables among the rows, in order. Most files hold one; some stack several under titles."""
    rows = [row for row in rows if row.cells]
    start = find_header(rows)
    if start is None:
        return []
    parts: list[_TableLines] = []
    above, header, body = rows[:start], rows[start], list[SheetRow]()
    for index in range(start + 1, len(rows)):
        row = rows[index]
        if not _starts_table(row, header, rows[index - 1]):
            body.append(row)
            continue
        titles: list[SheetRow] = []
        while body and body[-1].filled == 1 < header.filled:
            titles.insert(0, body.pop())
        is_titled = any(not title.cells[0].startswith("#") for title in titles) or (titles and above)
        if is_titled or not _repeats(row, header):
            parts += _under_headings(above, header, body)
            above, header, body = titles, row, []
    parts += _under_headings(above, header, body)
    found = [sheet for part in parts if (sheet := _sheet(*part, separator, max_columns))]
    if len(found) > 1:
        return [replace(sheet, section=sheet.title.rpartition("\n")[2]) for sheet in found]
    return found


def _under_headings(above: list[SheetRow], header: SheetRow, body: list[SheetRow]) -> list[_TableLines]:
    """Splits a body that starts with a heading and has more of them further down."""
    starts = [
        index
        for index, (row, below) in enumerate(pairwise(body))
        if len(row.cells) == 1 < header.filled
        and not row.has_number
        and row.cells[0][0] != "#"
        and below.filled > 1
    ]
    if len(starts) < 2 or starts[0] != 0:
        return [(above, header, body)]
    return [
        ([*above, body[start]], header, body[start + 1 : end])
        for start, end in pairwise([*starts, len(body)])
    ]


def _repeats(row: SheetRow, header: SheetRow) -> bool:
    return row.cells[1:] == header.cells[1:] and row.cells[0].lstrip("# ") == header.cells[0].lstrip("# ")


def _starts_table(row: SheetRow, header: SheetRow, previous: SheetRow) -> bool:
    if _repeats(row, header):
        return True
    if row.line == previous.line + 1 and previous.filled > 1:
        return False
    is_same_corner = row.cells[0] == header.cells[0] != "" and row.filled > 1
    return is_same_corner or (not row.has_number and recognised(row) >= 2)


def _data_rows(
    body: list[SheetRow], header: SheetRow, width: int
) -> tuple[list[SheetRow], list[tuple[int, str]]]:
    rows, skipped = [], []
    for row in body:
        if row.cells[0].startswith(("#", "//")) and not _NO_COMMENT.match(row.cells[0]):
            if row.has_number:
                skipped.append((row.line, "it is commented out"))
            continue
        if len(row.cells) > width and any(map(is_number, row.cells[width:])):
            skipped.append((row.line, f"it has {len(row.cells)} cells under a header of {width}"))
        elif is_summary(next(cell for cell in row.cells if cell)):
            skipped.append((row.line, "it sums up the other rows"))
        elif row.filled == 1 < header.filled and not row.has_number:
            skipped.append((row.line, f"it holds only “{row.cells[-1][:60]}”"))
        else:
            rows.append(SheetRow(row.line, (row.cells + [""] * (width - len(row.cells)))[:width]))
    return rows, skipped


def _sheet(
    above: list[SheetRow], header: SheetRow, body: list[SheetRow], separator: str, max_columns: int
) -> TextSheet | None:
    if len(header.cells) > max_columns:
        raise Unreadable(f"has more than the limit of {max_columns:,} columns")
    names = [header.cells[0].lstrip("# ") or header.cells[0], *header.cells[1:]]
    if body and _is_unit_row(body[0]):
        for index, unit in enumerate(body.pop(0).cells[: len(names)]):
            if unit_named(unit.strip("()[]")) not in (None, describe(names[index]).unit):
                names[index] += f" ({unit.strip('()[]')})"
    rows, skipped = _data_rows(body, header, len(names))
    sample = body[:_SAMPLE_ROWS]
    if not any(row.has_number for row in rows[:_SAMPLE_ROWS]) and not any(
        len(row.cells) > len(names) and recognised(header) > 1 for row in sample
    ):
        return None
    if sum(row.has_number for row in sample) < _TABULAR_SHARE * len(sample) and recognised(header) < 2:
        return None
    used = [index for index, name in enumerate(names) if name or any(row.cells[index] for row in rows)]
    if len(used) < len(names):
        rows = [SheetRow(row.line, [row.cells[index] for index in used]) for row in rows]
    columns = distinct_names([names[index] for index in used])
    title = "\n".join(" ".join(filter(None, row.cells)).lstrip("# ") for row in above)
    return TextSheet(columns, rows, title, separator, skipped=skipped)


def distinct_names(names: Sequence[str]) -> list[str]:
    result: dict[str, None] = {}
    for number, name in enumerate(names, 1):
        name = name or f"column {number}"
        result[name if name not in result else f"{name} (column {number})"] = None
    return list(result)
