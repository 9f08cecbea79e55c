"""Parses dates and times in cells. One without a zone is taken as UTC."""

import re
from datetime import UTC, datetime, timedelta

from apps.formats.scanning.dates import parse_date

_UNIX = re.compile(r"1\d{9}(?:\d{3})?(?:\.\d+)?")
_SPREADSHEET_DAYS = re.compile(r"[45]\d{4}\.\d{7,}")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)


def parse_moment(cell: str) -> datetime | None:
    """Returns the cell's date and time, or None.

    01/02/2024 could be either of two days, so it is not read.
    """
    if _UNIX.fullmatch(cell):
        return datetime.fromtimestamp(float(cell) / (1000 if float(cell) > 1e11 else 1), UTC)
    if _SPREADSHEET_DAYS.fullmatch(cell):
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(float(cell) * 86_400, 2))
    return parse_date(cell)
