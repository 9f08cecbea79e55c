"""Weighs the signs against each other, and against how much of the gap each can account for."""

from collections.abc import Iterator
from dataclasses import replace

from apps.analysis.causes.model import Confidence
from apps.analysis.causes.registry import SUSPECTS
from apps.analysis.causes.suspect import CONFIDENCE, Grade
from apps.analysis.quantities import percent
from apps.reasons.contention import contention
from apps.reasons.gap import Gap
from apps.reasons.model import CONFIDENCES, Reason, ReasonSign
from apps.reasons.storage import more_io, slower_storage
from apps.reasons.wording import against, as_measured, more

# Shares of the gap: to be listed, to be likely, and to be all but the whole of it.
SOME, MUCH, MOST = 0.2, 0.45, 0.7
BUSIER = 1.25
# Stalls lose no more than the time that they last. So many times that is the doing of dips.
MOSTLY_DIPS = 1.5
UNLIKE_HOSTS = "The sides' telemetry is of different numbers of hosts, so its sums may not be comparable."
# Stalls with these causes are a price of the I/O.
FLUSHES = ("write-burst", "dirty-page-writeback", "binlog-rotation", "checkpoint", "io-saturation")


def reasons_for(gap: Gap) -> list[Reason]:
    """Returns the reasons for a gap, best first.

    Only the first can have high confidence, and only if no other covers as much.
    """
    waits = _waits(gap)
    found = [*_stalls(gap), *(_weighed(gap, sign, waits[0]) for sign in waits)]
    found += _cpu(gap, waits)
    found = [one for one in found if one.covers is None or one.covers >= SOME or one.confidence != "low"]
    leading = waits[0].reason if waits and _leads(gap, waits[0]) else None
    found.sort(key=lambda one: (one.reason != leading, one.confidence == "low", -(one.covers or 0)))
    if gap.has_unlike_hosts:
        found = [one if one.reason == "stalls" else _capped(one, "low", UNLIKE_HOSTS) for one in found]
    return [
        *found[:1],
        *(replace(one, confidence="medium") if one.confidence == "high" else one for one in found[1:]),
    ]


def diluted(reason: Reason, seen: float) -> Reason:
    """Scales down a reason found in runs that show only the share `seen` of their cell's gap."""
    caveat = f"The runs that have telemetry show only {percent(seen)} of the gap."
    covers = reason.covers and reason.covers * seen
    return replace(_capped(reason, _by_share(seen), caveat), covers=covers, stands_alone=False)


def _capped(reason: Reason, at_most: Confidence, caveat: str) -> Reason:
    confidence = min(reason.confidence, at_most, key=CONFIDENCES.index)
    return replace(reason, confidence=confidence, evidence=(*reason.evidence, caveat))


def _waits(gap: Gap) -> list[ReasonSign]:
    """Returns the signs of what the slower side waits for.

    I/O comes first, since it brings context switches and lock waits with it.
    """
    io, storage, queue = more_io(gap), slower_storage(gap), contention(gap)
    signs = sorted(filter(None, (io, storage, queue)), key=lambda sign: (not sign.is_root, -sign.grade))
    if queue and queue.grade >= Grade.FAIR and not signs[0].is_root and _disks_are_no_limit(gap):
        rivals = [sign for sign in signs if sign is not queue]
        is_contested = any(sign.grade == Grade.STRONG for sign in rivals)
        return [replace(queue, grade=Grade.FAIR) if is_contested else queue, *rivals]
    return signs


def _disks_are_no_limit(gap: Gap) -> bool:
    """Whether the slower side's disks are no busier, and hold too few requests to explain the gap."""
    busy, queue = gap.level("disk.busy_pct"), gap.level("disk.queue_length")
    share = gap.share_of_waits(queue.slow, queue.fast) if queue else None
    return bool(busy and busy.ratio < BUSIER and share is not None and share < SOME)


def _leads(gap: Gap, sign: ReasonSign) -> bool:
    """Whether the sign ranks above CPU.

    A clear one does even where it shows as CPU time, as spinning and reads from the page cache do.
    """
    if gap.stall_share >= MOST or sign.grade == Grade.WEAK:
        return False
    return sign.is_root or sign.grade == Grade.STRONG or (_covers(gap, sign) or 0) >= MUCH


def _covers(gap: Gap, sign: ReasonSign) -> float | None:
    if sign.covers is not None or gap.waiting_share is None:
        return sign.covers
    has_stalls = sign.reason != "contention" and gap.slow.stall_cause in FLUSHES and gap.stall_share < MOST
    return gap.waiting_share + gap.stall_share * has_stalls


def _weighed(gap: Gap, sign: ReasonSign, first: ReasonSign) -> Reason:
    is_first = sign is first
    covers = _covers(gap, sign) if is_first else sign.covers
    grade = sign.grade
    if not is_first and first.is_root:
        grade = Grade.WEAK
    elif not is_first or gap.stall_share >= MOST:
        grade = Grade(max(grade - 1, Grade.WEAK))
    elif covers is not None and covers < MUCH:
        grade = min(grade, Grade.FAIR if covers >= SOME or sign.grade == Grade.STRONG else Grade.WEAK)
    grade = min(grade, Grade.FAIR) if sign.may_be_effect else grade
    evidence = [*sign.evidence, *(_disk_evidence(gap) if sign.reason == "contention" else ())]
    return Reason(sign.reason, CONFIDENCE[grade], covers, sign.clause, tuple(evidence), tuple(sign.metrics))


def _disk_evidence(gap: Gap) -> Iterator[str]:
    if _disks_are_no_limit(gap) and (busy := gap.level("disk.busy_pct")):
        yield f"The disks are not the limit. {as_measured(busy)}"


def _stalls(gap: Gap) -> Iterator[Reason]:
    if (share := gap.stall_share) < SOME:
        return
    slow, fast = gap.slow, gap.fast
    theirs = f" (against {percent(fast.stalled_share)})" if fast.stalled_share else ""
    left = (slow.between_stalls or 0) / (fast.between_stalls or 1) - 1
    evidence = [f"Between its stalls it is {percent(abs(left))} {'slower' if left < 0 else 'faster'}."]
    causes = (one.phrase for one in SUSPECTS if one.name == slow.stall_cause)
    evidence += [f"Most of its stalls are caused by {phrase}." for phrase in causes]
    clause = f"it stalls {percent(slow.stalled_share)} of the time{theirs}"
    lost, they_lose = (max(1 - one.throughput / (one.between_stalls or 1), 0) for one in (slow, fast))
    if lost > MOSTLY_DIPS * slow.stalled_share:
        theirs = f" (against {percent(they_lose)})" if they_lose >= 0.001 else ""
        clause = f"it loses {percent(lost)} of its throughput in stalls and dips{theirs}"
    yield Reason("stalls", _by_share(share), share, clause, tuple(evidence))


def _cpu(gap: Gap, waits: list[ReasonSign]) -> Iterator[Reason]:
    if not gap.cpu or gap.cpu_share < SOME:
        return
    cpu, busy = gap.cpu, gap.level("cpu.busy_pct")
    # The kernel's part belongs to the I/O or the waiting that leads.
    share = gap.user_share if waits and _leads(gap, waits[0]) else gap.cpu_share
    is_servers = cpu.metric.endswith(".cpu_pct")
    # The cost per transaction is the hosts', so a value that is not must say so.
    clause = f"a transaction takes {more(cpu.ratio)} CPU{' in the server' * is_servers}"
    clause += f" ({against(cpu, 'ms')})" if cpu.metric else ""
    whose = "the server's own" if is_servers else "the hosts', with whatever else ran there"
    evidence = [f"{clause[0].upper()}{clause[1:]}. That is {whose}.", *([as_measured(busy)] if busy else ())]
    confidence = _by_share(share)
    if confidence == "high" and (gap.cpus_have_room or any(sign.grade >= Grade.FAIR for sign in waits)):
        confidence = "medium"
    stands_alone = not waits and share >= MOST and None not in (gap.slow.disk_bytes, gap.fast.disk_bytes)
    metrics = (cpu.metric or "cpu.busy_pct",)
    yield Reason("cpu-per-transaction", confidence, share, clause, tuple(evidence), metrics, stands_alone)


def _by_share(share: float) -> Confidence:
    return "high" if share >= MOST else "medium" if share >= MUCH else "low"
