"""The transaction counter. It gives the database's own TPM, which is two to three times the NOPM."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np

from apps.formats.model import Column
from apps.formats.scanning.dates import split_timestamp
from apps.formats.scanning.lines import LogLine, pattern
from apps.formats.scanning.tool import LiveInterval, ProgressState

DEFAULT_STEP_S = 10.0
MIN_STEP_S = 0.5
TEST_BEGINS, TEST_ENDS = "Rampup complete, Taking start", "Test complete, Taking end"
_READING = pattern(r"(?:^|>)(\d{1,12}) [A-Z]\w{1,20} tpm(?: @ (.+))?$")
_YEAR = pattern(r" \d{4}$")
_STORED = pattern(r'^"(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)": "?(\d{1,12})"?,?$')  # by `job ID tcount`


class CounterReading(NamedTuple):
    tpm: float
    at: datetime | None
    minute: int = 0  # how many minutes of the test had been announced


def moment_in(text: str) -> datetime | None:
    stamp = split_timestamp(text)[0]
    return stamp.moment() if stamp else None


def find_reading(line: LogLine, is_stored: bool = False) -> CounterReading | None:
    if " tpm" in line.text and (found := _READING.search(line.text)):
        # The last number of a file reads `nan` in the text.
        at = moment_in(line.raw.rpartition("@")[2] if found[2] and line.cut else found[2] or line.prefix)
        # A stamp that is cut short may lack its year, or its zone.
        is_cut = line.is_unended and found[2] and not _YEAR.search(line.raw)
        return None if is_cut else CounterReading(float(found[1]), at)
    if is_stored and (found := _STORED.match(line.text)):
        return CounterReading(float(found[2]), moment_in(found[1]))
    return None


def between(readings: Sequence[CounterReading], start: datetime, length_s: float) -> list[CounterReading]:
    end = start + timedelta(seconds=length_s)
    return [one for one in readings if one.at and start < one.at <= end]


def has_times(readings: Sequence[CounterReading]) -> bool:
    times = [one.at for one in readings if one.at]
    if not (len(times) == len(readings) > 1 and times == sorted({*times})):
        return False
    # Lines that were held in a buffer are stamped all at once.
    return (times[-1] - times[0]).total_seconds() >= MIN_STEP_S * (len(times) - 1)


def times_s(readings: Sequence[CounterReading], whole_minutes: int) -> tuple[Column, float, bool]:
    """Returns the ends of the intervals, the start of the first, and whether their length is known."""
    start_s = 60.0 * readings[0].minute
    if has_times(readings):
        since_s = np.array([one.at.timestamp() for one in readings if one.at])
        step_s = float(np.median(np.diff(since_s)))
        return (since_s - since_s[0] + step_s + start_s).round(3), start_s, True
    by_minute = Counter(one.minute for one in readings if one.minute < whole_minutes)
    step_s = 60 * len(by_minute) / by_minute.total() if by_minute else DEFAULT_STEP_S
    return (start_s + step_s * np.arange(1, len(readings) + 1)).round(3), start_s, bool(by_minute)


def progress(line: LogLine, memory: ProgressState, stamp_s: float) -> LiveInterval | None:
    """Returns the live TPM, from the end of the ramp-up, which is second 0 of the run."""
    if TEST_BEGINS in line.text or TEST_ENDS in line.text:
        memory["is_testing"] = TEST_BEGINS in line.text
    reading = find_reading(line) if memory.get("is_testing") else None
    return LiveInterval(stamp_s, reading.tpm, "tpm") if reading else None
