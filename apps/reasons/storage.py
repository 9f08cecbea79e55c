"""The signs that the slower side does more I/O, or that its storage is slower."""

from collections.abc import Iterator
from dataclasses import dataclass

from apps.analysis.causes.suspect import Grade
from apps.analysis.causes.suspects.checkpoint import PG_PAGE_BYTES
from apps.collectors.mysql.status import PADDED_REDO, REDO
from apps.reasons.gap import Gap
from apps.reasons.model import ReasonSign
from apps.reasons.usage import MetricPair
from apps.reasons.wording import against, as_measured, each_transaction, longer, more, unit_of
from apps.recordings.wording import amount


@dataclass(frozen=True)
class Traffic:
    metric: str
    # `{}` is "13% more".
    phrase: str
    is_read: bool = False
    # A transaction does it itself. The rest goes on in the background, however little work is done.
    is_direct: bool = False
    is_servers: bool = True


TRAFFIC = (
    Traffic("disk.read_bytes_per_s", "reads {} from disk", is_read=True, is_direct=True, is_servers=False),
    Traffic("mysql.buffer_pool.misses_per_s", "finds {} pages missing from the cache", True, True),
    Traffic("pg.buffers.misses_per_s", "finds {} pages missing from the cache", True, True),
    Traffic("mysql.binlog.written_bytes_per_s", "writes {} binlog", is_direct=True),
    Traffic("mysql.redo.written_bytes_per_s", "writes {} redo", is_direct=True),
    Traffic("pg.wal.written_bytes_per_s", "writes {} WAL", is_direct=True),
    Traffic("pg.wal.fsyncs_per_s", "makes {} syncs"),
    Traffic("mysql.redo.fsyncs_per_s", "makes {} syncs"),
    Traffic("mysql.io.fsyncs_per_s", "makes {} syncs"),
    Traffic("mysql.io.written_bytes_per_s", "has InnoDB write {}"),
    Traffic("disk.written_bytes_per_s", "writes {} to disk", is_servers=False),
    Traffic("disk.writes_per_s", "makes {} writes to disk", is_servers=False),
)
SYNCS = tuple(one.metric for one in TRAFFIC if "fsyncs" in one.metric)
SERVERS_BYTES = (
    *("mysql.io.read_bytes_per_s", "mysql.io.written_bytes_per_s", "mysql.redo.written_bytes_per_s"),
    *("mysql.binlog.written_bytes_per_s", "pg.wal.written_bytes_per_s"),
)
SERVERS_PAGES = tuple(
    f"pg.buffers.{name}_per_s"
    for name in ("misses", "checkpointer_writes", "bgwriter_writes", "backend_writes")
)
# Generous, since they only rule out I/O that is too little to matter.
REQUEST_BYTES, REQUEST_S, BYTES_A_SYNC = 16_384, 0.001, 65_536
MIN_TIME_SHARE = 0.3
# I/O that falls further than this per second has risen far less per transaction than the gap.
MIN_DIRECT_PACE = 0.7
# Without the server's own metrics: so many times the writes, each as much slower or too large to be its own.
FLOOD_RATIO, FLOOD_BYTES = 3, 2**20
MIN_RATIO, CLEAR_RATIO = 1.1, 1.5
SLOWER_RATIO, FAR_SLOWER_RATIO = 1.3, 2.0


def more_io(gap: Gap) -> ReasonSign | None:
    is_shared = bool(foreign_bytes(gap) or _seems_foreign(gap))
    found = [one for one in _risen(gap) if one[1].is_servers or not is_shared]
    if not found:
        return None
    found.sort(key=lambda one: -one[0])
    grade, traffic, pair = found[0]
    unit = unit_of(pair.metric, per_transaction=True)
    doing = traffic.phrase.format(more(pair.ratio, countable=not unit))
    evidence = [each_transaction(pair) for _, _, pair in found]
    if not traffic.is_direct and (level := gap.level(traffic.metric)):
        caveat = (
            "" if grade > Grade.WEAK else " Background writes that go on at one pace would look the same."
        )
        evidence.append(as_measured(level) + caveat)
    return ReasonSign(
        "io-per-transaction",
        grade,
        f"a transaction {doing} ({against(pair, unit)})",
        evidence,
        [pair.metric for _, _, pair in found],
        is_root=any(one.is_read and pair.ratio >= 5 for _, one, pair in found),
    )


def _risen(gap: Gap) -> Iterator[tuple[Grade, Traffic, MetricPair]]:
    for traffic in TRAFFIC:
        each, level = gap.each(traffic.metric), gap.level(traffic.metric)
        if not (each and level and each.rises(MIN_RATIO, errors=2)):
            continue
        if traffic.metric == REDO and (PADDED_REDO in gap.slow.means) != (PADDED_REDO in gap.fast.means):
            continue
        requests = each.added / (REQUEST_BYTES if "_bytes_" in traffic.metric else 1)
        if requests * max(REQUEST_S, _latency_s(gap, traffic.is_read)) < MIN_TIME_SHARE * gap.added_s:
            continue
        if traffic.is_direct and level.ratio < MIN_DIRECT_PACE:
            continue
        if traffic.is_direct:
            yield Grade.STRONG if each.rises(CLEAR_RATIO) else Grade.FAIR, traffic, each
        elif level.rises(CLEAR_RATIO):
            yield Grade.STRONG, traffic, each
        elif level.ratio >= 0.95:  # or else it merely fell less than the throughput did
            yield Grade.FAIR if level.ratio > 1.015 and each.rises(MIN_RATIO) else Grade.WEAK, traffic, each


def _latency_s(gap: Gap, is_read: bool) -> float:
    return (gap.slow.value(f"disk.{'read' if is_read else 'write'}_latency_ms") or 0) / 1000


def foreign_bytes(gap: Gap) -> float | None:
    """Returns the slower side's extra disk bytes a second, if its server cannot be their source."""
    slow, ours, theirs = gap.slow, gap.slow.disk_bytes, gap.fast.disk_bytes
    if ours is None or theirs is None or (own := slow.total(*SERVERS_BYTES)) is None:
        return None
    own += PG_PAGE_BYTES * (slow.total(*SERVERS_PAGES) or 0)
    syncs = slow.total(*SYNCS)
    # A sync writes whole blocks, and the file system's journal too.
    allowed = 2 * own + BYTES_A_SYNC * (slow.throughput if syncs is None else syncs)
    return ours - theirs if ours > 2 * theirs and ours - theirs > max(allowed, 2**20) else None


def _seems_foreign(gap: Gap) -> bool:
    level, each = gap.level("disk.written_bytes_per_s"), gap.each("disk.written_bytes_per_s")
    if gap.slow.total(*SERVERS_BYTES) is not None or not (level and each and level.ratio >= FLOOD_RATIO):
        return False
    latency, reads = gap.level("disk.write_latency_ms"), gap.level("disk.read_bytes_per_s")
    if reads and reads.added > level.added / 2:  # a small cache, which evicts a page for each that it reads
        return False
    return latency.ratio >= FLOOD_RATIO if latency else each.added > FLOOD_BYTES


def slower_storage(gap: Gap) -> ReasonSign | None:
    foreign, written = foreign_bytes(gap), gap.level("disk.written_bytes_per_s")
    shared = f"its disks also move {amount(foreign, 'bytes/s')} that are not the server's" if foreign else ""
    if written and _seems_foreign(gap):
        shared = f"its disks write {against(written, 'bytes/s')}, perhaps for another program"
    for kind in ("read", "write"):
        latency, requests = gap.level(f"disk.{kind}_latency_ms"), gap.each(f"disk.{kind}s_per_s")
        if not (latency and requests and latency.rises(SLOWER_RATIO, errors=3)):
            continue
        if min(requests.slow, requests.fast) * latency.added / 1000 < MIN_TIME_SHARE * gap.added_s:
            continue
        # More clients, or more requests, lengthen the queue of a disk that is as fast as ever.
        is_no_more = (gap.slow.disk_bytes or 0) <= MIN_RATIO * (gap.fast.disk_bytes or 0)
        is_no_more &= requests.slow * gap.slow.throughput <= MIN_RATIO * requests.fast * gap.fast.throughput
        is_same_load = gap.slow.clients == gap.fast.clients and bool(shared or is_no_more)
        grade = Grade.STRONG if foreign or latency.ratio >= min(FAR_SLOWER_RATIO, gap.size) else Grade.FAIR
        grade = Grade.FAIR if shared and not foreign else grade
        clause = f"a disk {kind} takes {longer(latency.ratio)} ({against(latency, 'ms')})"
        return ReasonSign(
            "slower-storage",
            grade if is_same_load else Grade.WEAK,
            f"{clause}, while {shared}" if shared else clause,
            [as_measured(latency), each_transaction(requests)],
            [latency.metric, f"disk.{'read' if kind == 'read' else 'written'}_bytes_per_s"],
            is_root=bool(shared),
        )
    return _without_latencies(gap, shared)


def _without_latencies(gap: Gap, shared: str) -> ReasonSign | None:
    """Looks for slower storage in vmstat's metrics: the CPUs wait longer for each byte."""
    wait, ours, theirs = gap.level("cpu.iowait_pct"), gap.slow.disk_bytes, gap.fast.disk_bytes
    if (
        not (wait and ours and theirs)
        or gap.level("disk.write_latency_ms")
        or gap.level("disk.read_latency_ms")
    ):
        return None
    if gap.slow.clients != gap.fast.clients or wait.added < 3 or not (shared or wait.rises(1.0)):
        return None
    if not shared and (ours > theirs or wait.ratio * theirs / ours < CLEAR_RATIO):
        return None
    clause = f"its CPUs wait longer for I/O ({against(wait, '%')} of their time), "
    clause += f"while {shared}" if shared else "though its disks move no more"
    return ReasonSign("slower-storage", Grade.FAIR, clause, [as_measured(wait)], [wait.metric], bool(shared))
