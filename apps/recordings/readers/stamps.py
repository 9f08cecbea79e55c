"""Parses the timestamp of a monitor's sample, and notes which kind of clock it is on."""

from dataclasses import dataclass

from apps.formats.scanning.dates import split_timestamp
from apps.formats.tables.time_column import DAY_S
from apps.recordings.model import TimeBase

# A clock that falls by less was set back, as at the end of summer time.
SET_BACK_S = 2 * 3600


@dataclass(frozen=True, slots=True)
class Stamp:
    seconds: float
    base: TimeBase


def split_stamp(line: str, zone: str = "") -> tuple[Stamp | None, str]:
    """Returns the line's timestamp and the rest of the line. `zone` applies if the timestamp names none."""
    found, rest = split_timestamp(line, zone)
    if found is None:
        return None, rest
    if moment := found.moment():
        return Stamp(moment.timestamp(), "epoch" if found.has_zone else "local"), rest
    return Stamp(found.time_s, "day"), rest


def following(before: Stamp | None, stamp: Stamp) -> Stamp:
    """Returns a time of day as the first such moment after `before`, which names no zone."""
    if before is None or stamp.base != "day":
        return stamp
    step_s = (stamp.seconds - before.seconds + SET_BACK_S) % DAY_S - SET_BACK_S
    return Stamp(round(before.seconds + step_s, 6), before.base)
