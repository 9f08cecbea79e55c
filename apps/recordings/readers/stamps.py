"""Timestamps as `date`, loggers and the monitors themselves write them."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime

from apps.formats.scanning.clock import zone_named
from apps.formats.scanning.lines import MONTHS
from apps.recordings.model import TimeBase

_MONTH = f"(?P<month>{'|'.join(MONTHS)})[a-z]*"
_TIME = (
    r"(?P<hour>\d\d?):(?P<minute>\d\d):(?P<second>\d\d)(?:[.,](?P<fraction>\d{1,9}))?(?: ?(?P<half>[AP]M)\b)?"
    r"(?P<zone>Z| ?[+-]\d\d:?\d\d\b| ?[+-]\d\d\b| [A-Z]{3,4}\b)?"
)
_WEEKDAY = r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? )?"
_HAS_TIME = re.compile(r"\d:\d\d:\d\d")
_FORMS = tuple(
    re.compile(form, re.ASCII)
    for form in (
        rf"(?P<year>\d{{4}})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)[T _-]{_TIME}",
        rf"{_WEEKDAY}{_MONTH} +(?P<day>\d\d?) {_TIME} (?P<year>\d{{4}})\b",
        rf"{_WEEKDAY}{_MONTH} +(?P<day>\d\d?),? (?P<year>\d{{4}}),? {_TIME}",
        rf"{_WEEKDAY}(?P<day>\d\d?)[ -]{_MONTH}[ -](?P<year>\d{{4}}),? {_TIME}",
        rf"{_WEEKDAY}(?P<day>\d\d?) {_MONTH} {_TIME} (?P<year>\d{{4}})\b",
        rf"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{{4}}|\d\d),? {_TIME}",
        # 01/02/24 could be either of two days, so only its time of day is used.
        rf"(?:\d\d?[/-]\d\d?[/-](?:\d{{4}}|\d\d),? )?{_TIME}",
    )
)
# Only at the start of a line, where no counter stands. pt-stalk writes "TS" before it and a date after it.
_EPOCH = re.compile(r"^[\W_]{0,8}(?:TS )?([12]\d{9})(?:[.,](\d{1,9})|(\d{3}|\d{6}|\d{9}))?\b", re.ASCII)
_LONGEST_LINE = 2000


@dataclass(frozen=True, slots=True)
class Stamp:
    seconds: float
    base: TimeBase


def split_stamp(line: str, zone: str = "") -> tuple[Stamp | None, str]:
    """The line's timestamp, and the rest of it. `zone` is for one that names none."""
    if epoch := _EPOCH.match(line):
        return Stamp(float(f"{epoch[1]}.{epoch[2] or epoch[3] or 0}"), "epoch"), line[epoch.end() :]
    if _HAS_TIME.search(line, 0, _LONGEST_LINE):
        for form in _FORMS:
            if found := form.search(line, 0, _LONGEST_LINE):
                return _stamp(found.groupdict(), zone), f"{line[: found.start()]} {line[found.end() :]}"
    return None, line


def _stamp(parts: dict[str, str], zone_name: str) -> Stamp | None:
    hour = int(parts["hour"])
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"] == "PM")
    time_s = hour * 3600 + int(parts["minute"]) * 60 + float(f"{parts['second']}.{parts['fraction'] or 0}")
    if "year" not in parts:
        return Stamp(time_s, "day")
    month = int(parts["month"]) if parts["month"].isdigit() else MONTHS.index(parts["month"]) + 1
    year = int(parts["year"]) + 2000 * (len(parts["year"]) == 2)
    name = (parts["zone"] or zone_name).strip()
    try:
        zone = zone_named(f"{name}00" if re.fullmatch(r"[+-]\d\d", name) else name)
        midnight_s = datetime(year, month, int(parts["day"]), tzinfo=zone or UTC).timestamp()
    except (ValueError, OverflowError):
        return None
    return Stamp(midnight_s + time_s, "epoch" if zone else "local")
