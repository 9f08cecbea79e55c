"""Splits CSV, TSV and Markdown text into cells, finding the separator by what it yields."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

from apps.formats.documents import Unreadable
from apps.formats.limits import Limits
from apps.formats.tables.headers import describe
from apps.formats.tables.numbers import is_number
from apps.formats.tables.sheet import Row, Sheet, find_header, find_sheets, make_row, recognised

_SEPARATORS = "\t;|,"  # on a tie the rarer one is meant
_SAMPLE_CHARS = 200_000
_SAMPLE_ROWS = 200
_MAX_NAME_CHARS = 40
_RULE = re.compile(r"(?=.*[-=]{2})[ |+:=-]*|\(\d+ rows?\)|\d+ rows? in set.*")
# A few lines of titles and notes around a Markdown table are normal. More is an article.
_MAX_PROSE_LINES = 4


def delimited_sheets(text: str, limits: Limits) -> list[Sheet]:
    separator = max(_SEPARATORS, key=lambda candidate: _fit(text[:_SAMPLE_CHARS], candidate))
    if _fit(text[:_SAMPLE_CHARS], separator) == (0, 0):
        first_line = text.lstrip()[:2000].partition("\n")[0]
        if recognised(make_row(1, re.split("[\t;,]", first_line))) > 1 and not re.search(
            r"\n.*\d", text[:5000]
        ):
            raise Unreadable("is a table with no row of numbers under its header")
        # A single column is a table only under the name of a measure.
        if describe(first_line.strip('"')).rank is None or len(first_line) > _MAX_NAME_CHARS:
            return []
        lines = text.strip().split("\n", _SAMPLE_ROWS)[1:_SAMPLE_ROWS]
        if not all(is_number(line.strip('" ')) for line in lines if line.strip()):
            return []
        separator = "\t"
    try:
        rows = list(_rows(text, separator))
    except csv.Error:
        raise Unreadable(
            "has a quotation mark that is never closed, or a cell that is far too long"
        ) from None
    if separator == "|" and sum(row.filled == 1 for row in rows) > _MAX_PROSE_LINES:
        return []
    return find_sheets(rows, separator, limits.table_columns)


def _fit(sample: str, separator: str) -> tuple[int, int]:
    """How many rows fit under the header, and how many numbers they hold."""
    if separator not in sample:
        return 0, 0
    rows: list[Row] = []
    try:
        rows.extend(islice((row for row in _rows(sample, separator) if row.cells), _SAMPLE_ROWS))
    except csv.Error:
        rows = rows[:-1]
    start = find_header(rows)
    if start is None or rows[start].filled < 2:
        return 0, 0
    body = [row for row in rows[start + 1 :] if row.filled > 1]
    numbers = sum(is_number(cell) for row in body for cell in row.cells)
    return sum(row.has_number and len(row.cells) <= len(rows[start].cells) for row in body), numbers


def _rows(text: str, separator: str) -> Iterator[Row]:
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
