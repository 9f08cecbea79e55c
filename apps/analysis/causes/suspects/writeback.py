"""The kernel writes its dirty pages out all at once, or holds writers back because there are too many."""

from collections.abc import Iterator

from apps.analysis.causes import disks, flushes
from apps.analysis.causes.case import Case, HostOrServer
from apps.analysis.causes.suspect import Grade, Sign, Suspect
from apps.analysis.causes.wording import MIB, against, size

CHARTS = ("mem.Dirty", "mem.Writeback", "disk.written_bytes_per_s")
# Without the disks' own metrics, a smaller flush may well have been over in a blink.
LARGE_FLUSH = 256 * MIB
# Such a flush can pass between two samples. In a longer stall, Dirty may drain just because nobody writes.
BRIEF_S = 2.5
BINLOG_ADVICE = (
    "Lower max_binlog_size, or set sync_binlog to 1000 or less, so that a rotation has less to sync."
)


def examine(case: Case) -> Iterator[Sign]:
    if not case.servers_idle:
        for host in case.hosts.values():
            if sign := _throttled(host) or (None if case.window.lasting else _flushed(case, host)):
                yield sign


def _flushed(case: Case, host: HostOrServer) -> Sign | None:
    flush = flushes.flush(host)
    # If most of what the disks wrote was something else, that is what kept them busy.
    if not flush or (flush.share_of_writes or 1) < 0.3:
        return None
    evidence = [f"Dirty fell from {size(flush.from_bytes)} to {size(flush.to_bytes)}."]
    writeback = host.change("mem.Writeback")
    under_way = bool(writeback and writeback.rose(4, to=flush.bytes / 20))
    if writeback and under_way:
        evidence.append(f"Writeback reached {size(writeback.most)} (usually {size(writeback.usual)}).")
    large = flush.bytes >= LARGE_FLUSH
    brief = case.window.length_s <= BRIEF_S
    if strain := disks.strain(host):
        evidence.append(strain.evidence)
        grade = Grade.STRONG if strain.grade > Grade.WEAK or (large and brief) else Grade.WEAK
    elif disks.is_watched(host) or not (large or under_way):
        return None
    else:
        grade = Grade.FAIR if large and (under_way or brief) else Grade.WEAK
    instance, charts, advice = "", host.charts(*CHARTS), _advice(host)
    if owner := _binlog_owner(case, host, flush):
        database, closed_bytes = owner
        instance, advice = database.instance, (BINLOG_ADVICE, *advice)
        charts += database.charts("mysql.binlog.position_bytes")
        whose = f"The binlog of {instance}" if instance else "The binlog"
        evidence.insert(1, f"{whose} rotated at that moment, at {size(closed_bytes)}, which syncs the file.")
    return Sign(grade, host.host, instance, tuple(evidence), charts, advice, under_way or brief)


def _binlog_owner(case: Case, host: HostOrServer, flush: flushes.Flush) -> tuple[HostOrServer, float] | None:
    """Returns the server that closed a binlog large enough to explain the flush, and that binlog's size."""
    rotated = [
        (database, rotation.bytes)
        for database in case.databases
        if database.host == host.host and database.variable("sync_binlog") != "1"
        if (rotation := flushes.rotation(database)) and rotation.bytes and rotation.bytes >= 0.4 * flush.bytes
    ]
    return max(rotated, key=lambda pair: pair[1], default=None)


def _throttled(host: HostOrServer) -> Sign | None:
    dirty, limit = host.change("mem.Dirty"), host.change("mem.dirty_throttle_threshold")
    if not dirty or not limit:
        return None
    writeback = host.change("mem.Writeback")
    pending = dirty.during + (writeback.during if writeback else 0)
    usual = dirty.usual + (writeback.usual if writeback else 0)
    if pending < 0.95 * limit.during or usual >= 0.9 * limit.usual:
        return None
    evidence = (
        f"Dirty was {against(dirty, size)}. "
        f"The kernel slows writers once dirty pages and those being written come to {size(limit.during)}."
    )
    grade = Grade.STRONG if disks.strain(host) else Grade.FAIR
    return Sign(grade, host.host, "", (evidence,), (*host.charts(*CHARTS), limit.chart), _advice(host))


def _advice(host: HostOrServer) -> tuple[str, ...]:
    ratio = host.variable("vm.dirty_background_ratio")
    now = f" (now {ratio})" if ratio and ratio != "0" else ""
    return (
        f"Lower vm.dirty_background_ratio{now}, or set vm.dirty_background_bytes to about 64 MiB, "
        "so that the kernel writes early and a little at a time.",
        "Put the database's log on a disk that large buffered writes do not share.",
    )


SUSPECT = Suspect(
    "dirty-page-writeback",
    "Dirty-page writeback",
    "the kernel writing out dirty pages",
    examine,
    brings=(
        *("binlog-rotation", "write-burst", "io-saturation"),
        *("lock-wait", "server-unresponsive", "cpu-contention"),
    ),
)
