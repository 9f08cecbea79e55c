"""Finds who holds the metadata and table locks that sessions wait for, as far as the server shows it."""

import re
from collections import defaultdict

from apps.collectors.mysql.session import MysqlSession

METADATA_WAIT = re.compile(r"Waiting for (.* lock|table flush)")
LOCKS = """
    SELECT processlist_id, lock_status, lock_type, object_type, object_schema, object_name
    FROM performance_schema.metadata_locks JOIN performance_schema.threads ON thread_id = owner_thread_id"""
# MariaDB's plugin metadata_lock_info lists the locks that are held, but not those that are asked for.
HOLDERS = "SELECT DISTINCT thread_id FROM information_schema.metadata_lock_info"
READ, WRITE, LOW_WRITE = "SHARED_READ", "SHARED_WRITE", "SHARED_WRITE_LOW_PRIO"
UPGRADABLE, READ_ONLY = "SHARED_UPGRADABLE", "SHARED_READ_ONLY"
NO_WRITE, NO_READ_WRITE = "SHARED_NO_WRITE", "SHARED_NO_READ_WRITE"
# Each holds both ways. EXCLUSIVE conflicts with all, and so does MariaDB's FLUSH TABLES WITH READ LOCK.
CONFLICTS = {
    NO_READ_WRITE: (READ, WRITE, LOW_WRITE, UPGRADABLE, READ_ONLY, NO_WRITE, NO_READ_WRITE),
    NO_WRITE: (WRITE, LOW_WRITE, UPGRADABLE, NO_WRITE),
    READ_ONLY: (WRITE, LOW_WRITE),
    UPGRADABLE: (UPGRADABLE,),
    "SHARED": ("INTENTION_EXCLUSIVE",),
}
EXCLUSIVE = ("EXCLUSIVE", "BACKUP_FTWRL1", "BACKUP_FTWRL2")


def metadata_blockers(session: MysqlSession) -> dict[int, set[int]]:
    """Gives the holders that each session waits for. All who queue for one object wait for the same."""
    held: dict[tuple[str, ...], list[tuple[int, str]]] = defaultdict(list)
    asked: dict[tuple[str, ...], dict[int, str]] = defaultdict(dict)
    for owner, status, mode, *target in session.rows_if_allowed(LOCKS) or ():
        if status == "GRANTED":
            held[tuple(target)].append((owner, mode))
        elif status == "PENDING":
            asked[tuple(target)][owner] = mode
    blockers: dict[int, set[int]] = {}
    for locked, queue in asked.items():
        modes = set(queue.values())
        holders = {owner for owner, mode in held[locked] if any(_conflict(mode, other) for other in modes)}
        blockers |= {waiter: holders - {waiter} for waiter in queue}
    return blockers


def metadata_holders(session: MysqlSession) -> set[int] | None:
    """Gives the sessions that hold any such lock, or None if the server does not say."""
    rows = session.rows_if_allowed(HOLDERS)
    return None if rows is None else {holder for (holder,) in rows}


def _conflict(one: str, other: str) -> bool:
    return any(a in EXCLUSIVE or b in CONFLICTS.get(a, ()) for a, b in ((one, other), (other, one)))
