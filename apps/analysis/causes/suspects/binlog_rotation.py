"""MySQL closes a binlog, and commits wait while it syncs that file or deletes old ones."""

from collections.abc import Iterator

from apps.analysis.causes import disks, flushes
from apps.analysis.causes.case import Case
from apps.analysis.causes.suspect import Grade, Sign, Suspect
from apps.analysis.causes.wording import MIB, size

LARGE = 64 * MIB
CHARTS = ("mysql.binlog.position_bytes", "mysql.binlog.file_number")
ADVICE = (
    "Lower max_binlog_size, so that each rotation has less to sync and to delete.",
    "With sync_binlog=0 the whole file is synced when it is closed. A value such as 1000 spreads that out.",
)


def examine(case: Case) -> Iterator[Sign]:
    """Yields a sign for each binlog that rotated.

    One rotation may be a coincidence, so it is never strong.
    """
    if case.window.lasting or case.servers_idle:
        return
    for database in case.databases:
        if not (rotation := flushes.rotation(database)):
            continue
        large = (rotation.bytes or 0) >= LARGE
        if database.measured or (large and disks.strain(case.hosts[database.host])):
            evidence = f"The binlog rotated{f' at {size(rotation.bytes)}' if rotation.bytes else ''}."
            grade = Grade.FAIR if large and case.window.length_s < 60 else Grade.WEAK
            yield Sign(grade, database.host, database.instance, (evidence,), database.charts(*CHARTS), ADVICE)


SUSPECT = Suspect(
    "binlog-rotation",
    "Binlog rotation",
    "the rotation of the binlog",
    examine,
    brings=("write-burst", "io-saturation", "server-unresponsive"),
)
