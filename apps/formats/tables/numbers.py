"""Parses numbers as people write them: with decimal commas, thousands separators and units."""

import math
import re
from collections.abc import Iterable

from apps.formats.tables.units import converted, unit_named

_NUMBER = re.compile(
    r"([-+]?(?:\d[\d.,' \u2019]{0,40}\d|\d\.?|[.,]\d{1,30})(?:[eE][-+]?\d{1,3})?) ?(\D{0,20})", re.A
)
# The usual spelling, which needs no further checks. Three decimals could be thousands.
_PLAIN = re.compile(r"\d{1,20}(?:\.(?:\d\d?|\d{4,20}))?", re.A)
_SPELLING = {
    "point": re.compile(
        r"[-+]?(?:\d*|[1-9]\d{0,2}(?:[,' \u2019]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d*)?(?:[eE].*)?"
    ),
    "comma": re.compile(r"[-+]?(?:\d*|[1-9]\d{0,2}(?:[.' \u2019]\d{3})+)(?:,\d+)?(?:[eE].*)?"),
}
_TO_PYTHON = {"point": str.maketrans("", "", ",' \u2019"), "comma": str.maketrans(",", ".", ".' \u2019")}
_CLOCK = re.compile(
    r"(\d{1,4})[:h] ?(\d\d?)[:m] ?(\d\d?(?:[.,]\d{1,9})?)s?|(\d{1,4})m ?(\d\d?(?:[.,]\d{1,9})?)s"
)
_BLANK = {"", "-", "--", "\u2013", "\u2014", "n/a", "na", "#n/a", "null", "none", "nan", "\\n"}
# Past this a value is a mistake, and sums of it could overflow.
_MAX_MAGNITUDE = 1e30


def is_blank(cell: str) -> bool:
    return cell.lower() in _BLANK


def split_number(cell: str) -> tuple[str, str | None] | None:
    """Returns the digits and the unit of a cell, or None when it is not a number."""
    if _PLAIN.fullmatch(cell):
        return cell, None
    if match := _NUMBER.fullmatch(cell):
        unit = unit_named(match[2]) if match[2] else None
        if (unit or not match[2]) and any(spelling.fullmatch(match[1]) for spelling in _SPELLING.values()):
            return match[1], unit
    return None


def is_number(cell: str) -> bool:
    return split_number(cell) is not None or bool(_CLOCK.fullmatch(cell))


def written_unit(cell: str) -> str | None:
    if number := split_number(cell):
        return number[1]
    return "s" if _CLOCK.fullmatch(cell) else None


def decimal_evidence(cells: Iterable[str]) -> tuple[set[str], str | None]:
    """Returns the decimal marks that some cell proves, and the first cell that could be read both ways."""
    proven: set[str] = set()
    doubtful = None
    for cell in cells:
        if "point" in proven and "," not in cell and _PLAIN.fullmatch(cell):
            continue
        if ("," in cell or "." in cell) and (number := split_number(cell)):
            fits = [mark for mark, spelling in _SPELLING.items() if spelling.fullmatch(number[0])]
            if len(fits) == 2:
                doubtful = doubtful or cell
            else:
                proven.add(fits[0])
    return proven, doubtful


def parse_number(cell: str, decimal: str, unit: str | None = None) -> float | None:
    """Returns the cell's value in `unit`, or None. `decimal` is "point" or "comma"."""
    if decimal == "point" and _PLAIN.fullmatch(cell):
        return float(cell)
    if not (number := split_number(cell)):
        if not (clock := _CLOCK.fullmatch(cell)):
            return None
        seconds = float((clock[3] or clock[5]).replace(",", "."))
        return converted(
            int(clock[1] or 0) * 3600 + int(clock[2] or clock[4]) * 60 + seconds, "s", unit or ""
        )
    digits, cell_unit = number
    if not _SPELLING[decimal].fullmatch(digits):
        return None
    value = float(digits.translate(_TO_PYTHON[decimal]))
    if not math.isfinite(value) or abs(value) > _MAX_MAGNITUDE:
        return None
    return converted(value, cell_unit, unit or "") if cell_unit else value


def parse_count(cell: str) -> int | None:
    """Returns the whole number above zero in a cell, or None. In a count, 1.024 can only be 1024."""
    if match := re.fullmatch(
        r"([1-9]\d{0,2}(?:[.,' ]\d{3})|0*[1-9]\d{0,8})(?:[.,]0+)?(?: ?[a-zA-Z]{3,12})?", cell
    ):
        return int(re.sub(r"\D", "", match[1]))
    return None
