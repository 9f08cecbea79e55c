"""The one plain sentence on how a run went, and the notes beneath it."""

from collections import Counter

from apps.analysis import quantities as say
from apps.analysis.arrays.intervals import Intervals
from apps.analysis.findings.settling import Unrest
from apps.analysis.findings.thresholds import STALLED
from apps.analysis.model import Finding, Rhythm, Stability, Steady, Trace


def describe(
    trace: Trace,
    intervals: Intervals,
    findings: list[Finding],
    rhythms: list[Rhythm],
    steady: Steady,
    stability: Stability,
    unrest: Unrest | None,
) -> str:
    standing = [finding for finding in findings if not finding.dismissed]
    within = [f for f in standing if f.end_s > steady.start_s and f.start_s < steady.end_s]
    shifts = [f for f in within if f.kind == "shift" and f.start_s > steady.start_s]
    cold = next(
        (f.level for f in within if f.kind == "shift" and f.start_s == steady.start_s and not f.depth), None
    )
    stalls = [f for f in standing if f.kind == "stall"]
    dips = [f for f in within if f.kind == "dip"]
    calm = not (shifts or stalls or dips) and (stability.cv or 0) < 0.1
    # Beside stalls, dips are worth the words only when there are more of them, or they cost more.
    tell_dips = len(dips) > len(stalls) or sum(f.lost_work for f in dips) > sum(f.lost_work for f in stalls)
    clauses = [
        _level(trace, intervals, steady, unrest, calm, cold),
        _shifts(shifts, stability, trace.unit),
        _stalls(stalls, rhythms, steady, stability),
        _final_stall(stalls),
        f"dipped {_recurrence(dips, rhythms)}" if tell_dips else "",
    ]
    if trace.target_rate:
        outcome = "met" if stability.rate_met else "missed"
        clauses.append(f"{outcome} its target of {say.rate(trace.target_rate, trace.unit)}")
    clauses = [clause for clause in clauses if clause]
    text = " and ".join(clauses) if len(clauses) < 3 else f"{', '.join(clauses[:-1])}, and {clauses[-1]}"
    text += _dismissed(findings, steady) or _no_stall(findings, steady, stability, unrest)
    if trace.is_excerpt:
        span = f"{say.number(intervals.start_s)} to {say.moment(intervals.end_s)}"
        text = f"In the excerpt from {span}, {text[0].lower()}{text[1:]}"
    return f"{text}.{_latency([f for f in within if f.kind == 'latency'], rhythms)}"


def _no_stall(findings: list[Finding], steady: Steady, stability: Stability, unrest: Unrest | None) -> str:
    """Returns the all-clear, but not for a run that lost half of its throughput in some other way."""
    halved = any(f.kind == "stall" or (f.kind in ("dip", "shift") and f.depth >= STALLED) for f in findings)
    sinks = unrest is not None and unrest.kind != "rises"
    if unrest and sinks:
        halved |= min(unrest.first, unrest.second) < STALLED * max(unrest.first, unrest.second)
    if halved:
        return ""
    shifts = [finding for finding in findings if finding.kind == "shift"]
    is_sparse = stability.shortest_visible_stall_s > stability.interval_s
    if stability.p1 < STALLED * steady.throughput and not is_sparse:
        if sinks or any(shift.depth for shift in shifts):
            return ""
        # The low intervals of a run that only climbs, or whose warm-up is kept in, are its first ones.
        if not (unrest or shifts or steady.moved or any(f.dismissed for f in findings)):
            return f", too unevenly for a stall to stand out (CV {say.percent(stability.cv or 0)})"
    shortest = say.duration(stability.shortest_visible_stall_s)
    return f", with no stall seen (the shortest visible is {shortest})"


def _dismissed(findings: list[Finding], steady: Steady) -> str:
    left_out = set(steady.left_out)
    counts = Counter(f.kind for f in findings if f.dismissed and (f.start_s, f.end_s) in left_out)
    parts = [say.counted(counts[kind], f"dismissed {kind}") for kind in ("stall", "dip") if counts[kind]]
    return f", leaving out {' and '.join(parts)}" if parts else ""


def _level(
    trace: Trace, intervals: Intervals, steady: Steady, unrest: Unrest | None, calm: bool, cold: float | None
) -> str:
    """Says the run's level. `cold` is its throughput just before the step that ended its warm-up."""
    throughput = say.rate(steady.throughput, trace.unit)
    after = f" after {say.moment(steady.warmup_s)} of warm-up" if steady.warmup_s else ""
    if after and cold:
        after += f" (which ends in a step up from {say.rate(cold, trace.unit)})"
    if unrest is None:
        return f"{'Held' if calm else 'Averaged'} {throughput}{after}"
    first, second = (
        say.number(float(f"{unrest.first:.3g}")),
        say.rate(float(f"{unrest.second:.3g}"), trace.unit),
    )
    movement = {
        "rises": f"rising from {first} to {second}",
        "falls": f"falling from {first} to {second}",
        "swings": f"swinging between {first} and {second}",
    }[unrest.kind]
    if unrest.between:
        start_s, end_s = intervals.starts_s[unrest.between[0]], intervals.ends_s[unrest.between[1]]
        movement += f" in the stretch from {say.number(start_s)} to {say.moment(end_s)}"
    return f"Averaged {throughput}{after} but never reached a steady state ({movement})"


def _shifts(shifts: list[Finding], stability: Stability, unit: str | None) -> str:
    if not shifts:
        return ""
    last = shifts[-1]
    after = say.rate(last.level_after or 0, unit)
    move = f"from {say.number(last.level)} to {after} at {say.moment(last.start_s)}"
    if stability.lasting_fall:
        earlier = f"changed level {say.times(len(shifts) - 1)}, then " if shifts[1:] else ""
        return f"{earlier}fell by {say.percent(stability.lasting_fall)} for good ({move})"
    return f"changed level {say.times(len(shifts))}" if shifts[1:] else f"shifted {move}"


def _stalls(every: list[Finding], rhythms: list[Rhythm], steady: Steady, stability: Stability) -> str:
    if not (stalls := [stall for stall in every if stall.recovered]):
        return ""
    outside = sum(stall.end_s <= steady.start_s or stall.start_s >= steady.end_s for stall in stalls)
    where = "outside the steady window" if stalls[-1].start_s >= steady.end_s else "during warm-up"
    if outside == len(stalls):
        return f"stalled {_recurrence(stalls, rhythms)} {where}"
    if len(stalls) == 1:
        return f"stalled {_recurrence(stalls, rhythms)}"
    details = [f"{outside:,} {where}"] if outside else []
    in_all = "" if stability.stalls == len(stalls) - outside else " in all"
    details.append(
        f"{say.percent(stability.stalled_share)} of the {'steady ' if outside else ''}time{in_all}"
    )
    return f"stalled {_recurrence(stalls, rhythms, details)}"


def _final_stall(stalls: list[Finding]) -> str:
    if not stalls or stalls[-1].recovered:
        return ""
    *earlier_s, last_s = (stall.end_s - stall.start_s for stall in stalls)
    # A run that has come back from longer stalls might have come back from this one.
    if last_s <= max(earlier_s, default=0):
        return "ended during one more"
    return f"stopped at {say.moment(stalls[-1].start_s)} and never recovered"


def _latency(episodes: list[Finding], rhythms: list[Rhythm]) -> str:
    if not episodes:
        return ""
    worst = max(episodes, key=lambda episode: episode.raised_latency_ms or 0)
    rise = say.latency_rise(worst.usual_latency_ms or 0, worst.raised_latency_ms or 0)
    if episodes[1:]:
        how = f"{_recurrence(episodes, rhythms)}, at worst {rise}"
    elif worst.recovered:
        how = f"{rise} {_recurrence(episodes, rhythms)}"
    else:
        how = f"{rise} around {say.moment(worst.start_s)} and never came back"
    fall = f", with throughput {say.percent(worst.depth)} lower" if worst.depth else ""
    return f" Its {worst.latency_figure} latency rose {how}{fall}."


def _recurrence(findings: list[Finding], rhythms: list[Rhythm], details: list[str] | None = None) -> str:
    longest_s = max(finding.end_s - finding.start_s for finding in findings)
    if len(findings) == 1:
        (only,) = findings
        # A dip sounds harmless, so a deep one says how deep.
        depth = f"by up to {say.percent(only.depth)} " if only.kind == "dip" and only.depth >= STALLED else ""
        return f"{depth}for {say.duration(longest_s)} at {say.moment(only.start_s)}"
    # A rhythm may have further members outside the steady window.
    members = Counter(finding.rhythm for finding in findings if finding.rhythm is not None)
    main, count = next(
        ((rhythms[at], count) for at, count in members.most_common(1) if count >= 3), (None, 0)
    )
    parts = []
    if main:
        parts.append(main.text if count == len(findings) else f"{count:,} of them {main.text}")
    if not main or longest_s > 2 * main.duration_s:
        parts.append(f"the longest {say.duration(longest_s)}")
    return f"{say.times(len(findings))} ({'; '.join(parts + (details or []))})"


def head_start(until_s: float) -> str:
    return (
        f"The run starts above its level and takes until {say.moment(until_s)} to come down. "
        "That stretch counts as steady; move the cut to leave it out."
    )


def caveats(trace: Trace, end_s: float, steady: Steady, stability: Stability) -> list[str]:
    notes = []
    shortest = say.duration(stability.shortest_visible_stall_s)
    if stability.shortest_visible_stall_s > stability.interval_s:
        notes.append(
            f"At so low a rate an empty interval can be chance: a stall under {shortest} may go unseen."
        )
    elif stability.interval_s >= 2:
        notes.append(f"The run reports every {shortest}, so a shorter stall may go unseen or show as a dip.")
    if end_s - steady.end_s > 2 * stability.interval_s:
        notes.append(f"The last {say.moment(end_s - steady.end_s)} are left out as shutdown.")
    planned_s = trace.planned_duration_s
    if planned_s and planned_s - end_s > 2 * stability.interval_s:
        notes.append(
            f"The intervals end at {say.moment(end_s)} of a planned {say.moment(planned_s)}; "
            "the rest cannot be judged."
        )
    return notes
