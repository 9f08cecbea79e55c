"""Dates and times in cells. One without a zone is taken as UTC."""

import re
from datetime import UTC, datetime, timedelta

_UNIX = re.compile(r"1\d{9}(?:\d{3})?(?:\.\d+)?")
_SPREADSHEET_DAYS = re.compile(r"[45]\d{4}\.\d{7,}")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_YEAR_FIRST = re.compile(r"(?:19|2\d)\d\d[-/]\d\d[-/]\d\d")
_DAY_FIRST = re.compile(r"(\d\d?)(?:\.(\d\d?)\.|[ -]([A-Za-z]{3})[a-z]*[ -])((?:19|2\d)\d\d),?( .*)?")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


def parse_moment(cell: str) -> datetime | None:
    """01/02/2024 could be either of two days, so it is not read."""
    if _UNIX.fullmatch(cell):
        return datetime.fromtimestamp(float(cell) / (1000 if float(cell) > 1e11 else 1), UTC)
    if _SPREADSHEET_DAYS.fullmatch(cell):
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(float(cell) * 86_400, 2))
    try:
        if match := _DAY_FIRST.fullmatch(cell):
            month = int(match[2]) if match[2] else _MONTHS.index(match[3].lower()) + 1
            cell = f"{match[4]}-{month:02}-{int(match[1]):02}{match[5] or ''}"
        if not _YEAR_FIRST.match(cell):
            return None
        moment = datetime.fromisoformat(cell.replace("/", "-").removesuffix(" UTC"))
    except ValueError:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
