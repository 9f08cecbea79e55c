"""What the runs show of a gap apart from its reasons, and what would tell more."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from statistics import fmean

from apps.analysis.causes.source import SERVER_CPU
from apps.analysis.quantities import number, percent
from apps.comparisons.comparability import listed
from apps.comparisons.differences import settings_behind
from apps.comparisons.explanations.cases import CellGap
from apps.comparisons.explanations.usages import MAX_REPEATS
from apps.comparisons.study.results import StudyRun
from apps.comparisons.study.study import Study
from apps.comparisons.verdicts.tallies import failure_tally
from apps.formats.tables.units import period_s
from apps.reasons.usage import SideUsage
from apps.runs.models import Run

MAX_SETTINGS = 3
MIN_FAILED = 0.01
# Of the time that all statements gain, and beyond its own share of their time.
MIN_GAIN, OUT_OF_PROPORTION = 0.3, 1.25
# For each transaction. A rarer statement is more likely a script's loading of data, or another program's.
MIN_CALLS = 0.01
SQL_CHARACTERS = 120
OTHERS_CPU_POINTS, STEAL_POINTS = 15, 5
WHERE_TO_RUN = "beside the next benchmark, on the database's host, and upload its output with the log"

Times = dict[str, float]  # ms a transaction, by statement


def observations(study: Study, case: CellGap) -> list[str]:
    if case.reasons and case.reasons[0].reason == "stalls":  # which fall on whichever statement is running
        return [*_settings(study, case), *_failures(case)]
    return [
        *_settings(study, case),
        *_failures(case),
        *_slowed_statement(study, case),
        *_fewer_cpus(case),
        *_other_programs(case),
    ]


def _settings(study: Study, case: CellGap) -> Iterator[str]:
    """Names the differing settings that bear on the reason, unless so many do that none stands out."""
    found = settings_behind(study, *case.runs, case.reasons[0].reason) if case.reasons else []
    if 0 < len(found) <= MAX_SETTINGS:
        parts = (f"{name} is {ours} against {theirs}" for name, ours, theirs in found)
        yield f"Of the settings that bear on it, {listed(parts)}."


def _failures(case: CellGap) -> Iterator[str]:
    def failed(runs: Sequence[StudyRun]) -> float:
        return fmean([one.amount / one.exposure for run in runs if (one := failure_tally(run))] or [0])

    ours, theirs = map(failed, case.runs)
    if ours >= MIN_FAILED and ours > 2 * theirs:
        shares = f"{percent(ours)} of its transactions (against {percent(theirs)})"
        yield f"{case.names[0]} fails or retries {shares}."


def _slowed_statement(study: Study, case: CellGap) -> Iterator[str]:
    """Names the statement that slowed most.

    It goes by the server's statistics, or else by the tool's report, which also has the wait for a commit.
    """
    found = _by_server(study, case) or _by_client(study, case)
    yield from filter(None, [found])


def _by_server(study: Study, case: CellGap) -> str | None:
    latest = [runs[-MAX_REPEATS:] for runs in case.runs]
    stored = Run.objects.filter(pk__in=[run.pk for run in chain(*latest)])
    counted = dict(stored.values_list("id", "server_statements"))
    sides = [[run for run in runs if counted.get(run.pk) and _transactions(run)] for runs in latest]
    if not all(sides):
        return None
    regular = {
        one["sql"]
        for run in chain(*sides)
        for one in counted[run.pk]
        if one["calls"] >= MIN_CALLS * _transactions(run)
    }

    def times_ms(run: StudyRun) -> list[tuple[str, float]]:
        own = (one for one in counted[run.pk] if one["sql"] in regular)
        return [(one["sql"], one["time_ms"] / _transactions(run)) for one in own]

    ours, theirs = (_mean_ms([times_ms(run) for run in runs]) for runs in sides)
    # The server does not time all that a client waits for, so its statements may be little of the gap.
    slow_ms, fast_ms = (fmean(map(_latency_ms, runs)) for runs in sides)
    if slow_ms <= fast_ms:
        return None
    return _slowed(study, case, ours, theirs, slow_ms - fast_ms, "is not among those kept for the other side")


def _by_client(study: Study, case: CellGap) -> str | None:
    stated = study.details("statements")
    ours, theirs = (
        _mean_ms(
            [[(one["sql"], one["latency_ms"]) for one in stated[run.pk]] for run in runs if run.pk in stated]
        )
        for runs in case.runs
    )
    return _slowed(study, case, ours, theirs, 0, "the other side does not run it")


def _slowed(
    study: Study, case: CellGap, ours: Times, theirs: Times, added_ms: float, if_new: str
) -> str | None:
    gains = {sql: time_ms - theirs.get(sql, 0) for sql, time_ms in ours.items()}
    whole = max(sum(ours.values()) - sum(theirs.values()), added_ms)
    if not (ours and any(theirs.values()) and whole > 0):
        return None
    sql = max(gains, key=gains.__getitem__)
    share = min(gains[sql] / whole, 1)
    if share < max(MIN_GAIN, OUT_OF_PROPORTION * theirs.get(sql, 0) / sum(theirs.values())):
        return None
    before = f"against {number(theirs[sql])} ms" if sql in theirs else f"and {if_new}"
    took = f"{number(ours[sql])} ms a transaction on {case.names[0]}, {before}"
    # Screened only now, since several statements may have one outline.
    shown = _shown(study, sql)
    has_namesake = any(_shown(study, other) == shown for other in {*ours, *theirs} - {sql})
    subject = f"One of the statements that read “{shown}”" if has_namesake else f"“{shown}”"
    return f"{subject} takes {took}: {percent(share)} of the added time."


def _shown(study: Study, sql: str) -> str:
    sql = study.screen.sql(sql)
    return sql if len(sql) <= SQL_CHARACTERS else f"{sql[:SQL_CHARACTERS]}…"


def _transactions(run: StudyRun) -> float:
    return (run.throughput or 0) * (run.duration_s or 0) / period_s(run.throughput_unit)


def _latency_ms(run: StudyRun) -> float:
    """Returns a run's mean latency.

    If the tool gives none, each client is taken to be always in a transaction.
    """
    clients_ms = 1000 * (run.concurrency or 1) * (run.duration_s or 0)
    return run.latency_ms.get("avg") or clients_ms / _transactions(run)


def _mean_ms(runs: Sequence[Sequence[tuple[str, float]]]) -> Times:
    times_ms: Times = defaultdict(float)
    for statements in runs:
        for sql, time_ms in statements:
            times_ms[sql] += time_ms / len(runs)
    return times_ms


def _fewer_cpus(case: CellGap) -> Iterator[str]:
    """Says so if the slower side has fewer CPUs.

    It needs one host a side: of several, the busiest need not be the same on both.
    """
    gap = case.gap
    count = gap.level("cpu.count") if gap and gap.slow.watched_hosts == gap.fast.watched_hosts == 1 else None
    if count and 0 < round(count.slow) < round(count.fast):
        yield f"{case.names[0]} has fewer CPUs: {count.slow:.0f} against {count.fast:.0f}."


def _other_programs(case: CellGap) -> Iterator[str]:
    def others(side: SideUsage) -> float | None:
        busy, own = side.value("cpu.busy_pct"), side.total(*SERVER_CPU)
        return busy - own if busy is not None and own else None

    if not (gap := case.gap):
        return
    ours, theirs = others(gap.slow), others(gap.fast)
    if ours and theirs is not None and ours > theirs + OTHERS_CPU_POINTS:
        yield f"Programs other than the server take {ours:.0f}% of the CPUs, against {theirs:.0f}%."
    if (steal := gap.level("cpu.steal_pct")) and steal.added > STEAL_POINTS:
        yield f"The hypervisor takes {steal.slow:.0f}% of the CPUs' time, against {steal.fast:.0f}%."


def would_help(sides: Sequence[SideUsage]) -> list[str]:
    """Returns advice on the one thing that is most worth recording next, if any."""

    def have(*prefixes: str) -> bool:
        return all(any(name.startswith(prefixes) for name in side.means) for side in sides)

    if not sides or not have("cpu.context_switches"):
        return [f"Run “vmstat -t 1” {WHERE_TO_RUN}. Each side needs it."]
    if not have("disk.read_latency", "disk.write_latency"):
        return [f"Run “iostat -xt 1” {WHERE_TO_RUN}. It shows how long each disk request takes."]
    if not have("mysql.locks", "pg.waits"):
        return [
            "Start the next benchmark with “benchhub run”, which also records the server's waits and syncs."
        ]
    return []
