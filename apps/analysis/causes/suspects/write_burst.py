"""The disks write far more just while work stops, and nothing shows whose flush that is."""

from collections.abc import Iterator

from apps.analysis.causes import disks
from apps.analysis.causes.case import Case, HostOrServer
from apps.analysis.causes.suspect import Grade, Sign, Suspect
from apps.analysis.causes.wording import MIB, against, speed

MIN_ADDED = 8 * MIB  # a second; less holds no disk up
OFF = ("0", "off", "false")
# Syncing a binlog this seldom leaves a great deal to write at once.
SELDOM_SYNCED = 2000
FIND_OUT = (
    "To see whose flush it is, record /proc/meminfo and poll the database, as benchhub run does: "
    "Dirty falls in the kernel's, and the checkpoint age in the database's."
)


def examine(case: Case) -> Iterator[Sign]:
    if case.window.lasting or case.servers_idle:
        return
    for host in case.hosts.values():
        written = host.change("disk.written_bytes_per_s")
        factor = 1.2 if case.is_pattern else 1.4
        if not written or not written.rose(factor, to=written.usual + MIN_ADDED):
            continue
        # One strained disk may be any program's doing. Only a flush comes back again and again.
        strain = disks.strain(host)
        is_strained = strain and (strain.direct or strain.grade > Grade.WEAK)
        if is_strained and (not case.recurs or host.change("mem.Dirty")):
            continue
        # Writes that follow the work would have fallen with it.
        is_clear = written.ratio >= 2 or (written.ratio >= 1.4 and written.ratio >= 2 * case.window.kept)
        less = ", though less work was done" if case.window.kept < 0.9 else ""
        evidence = (
            f"The disks wrote {against(written, speed)}{less}.",
            *([strain.evidence] if strain else []),
        )
        charts = (written.chart, *(strain.charts if strain else ()))
        grade = Grade.FAIR if is_clear and not _is_well_watched(case, host) else Grade.WEAK
        yield Sign(grade, host.host, "", evidence, charts, (*_advice(host), FIND_OUT))


def _is_well_watched(case: Case, host: HostOrServer) -> bool:
    """Whether both dirty pages and a database were recorded.

    Then a flush would have shown as the kernel's or the database's, and these writes may be an effect.
    """
    return bool(host.change("mem.Dirty") and any(one.host == host.host for one in case.databases))


def _advice(host: HostOrServer) -> Iterator[str]:
    log_bin, every = host.variable("log_bin"), host.variable("sync_binlog") or ""
    has_binlog = (log_bin or "on").lower() not in OFF and not host.variable("skip_log_bin")
    if has_binlog and every == "0":
        yield (
            f"This run has sync_binlog=0, so {'the' if log_bin else 'any'} binlog piles up in the page cache "
            "and is written at once. Try sync_binlog=1000 or less, or a smaller max_binlog_size."
        )
    elif has_binlog and every.isdecimal() and int(every[:12]) >= SELDOM_SYNCED:
        yield (
            f"This run has sync_binlog={every}, so each sync has that many commit groups to write. "
            "Try sync_binlog=1000 or less."
        )
    elif capacity := host.variable("innodb_io_capacity"):
        yield (
            f"If it is InnoDB's, a larger redo log or a higher innodb_io_capacity (now {capacity}) "
            "lets it flush evenly."
        )
    elif wal_size := host.variable("max_wal_size"):
        yield f"If it is a checkpoint's, raise max_wal_size (now {wal_size})."


SUSPECT = Suspect(
    "write-burst",
    "Write burst",
    "a burst of writes to the disks",
    examine,
    brings=("io-saturation",),
    events=("vacuum",),
    is_symptom=True,
)
