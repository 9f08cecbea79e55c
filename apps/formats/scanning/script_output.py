"""Finds the `time,rate` lines among whatever else a script prints."""

import re
from collections import Counter
from collections.abc import Iterable

from apps.formats.tables.headers import ColumnRole, describe

_NUMBER = r"[-+]?\d{1,20}(?:\.\d{0,20})?(?:[eE][-+]?\d{1,2})?"
_TIME = r"\d{1,13}(?:\.\d{1,20})?|(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d(?:\.\d{1,9})?(?:Z|[+-]\d\d:?\d\d)?"
ROW = re.compile(rf"(?:{_TIME}) *, *{_NUMBER}(?: *, *(?:{_NUMBER})?){{0,50}}", re.ASCII)
_CLOCK_NAME = re.compile(r"|t|ts|time|elapsed|elapsed_time|time_?stamp|epoch|secs?|seconds?")
_HEADER = re.compile(r"(?:# *)?([A-Za-z][\w ()/%.-]{0,40}(?:, *[A-Za-z][\w ()/%.-]{0,40}){1,50})")


def header_of(text: str) -> list[str] | None:
    """Returns the column names if the line is the header of a series: a time first, then a rate."""
    match = _HEADER.fullmatch(text)
    names = [name.strip() for name in match[1].split(",")] if match else []
    if not names or not _CLOCK_NAME.fullmatch(describe(names[0]).stem):
        return None
    return names if describe(names[rate_column(names)]).role in (ColumnRole.RATE, ColumnRole.OTHER) else None


def rate_column(names: list[str]) -> int:
    return next((at for at, name in enumerate(names) if at and describe(name).role is ColumnRole.RATE), 1)


def as_table(lines: Iterable[str]) -> tuple[list[str], list[str]]:
    """Returns the header and the rows. Without a header, only the first two columns have a known meaning."""
    names, rows = None, []
    for text in map(str.strip, lines):
        if ROW.fullmatch(text):
            rows.append(text)
        elif not rows:
            names = header_of(text) or names
    if not rows:
        return [], []
    commas = Counter(row.count(",") for row in rows).most_common(1)[0][0]
    rows = [row for row in rows if row.count(",") == commas]
    if names and len(names) == commas + 1:
        return names, rows
    return ["time", "tps"], [",".join(row.split(",")[:2]) for row in rows]
