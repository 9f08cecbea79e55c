"""The one plain sentence on how a run went, and the notes beneath it."""

from apps.analysis import quantities as say
from apps.analysis.model import Finding, Rhythm, Stability, Steady, Trace
from apps.analysis.settling import Unrest
from apps.analysis.thresholds import MIN_INTERVALS

REPORTING_FLAGS = {
    "sysbench": "--report-interval=1",
    "pgbench": "--progress=1",
    "iibench": "--secs_per_report=1",
}
NO_WORK = "Stalls cannot be judged, because every interval reports zero throughput."


def too_few_intervals(trace: Trace, count: int) -> str:
    flag = next((flag for tool, flag in REPORTING_FLAGS.items() if tool in trace.tool.lower()), None)
    if not count:
        remedy = f"add {flag}" if flag else "upload the tool's own output, with a report every second"
        return f"Stalls cannot be judged, because the run has no intervals: {remedy}."
    return (
        f"Stalls cannot be judged from {say.counted(count, 'interval')}: "
        f"run for at least {MIN_INTERVALS} s with {flag or 'a report every second'}."
    )


def describe(
    trace: Trace,
    findings: list[Finding],
    rhythms: list[Rhythm],
    steady: Steady,
    stability: Stability,
    unrest: Unrest | None,
) -> str:
    never_stalled = all(finding.kind != "stall" for finding in findings)
    findings = [finding for finding in findings if not finding.dismissed]
    shifts = [f for f in findings if f.kind == "shift" and steady.start_s < f.start_s < steady.end_s]
    stalls = [f for f in findings if f.kind == "stall"]
    dips = [f for f in findings if f.kind == "dip" and f.end_s > steady.start_s and f.start_s < steady.end_s]
    calm = not (shifts or stalls or dips) and (stability.cv or 0) < 0.1
    clauses = [
        _level(trace, steady, unrest, calm),
        _shifts(shifts, trace.unit),
        _stalls([stall for stall in stalls if stall.recovered], rhythms, steady, stability),
        _final_stall(stalls),
        # Beside stalls, dips are worth the words only when there are more of them.
        f"dipped {_recurrence(dips, rhythms)}" if len(dips) > len(stalls) else "",
    ]
    if trace.target_rate:
        outcome = "met" if stability.rate_met else "missed"
        clauses.append(f"{outcome} its target of {say.rate(trace.target_rate, trace.unit)}")
    clauses = [clause for clause in clauses if clause]
    text = " and ".join(clauses) if len(clauses) < 3 else f"{', '.join(clauses[:-1])}, and {clauses[-1]}"
    if never_stalled:
        shortest = say.duration(stability.shortest_visible_stall_s)
        text += f", with no stall seen (the shortest visible is {shortest})"
    return f"{text}."


def _level(trace: Trace, steady: Steady, unrest: Unrest | None, calm: bool) -> str:
    throughput = say.rate(steady.throughput, trace.unit)
    after = f" after {say.moment(steady.warmup_s)} of warm-up" if steady.warmup_s else ""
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
    return f"Averaged {throughput}{after} but never reached a steady state ({movement})"


def _shifts(shifts: list[Finding], unit: str | None) -> str:
    if len(shifts) != 1:
        return f"changed level {say.times(len(shifts))}" if shifts else ""
    shift = shifts[0]
    after = say.rate(shift.level_after or 0, unit)
    return f"shifted from {say.number(shift.level)} to {after} at {say.moment(shift.start_s)}"


def _stalls(stalls: list[Finding], rhythms: list[Rhythm], steady: Steady, stability: Stability) -> str:
    if not stalls:
        return ""
    outside = sum(stall.end_s <= steady.start_s or stall.start_s >= steady.end_s for stall in stalls)
    where = "outside the steady window" if stalls[-1].start_s >= steady.end_s else "during warm-up"
    if outside == len(stalls):
        return f"stalled {_recurrence(stalls, rhythms)} {where}"
    if len(stalls) == 1:
        return f"stalled {_recurrence(stalls, rhythms)}"
    details = [f"{outside:,} {where}"] if outside else []
    if stability.stalls == len(stalls) - outside:
        details.append(f"{say.percent(stability.stalled_share)} of the {'steady ' if outside else ''}time")
    return f"stalled {_recurrence(stalls, rhythms, details)}"


def _final_stall(stalls: list[Finding]) -> str:
    if not stalls or stalls[-1].recovered:
        return ""
    *earlier_s, last_s = (stall.end_s - stall.start_s for stall in stalls)
    # A run that has come back from longer stalls might have come back from this one.
    if last_s <= max(earlier_s, default=0):
        return "ended during one more"
    return f"stopped at {say.moment(stalls[-1].start_s)} and never recovered"


def _recurrence(findings: list[Finding], rhythms: list[Rhythm], details: list[str] | None = None) -> str:
    longest_s = max(finding.end_s - finding.start_s for finding in findings)
    if len(findings) == 1:
        return f"for {say.duration(longest_s)} at {say.moment(findings[0].start_s)}"
    own = {finding.rhythm for finding in findings if finding.rhythm is not None}
    main = max((rhythms[at] for at in sorted(own)), key=lambda rhythm: rhythm.count, default=None)
    parts = []
    if main:
        parts.append(main.text if main.count >= len(findings) else f"{main.count:,} of them {main.text}")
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
