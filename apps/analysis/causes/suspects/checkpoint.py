"""The database writes its dirty pages in a hurry: InnoDB's redo log is full, or PostgreSQL checkpoints."""

from collections.abc import Iterator

from apps.analysis.causes import disks, flushes
from apps.analysis.causes.case import Case, HostOrServer
from apps.analysis.causes.suspect import Grade, Sign, Suspect
from apps.analysis.causes.wording import against, amount, pct, size
from apps.analysis.quantities import duration

PG_PAGE_BYTES = 8192
# PostgreSQL publishes a fast checkpoint's counters only once it is over.
PUBLISHED_WITHIN_S = 2
LOGGED_WITHIN_S = 2
BEFORE_S, BACK_TO_BACK = 12, 3
INNODB_CHARTS = (
    "mysql.checkpoint.age_pct",
    "mysql.buffer_pool.flushed_pages_per_s",
    "mysql.buffer_pool.dirty_pages",
)
PG_CHARTS = ("pg.checkpoint.running", "pg.buffers.checkpointer_writes_per_s", "pg.checkpoint.age_bytes")
INNODB_ADVICE = (
    "Make the redo log larger: innodb_redo_log_capacity, or innodb_log_file_size on MariaDB and older MySQL.",
    "Raise innodb_io_capacity and keep innodb_adaptive_flushing on, so that flushing keeps up.",
)
PG_ADVICE = (
    "Raise max_wal_size and checkpoint_timeout, and keep checkpoint_completion_target at 0.9.",
    "Keep checkpoint_flush_after on. Look for a CHECKPOINT command or a fast backup, which are not paced.",
)


def examine(case: Case) -> Iterator[Sign]:
    if case.servers_idle:
        return
    for database in case.databases:
        host = case.hosts[database.host]
        sign = _innodb(database) or _postgres(case, database, host)
        # Another server's checkpoint can do harm only through the disk.
        if sign and (database.measured or (disks.strain(host) and _wrote_much(database, host))):
            yield sign
    yield from _logged(case)


def _logged(case: Case) -> Iterator[Sign]:
    """Yields the signs in the servers' logs.

    A paced checkpoint spans most of the run, so only its start and its closing sync count.
    """
    for full in case.events("redo-full", "page-cleaner")[:1]:
        # Any slow disk delays the page cleaner.
        grade = Grade.FAIR if full.kind == "redo-full" else Grade.WEAK
        yield Sign(grade, full.host, full.instance, (full.text,), (), INNODB_ADVICE)
    start_s, end_s = case.window.start_s - LOGGED_WITHIN_S, case.window.end_s + LOGGED_WITHIN_S
    # Where one checkpoint follows another, some start or end falls into any stall.
    before_s = max(BEFORE_S, 2 * case.window.length_s)
    earlier = case.events("checkpoint", lead_s=before_s)
    if sum(one.end_s < start_s for one in earlier) >= BACK_TO_BACK:
        return
    for one in case.events("checkpoint", lead_s=LOGGED_WITHIN_S):
        began, ended = (start_s <= at_s <= end_s for at_s in (one.start_s, one.end_s))
        if began or ended:
            filled = began and ended and one.end_s - one.start_s >= case.window.length_s / 2
            yield Sign(
                Grade.FAIR if filled else Grade.WEAK, one.host, one.instance, (one.text,), (), PG_ADVICE
            )


def _innodb(database: HostOrServer) -> Sign | None:
    age, flushed = map(database.change, INNODB_CHARTS[:2])
    waits = database.change("mysql.checkpoint.sync_waits_per_s")
    # MySQL states only the log's capacity, and forces flushing well before that is used up.
    full_pct = 70 if database.change("mysql.redo.capacity_bytes") else 95
    ages = database.around(INNODB_CHARTS[0])
    full = bool(len(ages) and ages.max() >= full_pct)
    burst = bool(flushed and flushed.rose(3, to=max(200, 1.5 * flushed.high)))
    waited = bool(waits and waits.rose(3, to=0.1))
    dirty = database.around(INNODB_CHARTS[2], 1)
    emptied = len(dirty) > 1 and dirty[-1] < 0.7 * dirty.max()
    # A server that something else has stopped catches up on its flushing, and its log empties.
    if waited or (full and burst and (not age or age.during >= 0.8 * full_pct)):
        grade = Grade.STRONG
    elif age and age.least > max(age.high, full_pct + 3):
        grade = Grade.FAIR
    elif burst and emptied and not len(ages) and not database.stopped:
        grade = Grade.WEAK
    else:
        return None
    evidence = []
    if full:
        usually = f" (usually {pct(age.usual)})" if age else ""
        evidence.append(f"The checkpoint age reached {pct(ages.max())} of the redo log's limit{usually}.")
    if waits and waited:
        evidence.append(f"Sessions waited for a forced flush {against(waits, unit='times a second')}.")
    if flushed and burst:
        evidence.append(f"InnoDB flushed {against(flushed, unit='pages a second')}.")
    if emptied:
        evidence.append(f"Its dirty pages fell from {amount(dirty.max())} to {amount(dirty[-1])}.")
    charts = database.charts(*INNODB_CHARTS)
    return Sign(grade, database.host, database.instance, tuple(evidence), charts, INNODB_ADVICE)


def _postgres(case: Case, database: HostOrServer, host: HostOrServer) -> Sign | None:
    """Looks for a checkpoint's burst of writes or its long sync.

    A paced checkpoint runs most of the time, so that one was running is not enough.
    """
    running, writes = map(database.change, PG_CHARTS[:2])
    if running and not database.around(PG_CHARTS[0], 1).any():
        return None
    length_s = case.window.length_s
    sync_s = database.total("pg.checkpoint.sync_s_per_s", 0, PUBLISHED_WITHIN_S) or 0
    pages = database.total(PG_CHARTS[1], 0, PUBLISHED_WITHIN_S) or 0
    images = database.change("pg.wal.full_pages_per_s")
    long_sync = sync_s >= 0.25 * length_s
    burst = bool(writes and pages >= max(2000, 4 * writes.high * (length_s + PUBLISHED_WITHIN_S)))
    evidence = []
    if burst:
        evidence.append(f"A checkpoint wrote {amount(pages)} buffers ({size(pages * PG_PAGE_BYTES)}).")
    if long_sync:
        evidence.append(f"The checkpoint's sync took {duration(sync_s)}.")
    if evidence:
        flush = flushes.flush(host)
        # Any load on the disk lengthens a sync that happens to fall into it.
        if not (_wrote_much(database, host) or (flush and (flush.share_of_writes or 1) >= 0.3)):
            grade = Grade.WEAK
        else:
            strain = disks.strain(host)
            whole = (burst and long_sync) or (strain and strain.grade > Grade.WEAK)
            grade = Grade.STRONG if whole else Grade.FAIR
    elif images and images.rose(4, to=100) and running and running.during > 0:
        grade = Grade.FAIR
        evidence.append(
            f"A checkpoint began, and full-page images rose to {against(images, unit='a second')}."
        )
    else:
        return None
    return Sign(
        grade, database.host, database.instance, tuple(evidence), database.charts(*PG_CHARTS), PG_ADVICE
    )


def _wrote_much(database: HostOrServer, host: HostOrServer) -> bool:
    """Whether the server made a quarter of the host's disk writes, as far as those are known."""
    pages = database.total(PG_CHARTS[1], 0, PUBLISHED_WITHIN_S) or 0
    own = pages * PG_PAGE_BYTES + (database.total("mysql.io.written_bytes_per_s", flushes.LEAD_S) or 0)
    return own >= 0.25 * (flushes.written_bytes(host) or 0)


SUSPECT = Suspect(
    "checkpoint",
    "Checkpoint",
    "a checkpoint",
    examine,
    brings=(
        *("dirty-page-writeback", "write-burst", "io-saturation"),
        *("lock-wait", "server-unresponsive", "cpu-contention"),
    ),
    events=("checkpoint", "redo-full", "page-cleaner"),
)
