"""Reads the events in the error log of MySQL, Percona Server or MariaDB."""

import re
from collections.abc import Iterable

from apps.analysis.causes.model import EventKind
from apps.analysis.quantities import counted
from apps.recordings.model import Recording
from apps.recordings.readers.server_log import LogTimeline, Step, seconds

SEVERITY = r"\[(?:Note|System|Warning|ERROR)\] "
SIGNATURE = re.compile(rf"^[\d:.TZ+ -]{{15,}}{SEVERITY}|{SEVERITY}(?:\[MY-\d+\] |InnoDB: )", re.M)
SETTINGS = "log_error_verbosity = 3"

LINE = re.compile(rf"(.{{0,200}}?)(?:{SEVERITY}(?:\[MY-\d+\] \[\w+\] )?(?:InnoDB: )?|UTC - (?=mysqld got))")
SHORT_DATE = re.compile(r"^(\d\d)(\d\d)(\d\d)(?= +\d\d?:)")  # of MySQL 5.5, and of MariaDB's last words
# Each is matched at the start of a message, since the rest may quote a user.
STEPS: dict[str, Step] = {
    r"\S+(?: \(.*\))?: Normal shutdown|Received SHUTDOWN from user": "stopping",
    r"\S+: Shutdown complete": "stopped",
    r"\S+ got signal \d": "crashed",
    r"Starting MariaDB|\S+ \((?:mysqld|server) .*\) starting as process|MySQL Server - start": "starting",
    r"Starting crash recovery|Database was not shut ?down normally": "recovering",
    r"\S+: ready for connections": "ready",
}
MOMENTS: dict[str, tuple[EventKind, str]] = {
    r"Threads are unable to reserve space in redo log": (
        "redo-full",
        "The redo log was full, and sessions waited for space in it.",
    ),
    r"Redo log writer is waiting for|Out of space in the redo log": (
        "redo-full",
        "The redo log was full, and its writer waited for space.",
    ),
    r"(?:ERROR: )?[Tt]he age of the last checkpoint is|Crash recovery is broken due to insufficient": (
        "redo-full",
        "The redo log overflowed: the last checkpoint was further back than the log is long.",
    ),
    r"(?:Warning: )?[Dd]ifficult to find free blocks in the buffer pool": (
        "page-cleaner",
        "A session could hardly find a free page in the buffer pool.",
    ),
    r"Transactions deadlock detected": (
        "lock-wait",
        "InnoDB found a deadlock, and rolled one transaction back.",
    ),
}
PAGE_CLEANER = re.compile(
    r"(?:page_cleaner: \d+ms intended loop|Page cleaner) took (\d{1,12})ms"
    r"(?:.*?(?:flushed=|to flush )(\d{1,12}))?"
)
PAUSE, RESUMPTION = "Redo log is running out of free space", "Redo log reclaimed some free space"
EVENT_MESSAGE = re.compile("|".join([*STEPS, *MOMENTS, PAGE_CLEANER.pattern, PAUSE, RESUMPTION]))


def read(lines: Iterable[str]) -> list[Recording]:
    timeline, prefix = LogTimeline(), ""
    paused_s = None
    for line in lines:
        if (found := LINE.match(line)) is None:
            continue
        prefix, message = SHORT_DATE.sub(r"20\1-\2-\3", found[1]), line[found.end() : 1000]
        is_event = EVENT_MESSAGE.match(message)
        # MySQL 5.7 gives no date with its last words.
        is_dated = not timeline.has_times or len(prefix.strip()) > len("00:00:00")
        if (
            not is_dated
            or (timeline.has_times and not is_event)
            or (at_s := timeline.time_of(prefix)) is None
        ):
            continue
        if message.startswith(PAUSE):
            paused_s = paused_s or at_s
        elif paused_s and message.startswith(RESUMPTION):
            text = f"The redo log was nearly full, and sessions were paused for {seconds(at_s - paused_s)}."
            timeline.add(paused_s, at_s, "redo-full", text)
            paused_s = None
        elif is_event:
            _add(timeline, at_s, message)
    if len(prefix.strip()) > len("00:00:00"):
        timeline.time_of(prefix)
    if paused_s:
        timeline.add(
            paused_s, paused_s, "redo-full", "The redo log was nearly full, and sessions were paused."
        )
    return [timeline.recording("mysql", SETTINGS)]


def _add(timeline: LogTimeline, at_s: float, message: str) -> None:
    if found := PAGE_CLEANER.match(message):
        length_s = int(found[1]) / 1000
        flushed = f", and flushed {counted(int(found[2]), 'page')}" if found[2] else ""
        text = f"The page cleaner took {seconds(length_s)} for a round that should take 1 s{flushed}."
        timeline.add(at_s - length_s, at_s, "page-cleaner", text)
    elif step := next((step for pattern, step in STEPS.items() if re.match(pattern, message)), None):
        timeline.step(at_s, step)
    elif moment := next((moment for pattern, moment in MOMENTS.items() if re.match(pattern, message)), None):
        timeline.add(at_s, at_s, *moment)
