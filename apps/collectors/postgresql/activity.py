"""Counts the sessions of pg_stat_activity by state and wait event."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from apps.collectors.culprits import LONG_S

WAIT_TYPES = ("lock", "lwlock", "io", "ipc")
ALWAYS_PRESENT = (
    "sessions.connected", "sessions.active", "sessions.idle_in_transaction", "autovacuum.workers",
    *(f"waits.{kind}" for kind in (*WAIT_TYPES, "client", "none", "other")),
)  # fmt: skip


def activity_gauges(groups: Iterable[Mapping[str, Any]]) -> dict[str, float]:
    counts = Counter(dict.fromkeys(ALWAYS_PRESENT, 0))
    oldest_s = 0.0
    for group in groups:
        process, state, count = group["backend_type"], group["state"] or "", group["count"]
        if process == "checkpointer":
            counts["checkpoint.running"] = int(group["wait_event"] != "CheckpointerMain")
        elif process == "autovacuum worker":
            counts["autovacuum.workers"] += count
        elif process == "client backend":
            counts["sessions.connected"] += count
            oldest_s = max(oldest_s, group["oldest_s"] or 0)
            if state.startswith("idle in transaction"):
                counts["sessions.idle_in_transaction"] += count
                counts["waits.client"] += count
            elif state == "active":
                for name in ("sessions.active", *_waits(group["wait_event_type"], group["wait_event"])):
                    counts[name] += count
    return {f"pg.{name}": count for name, count in counts.items()} | {
        "pg.sessions.oldest_transaction_s": oldest_s
    }


def has_long_statement(groups: Iterable[Mapping[str, Any]]) -> bool:
    return any(
        (group["backend_type"], group["state"]) == ("client backend", "active")
        and (group["statement_s"] or 0) >= LONG_S
        for group in groups
    )


def _waits(wait_type: str | None, event: str | None) -> tuple[str, ...]:
    if not wait_type or not event:
        return ("waits.none",)
    kind, event = wait_type.lower(), event.lower()
    if kind == "activity":  # waiting for work is not being held up
        return ()
    if kind == "client":
        return ("waits.client",)
    if kind == "lwlock":  # version 12 says WALWriteLock and wal_insert for WALWrite and WALInsert
        event = event.replace("_", "").removesuffix("lock")
    return f"waits.{kind if kind in WAIT_TYPES else 'other'}", f"waits.event:{kind}.{event}"
