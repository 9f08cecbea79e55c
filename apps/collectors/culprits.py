"""Picks out the culprits among a server's sessions: blockers, and those with long-running statements."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

LONG_S = 1
# Of each kind, in one search. When a whole benchmark hangs, all its sessions have long statements.
MAX_SIGHTINGS = 5
# Sightings that are no further apart are consecutive: a poll may come late.
MAX_GAP_S = 2


@dataclass(frozen=True)
class Activity:
    """What one session is doing."""

    session: int
    user: str
    state: Literal["working", "waiting", "sleeping", "idle"]  # waiting for a lock; sleeping in a statement
    age_s: float  # of its statement
    is_long: bool


@dataclass(frozen=True)
class CulpritSighting:
    """A session that was seen to block others or to run a long statement."""

    kind: Literal["blocker", "long-statement"]
    session: int
    user: str
    # Without its literals. An idle session's last one, or empty if that is not known.
    statement: str
    start_s: float  # epoch seconds
    end_s: float
    waiters: int = 0
    is_idle: bool = False
    is_inferred: bool = False  # the server did not name the holder, and no other session fits


def sightings(
    activities: Sequence[Activity],
    blockers: Mapping[int, Collection[int]],
    now_s: float,
    inferred: Collection[int] = (),
) -> list[CulpritSighting]:
    """Gives the culprits, as yet without statements. `blockers` has the sessions that each one waits for."""
    by_session = {one.session: one for one in activities}
    blocked_by = defaultdict(set)
    for waiter, holders in blockers.items():
        for holder in holders if waiter in by_session else ():
            blocked_by[holder].add(waiter)
    found = []
    for root in activities:
        if root.state == "waiting" or root.session not in blocked_by:
            continue
        waiters = [by_session[session] for session in _waiters_of(root.session, blocked_by)]
        # Brief waits are part of any benchmark.
        if any(waiter.is_long for waiter in waiters):
            is_idle, waited_s = root.state == "idle", max(waiter.age_s for waiter in waiters)
            start_s = now_s - min(waited_s, root.age_s)
            seen = CulpritSighting(
                "blocker", root.session, root.user, "", start_s, now_s, len(waiters), is_idle
            )
            found.append(replace(seen, is_inferred=root.session in inferred))
    found.sort(key=lambda seen: (-seen.waiters, seen.start_s))
    working = [one for one in activities if one.state == "working" and one.is_long]
    return found[:MAX_SIGHTINGS] + [
        CulpritSighting("long-statement", one.session, one.user, "", now_s - one.age_s, now_s)
        for one in sorted(working, key=lambda one: -one.age_s)[:MAX_SIGHTINGS]
    ]


def _waiters_of(root: int, blocked_by: Mapping[int, set[int]]) -> set[int]:
    """Returns every session that waits for the root, directly or through others."""
    found, newest = {root}, {root}
    while newest:
        newest = set().union(*(blocked_by.get(session, ()) for session in newest)) - found
        found |= newest
    return found - {root}


def merged(seen: Iterable[CulpritSighting]) -> list[CulpritSighting]:
    """Merges consecutive sightings of the same session and statement, keeping the first start."""
    series: dict[tuple[object, ...], list[CulpritSighting]] = defaultdict(list)
    for one in sorted(seen, key=lambda one: one.end_s):
        earlier = series[one.kind, one.session, one.statement, one.is_idle]
        if earlier and one.start_s <= earlier[-1].end_s + MAX_GAP_S:
            last = earlier.pop()
            one = replace(
                last,
                end_s=one.end_s,
                waiters=max(last.waiters, one.waiters),
                is_inferred=last.is_inferred and one.is_inferred,
            )
        earlier.append(one)
    return sorted((one for each in series.values() for one in each), key=lambda one: one.start_s)
