"""Writes a run's summary sentence and notes, or why its stalls cannot be judged."""

from collections import Counter

from apps.analysis.arrays.intervals import Intervals
from apps.analysis.findings.settling import Instability
from apps.analysis.findings.thresholds import MIN_INTERVALS, STALLED
from apps.analysis.model import Finding, Rhythm, RunTrace, Stability, Steady
from apps.analysis.quantities import counted, duration, latency_rise, moment, number, percent, rate, times
from apps.formats.tools import facts_of

NO_WORK = "Stalls cannot be judged, because every interval reports zero throughput."


def describe(
    trace: RunTrace,
    intervals: Intervals,
    findings: list[Finding],
    rhythms: list[Rhythm],
    steady: Steady,
    stability: Stability,
    instability: Instability | None,
) -> str:
    undismissed = [finding for finding in findings if not finding.dismissed]
    within = [f for f in undismissed if f.end_s > steady.start_s and f.start_s < steady.end_s]
    shifts = [f for f in within if f.kind == "shift" and f.start_s > steady.start_s]
    cold = next(
        (f.level for f in within if f.kind == "shift" and f.start_s == steady.start_s and not f.depth), None
    )
    stalls = [f for f in undismissed if f.kind == "stall"]
    dips = [f for f in within if f.kind == "dip"]
    calm = not (shifts or stalls or dips) and (stability.cv or 0) < 0.1
    # Beside stalls, dips are worth the words only when there are more of them, or they cost more.
    mention_dips = len(dips) > len(stalls) or sum(f.lost_work for f in dips) > sum(
        f.lost_work for f in stalls
    )
    clauses = [
        _level(trace, intervals, steady, instability, calm, cold),
        _shifts(shifts, stability, trace.unit),
        _stalls(stalls, rhythms, steady, stability),
        _final_stall(stalls),
        f"dipped {_recurrence(dips, rhythms)}" if mention_dips else "",
    ]
    if trace.target_rate:
        outcome = "met" if stability.rate_met else "missed"
        clauses.append(f"{outcome} its target of {rate(trace.target_rate, trace.unit)}")
    clauses = [clause for clause in clauses if clause]
    text = " and ".join(clauses) if len(clauses) < 3 else f"{', '.join(clauses[:-1])}, and {clauses[-1]}"
    text += _dismissed(findings, steady) or _no_stall(findings, steady, stability, instability)
    if trace.is_excerpt:
        span = f"{number(intervals.start_s)} to {moment(intervals.end_s)}"
        text = f"In the excerpt from {span}, {text[0].lower()}{text[1:]}"
    return f"{text}.{_latency([f for f in within if f.kind == 'latency'], rhythms)}"


def _no_stall(
    findings: list[Finding], steady: Steady, stability: Stability, instability: Instability | None
) -> str:
    """Returns the all-clear, but not for a run that lost half of its throughput in some other way."""
    halved = any(f.kind == "stall" or (f.kind in ("dip", "shift") and f.depth >= STALLED) for f in findings)
    sinks = instability is not None and instability.kind != "rises"
    if instability and sinks:
        halved |= min(instability.first, instability.second) < STALLED * max(
            instability.first, instability.second
        )
    if halved:
        return ""
    shifts = [finding for finding in findings if finding.kind == "shift"]
    is_sparse = stability.shortest_visible_stall_s > stability.interval_s
    if stability.p1 < STALLED * steady.throughput and not is_sparse:
        if sinks or any(shift.depth for shift in shifts):
            return ""
        # The low intervals of a run that only climbs, or whose warm-up is kept in, are its first ones.
        if not (instability or shifts or steady.moved or any(f.dismissed for f in findings)):
            return f", too unevenly for a stall to stand out (CV {percent(stability.cv or 0)})"
    shortest = duration(stability.shortest_visible_stall_s)
    return f", with no stall seen (the shortest visible is {shortest})"


def _dismissed(findings: list[Finding], steady: Steady) -> str:
    left_out = set(steady.left_out)
    counts = Counter(f.kind for f in findings if f.dismissed and (f.start_s, f.end_s) in left_out)
    parts = [counted(counts[kind], f"dismissed {kind}") for kind in ("stall", "dip") if counts[kind]]
    return f", leaving out {' and '.join(parts)}" if parts else ""


def _level(
    trace: RunTrace,
    intervals: Intervals,
    steady: Steady,
    instability: Instability | None,
    calm: bool,
    cold: float | None,
) -> str:
    """Describes the run's level. `cold` is its throughput just before the step that ended its warm-up."""
    throughput = rate(steady.throughput, trace.unit)
    after = f" after {moment(steady.warmup_s)} of warm-up" if steady.warmup_s else ""
    if after and cold:
        after += f" (which ends in a step up from {rate(cold, trace.unit)})"
    if instability is None:
        return f"{'Held' if calm else 'Averaged'} {throughput}{after}"
    first, second = (
        number(float(f"{instability.first:.3g}")),
        rate(float(f"{instability.second:.3g}"), trace.unit),
    )
    movement = {
        "rises": f"rising from {first} to {second}",
        "falls": f"falling from {first} to {second}",
        "swings": f"swinging between {first} and {second}",
    }[instability.kind]
    if instability.between:
        start_s, end_s = intervals.starts_s[instability.between[0]], intervals.ends_s[instability.between[1]]
        movement += f" in the stretch from {number(start_s)} to {moment(end_s)}"
    return f"Averaged {throughput}{after} but never reached a steady state ({movement})"


def _shifts(shifts: list[Finding], stability: Stability, unit: str | None) -> str:
    if not shifts:
        return ""
    last = shifts[-1]
    after = rate(last.level_after or 0, unit)
    move = f"from {number(last.level)} to {after} at {moment(last.start_s)}"
    if stability.lasting_fall:
        earlier = f"changed level {times(len(shifts) - 1)}, then " if shifts[1:] else ""
        return f"{earlier}fell by {percent(stability.lasting_fall)} for good ({move})"
    return f"changed level {times(len(shifts))}" if shifts[1:] else f"shifted {move}"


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
    details.append(f"{percent(stability.stalled_share)} of the {'steady ' if outside else ''}time{in_all}")
    return f"stalled {_recurrence(stalls, rhythms, details)}"


def _final_stall(stalls: list[Finding]) -> str:
    if not stalls or stalls[-1].recovered:
        return ""
    *earlier_s, last_s = (stall.end_s - stall.start_s for stall in stalls)
    # A run that has come back from longer stalls might have come back from this one.
    if last_s <= max(earlier_s, default=0):
        return "ended during another stall"
    return f"stopped at {moment(stalls[-1].start_s)} and never recovered"


def _latency(episodes: list[Finding], rhythms: list[Rhythm]) -> str:
    if not episodes:
        return ""
    worst = max(episodes, key=lambda episode: episode.raised_latency_ms or 0)
    rise = latency_rise(worst.usual_latency_ms or 0, worst.raised_latency_ms or 0)
    if episodes[1:]:
        how = f"{_recurrence(episodes, rhythms)}, at worst {rise}"
    elif worst.recovered:
        how = f"{rise} {_recurrence(episodes, rhythms)}"
    else:
        how = f"{rise} around {moment(worst.start_s)} and never came back"
    fall = f", with throughput {percent(worst.depth)} lower" if worst.depth else ""
    return f" Its {worst.latency_figure} latency rose {how}{fall}."


def _recurrence(findings: list[Finding], rhythms: list[Rhythm], details: list[str] | None = None) -> str:
    """Describes when one finding occurred, or how often and how regularly several did."""
    longest_s = max(finding.end_s - finding.start_s for finding in findings)
    if len(findings) == 1:
        (only,) = findings
        # A dip sounds harmless, so a deep one says how deep.
        depth = f"by up to {percent(only.depth)} " if only.kind == "dip" and only.depth >= STALLED else ""
        return f"{depth}for {duration(longest_s)} at {moment(only.start_s)}"
    # A rhythm may have further members outside the steady window.
    members = Counter(finding.rhythm for finding in findings if finding.rhythm is not None)
    main, count = next(
        ((rhythms[at], count) for at, count in members.most_common(1) if count >= 3), (None, 0)
    )
    parts = []
    if main:
        parts.append(main.text if count == len(findings) else f"{count:,} of them {main.text}")
    if not main or longest_s > 2 * main.duration_s:
        parts.append(f"the longest {duration(longest_s)}")
    return f"{times(len(findings))} ({'; '.join(parts + (details or []))})"


def high_start_note(until_s: float) -> str:
    return (
        f"The run starts above its level and takes until {moment(until_s)} to come down. "
        "That stretch counts as steady; move the cut to leave it out."
    )


def caveats(trace: RunTrace, end_s: float, steady: Steady, stability: Stability) -> list[str]:
    notes = []
    shortest = duration(stability.shortest_visible_stall_s)
    if stability.shortest_visible_stall_s > stability.interval_s:
        notes.append(
            f"The rate is so low that an interval can be empty by chance, "
            f"so a stall under {shortest} may go unseen."
        )
    elif stability.interval_s >= 2:
        notes.append(f"The run reports every {shortest}, so a shorter stall may go unseen or show as a dip.")
    if end_s - steady.end_s > 2 * stability.interval_s:
        notes.append(f"The last {moment(end_s - steady.end_s)} are left out as shutdown.")
    planned_s = trace.planned_duration_s
    if planned_s and planned_s - end_s > 2 * stability.interval_s:
        notes.append(
            f"The intervals end at {moment(end_s)} of a planned {moment(planned_s)}; "
            "the rest cannot be judged."
        )
    return notes


def too_few_intervals(trace: RunTrace, intervals: Intervals) -> str:
    """Says why the run's stalls cannot be judged, with advice only where it would help."""
    if not len(intervals):
        return f"Stalls cannot be judged, because {_why_no_intervals(trace)}."
    if trace.failed:
        why = f"the run failed after {duration(intervals.end_s)}"
    elif trace.is_excerpt:
        why = "upload the whole log"
    elif not trace.complete:
        why = f"{MIN_INTERVALS} are needed, and the output stops after {duration(intervals.end_s)}"
    elif intervals.interval_s >= 2:
        every = duration(intervals.interval_s)
        why = f"{MIN_INTERVALS} are needed, so report more often than every {every}"
    else:
        why = f"run for at least {duration(MIN_INTERVALS * max(intervals.interval_s, 1))}"
    return f"Stalls cannot be judged from {counted(len(intervals), 'interval')}: {why}."


def _why_no_intervals(trace: RunTrace) -> str:
    tool = facts_of(trace.tool)
    flag = tool.launch and tool.launch.report_flag
    if trace.failed:
        return "the run failed before it reported an interval"
    if flag and not trace.complete and trace.overall is None:
        return "the output stops before any interval"
    if not trace.asked_for_reports:
        remedy = f"add {flag}" if flag else "upload the tool's own output, with a report every second"
        return f"the run has no intervals: {remedy}"
    return tool.lost_reports
