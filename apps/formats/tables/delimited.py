"""Splits CSV, TSV and Markdown text into cells."""

import csv
import io
import re
from collections.abc import Iterator

from apps.formats.files.documents import Unreadable
from apps.formats.limits import Limits
from apps.formats.tables.headers import describe
from apps.formats.tables.numbers import is_number
from apps.formats.tables.sheet import SheetRow, TextSheet, find_sheets, make_row, recognised

_SEPARATORS = "\t;|,"
_SAMPLE_CHARS = 20_000
_SAMPLE_ROWS = 100
# CleverCSV's time grows with the cube of a cell's length, so it is shown only the start of each.
_LONG_CELL = re.compile(r'([^\t;|,\n"]{40})[^\t;|,\n"]+')
_MAX_NAME_CHARS = 40
_RULE = re.compile(r"(?=.*[-=]{2})[ |+:=-]*|\(\d+ rows?\)|\d+ rows? in set.*")
# A few lines of titles and notes around a Markdown table are normal. More is an article.
_MAX_PROSE_LINES = 4


def delimited_sheets(text: str, limits: Limits) -> list[TextSheet]:
    """Returns the tables in the text, if any."""
    lines = text.lstrip()[:_SAMPLE_CHARS].split("\n")[:_SAMPLE_ROWS]
    is_one_column = _is_one_measure(lines)
    separator = "\t" if is_one_column else _separator(lines)
    if not separator:
        return []
    try:
        rows = list(_rows(text, separator))
    except csv.Error:
        raise Unreadable(
            "has a quotation mark that is never closed, or a cell that is far too long"
        ) from None
    if separator == "|" and sum(row.filled == 1 for row in rows) > _MAX_PROSE_LINES:
        return []
    if recognised(make_row(1, lines[0].split(separator))) > 1 and not re.search(r"\n.*\d", text):
        raise Unreadable("is a table with no row of numbers under its header")
    sheets = find_sheets(rows, separator, limits.table_columns)
    return [sheet for sheet in sheets if is_one_column or len(sheet.columns) > 1]


def _is_one_measure(lines: list[str]) -> bool:
    """Returns whether the lines are numbers under a measure's name: the only table with no separator."""
    name, *cells = (line.strip('" ') for line in lines)
    return (
        len(name) <= _MAX_NAME_CHARS
        and not set(name) & set(_SEPARATORS)
        and describe(name).rank is not None
        and all(is_number(cell) for cell in cells if cell)
    )


def _separator(lines: list[str]) -> str | None:
    from clevercsv import Detector

    sample = "\n".join(line for line in lines if not line.startswith("# "))
    dialect = Detector().detect(_LONG_CELL.sub(r"\1", sample), delimiters=list(_SEPARATORS))
    return dialect.delimiter if dialect else None


def _rows(text: str, separator: str) -> Iterator[SheetRow]:
    if separator == "|":
        for number, written in enumerate(text.split("\n"), 1):
            if not _RULE.fullmatch(written[:2000].strip()):
                cells = written.strip().removeprefix("|").split("|")
                yield make_row(number, [re.sub(r'^(\*\*|`|")(.*)\1$', r"\2", cell.strip()) for cell in cells])
        return
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    line = 1
    for cells in reader:
        if any(cell.count("\n") > 1 and cell.count(separator) > cell.count("\n") for cell in cells[-1:]):
            raise csv.Error  # an open quote has swallowed the rows after it
        if line > 1 or not "".join(cells).lower().startswith("sep="):
            yield make_row(line, cells)
        line = reader.line_num + 1
