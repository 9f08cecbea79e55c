"""The signs that the slower side's sessions wait for each other, or spin."""

from dataclasses import replace

from apps.analysis.causes.suspect import Grade
from apps.analysis.quantities import number
from apps.reasons.gap import Gap
from apps.reasons.model import ReasonSign
from apps.reasons.storage import TRAFFIC
from apps.reasons.usage import LOCK_WAITERS, MetricPair
from apps.reasons.wording import against, each_transaction, more

SWITCHES, SYSTEM = "cpu.context_switches_per_s", "cpu.system_pct"
MIN_RATIO, CLEAR_RATIO = 1.15, 1.5
MIN_LOCK_SHARE, CLEAR_LOCK_SHARE = 0.25, 0.5


def contention(gap: Gap) -> ReasonSign | None:
    signs = list(filter(None, (_locks(gap), _switches(gap))))
    if not signs:
        return None
    best = max(signs, key=lambda sign: sign.grade)
    evidence, metrics = (
        [one for sign in signs for one in getattr(sign, name)] for name in ("evidence", "metrics")
    )
    return replace(best, evidence=evidence, metrics=metrics)


def _locks(gap: Gap) -> ReasonSign | None:
    ours, theirs = gap.slow.lock_waiters, gap.fast.lock_waiters
    if ours is None or theirs is None:
        return None
    # Anything that slows the holders lengthens each wait. Contention makes more of the sessions wait.
    share = gap.share_of_waits(ours, theirs)
    clients = gap.slow.clients or 0, gap.fast.clients or 0
    if not share or share < MIN_LOCK_SHARE or ours / clients[0] < CLEAR_RATIO * theirs / clients[1]:
        return None
    waited = MetricPair("", 1000 * ours / gap.slow.throughput, 1000 * theirs / gap.fast.throughput)
    return ReasonSign(
        "contention",
        Grade.STRONG if share >= CLEAR_LOCK_SHARE else Grade.FAIR,
        f"a transaction waits longer for locks ({against(waited, 'ms')})",
        [f"Sessions waiting for a lock: {number(ours, 2)} against {number(theirs, 2)}."],
        [names[0] for names in LOCK_WAITERS if names[0] in gap.slow.means][:1],
        covers=share,
    )


def _switches(gap: Gap) -> ReasonSign | None:
    switches, system, user = map(gap.each, (SWITCHES, SYSTEM, "cpu.user_pct"))
    is_measured = (gap.slow.value(SYSTEM) or 0) >= 3 and gap.cpu is not None
    # More statements, or longer ones on full CPUs, bring more switches with them.
    work = max(user.ratio, 1) if user and gap.cpu_matters else 1
    is_spinning = bool(system and is_measured and system.rises(CLEAR_RATIO * work))
    if switches and switches.rises(MIN_RATIO) and (switches.ratio > MIN_RATIO * work or is_spinning):
        is_clear = switches.ratio >= CLEAR_RATIO and gap.share(switches.ratio) > 0.7
        grade = Grade.STRONG if is_clear else Grade.FAIR
        clause = f"its threads wait for each other, with {more(switches.ratio, True)} context switches "
        clause += f"a transaction ({against(switches)})"
        evidence, metrics = [each_transaction(switches)], [SWITCHES]
    elif is_spinning and system:
        grade, evidence, metrics = Grade.WEAK, [], []
        clause = f"a transaction takes {more(system.ratio)} system time"
    else:
        return None
    if is_spinning and system:
        evidence.append(f"A transaction takes {more(system.ratio)} system time.")
        metrics.append(SYSTEM)
    # As many a second as ever may be the background's, which the fewer transactions share.
    level = gap.level(SWITCHES)
    is_flat = bool(level and 1 / MIN_RATIO < level.ratio < MIN_RATIO)
    # Reads bring switches too, and cannot be ruled out where only one side counts them.
    has_unmatched_reads = any(
        gap.slow.value(one.metric) and gap.fast.value(one.metric) is None for one in TRAFFIC if one.is_read
    )
    if has_unmatched_reads:
        evidence.append("Disk reads may cause these switches, but the faster side has no data on reads.")
    may_be_effect = (is_flat and not is_spinning) or has_unmatched_reads
    return ReasonSign("contention", grade, clause, evidence, metrics, may_be_effect=may_be_effect)
