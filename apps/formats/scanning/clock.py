"""When a run began, from the timestamps that a CI system or logger put on its lines."""

import re
from datetime import UTC, datetime, timedelta, timezone

from apps.formats.scanning.lines import MONTHS
from apps.formats.scanning.notes import Notes

_TIME = r"(?P<time>\d\d:\d\d:\d\d)(?P<fraction>[.,]\d+)?"
_ZONE = r"(?P<zone>Z| ?[+-]\d\d:?\d\d| [A-Z]{3,4}\b)?"
_ISO = re.compile(rf"(?P<year>\d{{4}})[-/](?P<month>\d\d)[-/](?P<day>\d\d)[T _]{_TIME}{_ZONE}", re.ASCII)
_DATE_COMMAND = re.compile(
    rf"(?P<month>[A-Z][a-z]{{2}}) (?P<day>\d\d?) {_TIME}{_ZONE} (?P<year>\d{{4}})\b", re.ASCII
)
_EPOCH = re.compile(r"^\[?(1\d{9}(?:\.\d+)?)\b", re.ASCII)
# Only abbreviations with one common meaning: CST, IST and BST each have several.
_OFFSETS_H = {
    "Z": 0, "UTC": 0, "GMT": 0, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3, "JST": 9, "KST": 9,
    "EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
}  # fmt: skip


class Clock:
    """Buffering only ever delays a line, so the earliest start that any line implies is the best."""

    def __init__(self) -> None:
        self._marks: dict[str, tuple[str, float]] = {}

    def mark(self, event: str, prefix: str, elapsed_s: float) -> None:
        """Records that a line with this prefix was printed `elapsed_s` into the run."""
        if prefix:
            self._marks[event] = (prefix, elapsed_s)

    def mark_interval(self, prefix: str, elapsed_s: float) -> None:
        self.mark("last" if "first" in self._marks else "first", prefix, elapsed_s)

    def absorb(self, other: "Clock") -> None:
        self._marks = other._marks | self._marks

    def started_at(self, notes: Notes) -> datetime | None:
        starts = [implied for mark in self._marks.values() if (implied := _implied_start(*mark))]
        if not starts:
            if any(re.search(_TIME, prefix) for prefix, _ in self._marks.values()):
                notes.warn("The timestamps on the lines hold no full date, so they give no start time.")
            return None
        start, zone_known = min(starts)
        if not zone_known:
            notes.warn("The timestamps on the lines name no known time zone; the start time assumes UTC.")
        return start


def _implied_start(prefix: str, elapsed_s: float) -> tuple[datetime, bool] | None:
    try:
        if epoch := _EPOCH.match(prefix):
            return datetime.fromtimestamp(float(epoch[1]) - elapsed_s, UTC), True
        stamp = _ISO.search(prefix) or _DATE_COMMAND.search(prefix)
        if stamp is None:
            return None
        month = int(stamp["month"]) if stamp["month"].isdigit() else MONTHS.index(stamp["month"]) + 1
        hour, minute, second = map(int, stamp["time"].split(":"))
        zone = zone_named((stamp["zone"] or "").strip())
        moment = datetime(int(stamp["year"]), month, int(stamp["day"]), hour, minute, second, 0, zone or UTC)
        fraction_s = float("0." + (stamp["fraction"] or ".0")[1:])
        return moment + timedelta(seconds=fraction_s - elapsed_s), zone is not None
    except (ValueError, OverflowError, OSError):
        return None


def zone_named(name: str) -> timezone | None:
    if name in _OFFSETS_H:
        return timezone(timedelta(hours=_OFFSETS_H[name]))
    if name.startswith(("+", "-")):
        offset = timedelta(hours=int(name[1:3]), minutes=int(name[-2:]))
        return timezone(-offset if name[0] == "-" else offset)
    return None
