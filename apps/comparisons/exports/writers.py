"""Streams a table as CSV, JSON or XML, with its numbers in full and its text as text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from xml.sax.saxutils import escape, quoteattr

import orjson

from apps.comparisons.tables import ReportTable, Value

ROWS_PER_CHUNK = 2000
# Where a spreadsheet would see a formula begin. Some split cells at semicolons and tabs too.
_FORMULA = re.compile(r"(?:\A|(?<=[;\t\r\n]))(?=[\s\"]{0,200}[=+\-@＝＋－＠])")  # noqa: RUF001
_PLAIN_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def _chunks(table: ReportTable) -> Iterator[list]:
    rows = iter(table.rows)
    while chunk := list(islice(rows, ROWS_PER_CHUNK)):
        yield chunk


def _titles(table: ReportTable) -> list[str]:
    """Returns the column titles, numbered where they repeat, since they become keys."""
    seen: Counter[str] = Counter()
    titles = []
    for column in table.columns:
        seen[column.title] += 1
        titles.append(column.title if seen[column.title] == 1 else f"{column.title} ({seen[column.title]})")
    return titles


def _without_formula(value: Value) -> Value:
    is_text = isinstance(value, str) and not _PLAIN_NUMBER.fullmatch(value)
    return _FORMULA.sub("'", str(value)) if is_text else value


def as_csv(table: ReportTable) -> Iterator[bytes]:
    def lines(rows: list) -> str:
        text = io.StringIO()
        csv.writer(text).writerows(map(_without_formula, row) for row in rows)
        return text.getvalue()

    chunks = map(lines, _chunks(table))
    start = lines([_titles(table)]) + next(chunks, "")
    # Excel needs the mark to read UTF-8; scripts are spared it where the text is plain.
    yield start.encode("utf-8" if start.isascii() else "utf-8-sig")
    yield from map(str.encode, chunks)


def as_json(table: ReportTable) -> Iterator[bytes]:
    titles = _titles(table)
    yield orjson.dumps({"title": table.title, "columns": titles})[:-1] + b',"rows":['
    for number, chunk in enumerate(_chunks(table)):
        yield b"," * bool(number) + orjson.dumps([dict(zip(titles, row, strict=True)) for row in chunk])[1:-1]
    yield b"]}\n"


def _legal(text: str) -> str:
    return _NOT_IN_XML.sub("\N{REPLACEMENT CHARACTER}", text)


def as_xml(table: ReportTable) -> Iterator[bytes]:
    openings = [f"<cell column={quoteattr(_legal(title))}>" for title in _titles(table)]

    def cell(opening: str, value: Value) -> str:
        return (
            ""
            if value is None
            else f"{opening}{escape(_legal(value)) if isinstance(value, str) else value}</cell>"
        )

    yield f'<?xml version="1.0" encoding="UTF-8"?>\n<table title={quoteattr(_legal(table.title))}>\n'.encode()
    for chunk in _chunks(table):
        yield "".join(f"<row>{''.join(map(cell, openings, row))}</row>\n" for row in chunk).encode()
    yield b"</table>\n"


WRITERS: dict[str, tuple[str, Callable[[ReportTable], Iterator[bytes]]]] = {
    "csv": ("text/csv; charset=utf-8", as_csv),
    "json": ("application/json", as_json),
    "xml": ("application/xml", as_xml),
}
