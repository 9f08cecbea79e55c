"""Writes the sheets of an xlsx workbook as CSV."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from datetime import datetime, time, timedelta
from typing import IO, Any

from apps.formats.files.documents import Unreadable
from apps.formats.limits import Limits
from apps.formats.sizes import size_text

_EXCEL_ROWS = 1_048_576
# A sheet's XML is several times the size of its CSV.
_XML_BYTES_PER_CSV_BYTE = 4


def is_workbook(archive: zipfile.ZipFile) -> bool:
    return {"[Content_Types].xml", "xl/workbook.xml"} <= set(archive.namelist())


def is_other_office_file(archive: zipfile.ZipFile) -> bool:
    names = set(archive.namelist())
    return "[Content_Types].xml" in names or {"mimetype", "content.xml"} <= names


def sheets_as_csv(file: IO[bytes], xml_bytes: int, limits: Limits) -> list[tuple[str, bytes]]:
    """Returns the name and the CSV of each visible sheet that holds anything."""
    import openpyxl

    if xml_bytes > limits.table_bytes * _XML_BYTES_PER_CSV_BYTE:
        raise _too_large(limits)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which are not read
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
            visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            sheets = [(sheet.title, _as_csv(sheet, limits)) for sheet in visible]
    except Unreadable:
        raise
    except Exception as error:  # openpyxl lets every kind of error through from a bad file
        raise Unreadable("is a damaged workbook; save it again, or as CSV") from error
    if not (filled := [(title, text) for title, text in sheets if text.strip()]):
        raise Unreadable("is a workbook with no filled sheet")
    return filled


def _too_large(limits: Limits) -> Unreadable:
    return Unreadable(f"is a workbook larger than the {size_text(limits.table_bytes)} that a table may have")


def _as_csv(sheet: Any, limits: Limits) -> bytes:
    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    for row in _rows(sheet, limits):
        writer.writerow(row)
        if output.tell() > limits.table_bytes:
            raise _too_large(limits)
    return output.getvalue().encode()


def _rows(sheet: Any, limits: Limits) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # some writers declare a wrong size
    for number, row in enumerate(sheet.iter_rows(), 1):
        if number > _EXCEL_ROWS:
            raise _too_large(limits)
        cells = [_text(cell) for cell in row[: limits.table_columns + 1]]
        while cells and not cells[-1]:
            cells.pop()
        yield cells


def _text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, float | int) and not isinstance(value, bool):
        # Excel keeps 15 digits, and stores 12% as 0.12.
        return f"{_number(value * 100)}%" if "%" in (cell.number_format or "") else _number(value)
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat(" ")
    if isinstance(value, timedelta):
        return f"{_number(value.total_seconds())} s"
    return " ".join(str(value).split())  # one row stays one line


def _number(value: float) -> str:
    """Writes 1.234 as 1.2340, which cannot be taken for thousands as a text cell's 1.234 can."""
    text = f"{value:.15g}"
    return f"{text}0" if re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", text) else text
