"""Finds dates and times in text, for logs, tables and monitors alike.

dateutil fills in what a text lacks and guesses the order of day and month. So it is given only dates that
are whole and have one reading.
"""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone
from functools import lru_cache

_MONTH = (
    r"(?i:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|(?:nov|dec)(?:ember)?)"
)
_YEAR = r"(?:19|2\d)\d\d"
_DATE = (
    r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6},? {1,2})?"
    rf"(?:(?P<date>{_YEAR}[-/]\d\d?[-/]\d\d?|(?P<day>\d\d?)\.\d\d?\.(?:{_YEAR}|\d\d(?=,? \d\d?:))"
    rf"|\d\d?[ -]{_MONTH}[ -]{_YEAR}|{_MONTH} {{1,2}}\d\d?,? {_YEAR})"
    rf"|(?P<yearless>{_MONTH} {{1,2}}\d\d?|\d\d? {_MONTH})"
    r"|\d\d?[/-]\d\d?[/-](?:\d{4}|\d\d))"  # 01/02/24 could be either of two days, so it is passed over
)
_TIME = (
    r"(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-6]\d(?:[.,]\d+)?))?(?: ?(?P<half>[APap][Mm])\b)?"
    r"(?: ?(?:UTC|GMT)?(?P<offset>[+-]\d\d(?::?\d\d)?)\b(?: [A-Z]{3,4}\b)?|(?P<zone>Z| [A-Z]{3,4})\b)?"
    rf"(?(yearless)(?: (?P<year>{_YEAR})\b)?)"
)
# Compiled on first use, since most logs have no dates.
_IN_LINE = rf"(?a)(?=\w)(?<!\d)(?:{_DATE},?[T _-])?(?=\d\d?:\d\d:\d\d){_TIME}"
_WHOLE = rf"(?a){_DATE}(?:,?[T _-]{_TIME})?"
_HAS_TIME = re.compile(r"\d:\d\d:\d\d")
# Only at the start of a line, where no counter stands. pt-stalk writes "TS" before it and a date after it.
_EPOCH = re.compile(r"[\W_]{0,8}(?:TS )?([12]\d{9})(?:[.,](\d{1,9})|(\d{3}|\d{6}|\d{9}))?\b", re.ASCII)
_MAX_LINE_CHARS = 2000
_MAX_DATE_CHARS = len("Wednesday, September 30, 2026, 12")
# Only abbreviations with one common meaning: CST, IST and BST each have several.
_OFFSETS_H = {
    "UTC": 0, "GMT": 0, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3, "JST": 9, "KST": 9,
    "EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
}  # fmt: skip


@dataclass(slots=True)
class Timestamp:
    time_s: float  # since midnight
    midnight: datetime | None = None  # None without a whole date
    has_zone: bool = False

    def moment(self) -> datetime | None:
        """Returns the date and time, taken as UTC if it has no zone."""
        if self.midnight is None:
            return None
        return self.midnight + timedelta(seconds=self.time_s)


def split_timestamp(line: str, zone: str = "") -> tuple[Timestamp | None, str]:
    """Returns the line's first timestamp, and the rest of the line.

    `zone` is for a timestamp that names none.
    """
    if epoch := _EPOCH.match(line):
        seconds = float(f"{epoch[1]}.{epoch[2] or epoch[3] or 0}")
        return Timestamp(seconds, datetime.fromtimestamp(0, UTC), True), line[epoch.end() :]
    time = ":" in line and _HAS_TIME.search(line, 0, _MAX_LINE_CHARS)
    if time and (found := re.compile(_IN_LINE).search(line, time.start() - _MAX_DATE_CHARS, _MAX_LINE_CHARS)):
        return _timestamp(found, zone), f"{line[: found.start()]} {line[found.end() :]}"
    return None, line


def parse_date(text: str) -> datetime | None:
    """Parses a date with an optional time, in UTC if it names no zone. Returns None for other text."""
    found = re.fullmatch(_WHOLE, text)
    stamp = found and _timestamp(found, "UTC")
    return stamp.moment() if stamp and stamp.has_zone and stamp.time_s <= 86_400 else None


def _timestamp(found: re.Match[str], zone: str) -> Timestamp | None:
    hour = int(found["hour"] or 0)
    if found["half"]:
        hour = hour % 12 + 12 * (found["half"].upper() == "PM")
    time_s = hour * 3600 + int(found["minute"] or 0) * 60 + float((found["second"] or "0").replace(",", "."))
    date = found["date"] or (found["year"] and f"{found['yearless']} {found['year']}")
    if not date:
        return Timestamp(time_s)
    zone = (found["offset"] or found["zone"] or zone).strip()
    has_zone = zone == "Z" or zone in _OFFSETS_H or zone.startswith(("+", "-"))
    midnight = _midnight(date, found["day"], zone if has_zone else "UTC")
    return Timestamp(time_s, midnight, has_zone) if midnight else None


@lru_cache(maxsize=1024)  # dateutil takes 0.1 ms, and a monitor prints the same date 86,400 times
def _midnight(date: str, leading_day: str | None, zone: str) -> datetime | None:
    from dateutil import parser

    try:
        midnight = parser.parse(
            f"{date} 00:00 {zone}",
            dayfirst=bool(leading_day),
            tzinfos={name: hours * 3600 for name, hours in _OFFSETS_H.items()},
        )
        # Raises for an offset of a day or more. And sums are quicker in Python's own zones.
        midnight = midnight.replace(tzinfo=timezone(midnight.utcoffset() or timedelta()))
    except (ValueError, OverflowError):
        return None
    # dateutil would turn 05.13.2024 round.
    return None if leading_day and midnight.day != int(leading_day) else midnight
