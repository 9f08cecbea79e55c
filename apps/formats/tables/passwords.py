"""Masks a table's columns of passwords, whatever its format, before they can name or label a run."""

import re
from dataclasses import replace

from apps.formats.passwords.masking import MASK, POSSIBLE_SECRET_NAME, SECRET_NAME, may_be_password
from apps.formats.tables.headers import snake_case
from apps.formats.tables.numbers import is_number
from apps.formats.tables.sheet import SheetRow, TextSheet

_SECRET_COLUMN = re.compile(rf".*{SECRET_NAME}")
_POSSIBLE_COLUMN = re.compile(rf"(?:.*_)?{POSSIBLE_SECRET_NAME}")


def _is_password_column(name: str) -> bool:
    key = snake_case(name[:200])
    return bool(_SECRET_COLUMN.fullmatch(key) or _POSSIBLE_COLUMN.fullmatch(key))


def without_passwords(sheet: TextSheet) -> TextSheet:
    """Returns the sheet with `***` for passwords.

    Numbers stay: `no_password` may head a variant's results.
    """
    columns = {column for column, name in enumerate(sheet.columns) if _is_password_column(name)}
    if not columns:
        return sheet
    rows = [
        SheetRow(row.line, [_masked(cell) if at in columns else cell for at, cell in enumerate(row.cells)])
        for row in sheet.rows
    ]
    return replace(sheet, rows=rows)


def is_masked(sheet: TextSheet, column: int) -> bool:
    return _is_password_column(sheet.columns[column]) and MASK in sheet.cells(column)


def _masked(cell: str) -> str:
    return MASK if may_be_password(cell) and not is_number(cell) else cell
