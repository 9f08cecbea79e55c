"""The server, or its whole host, stops answering: it is paused, restarting or cut off."""

from collections.abc import Iterator

import numpy as np

from apps.analysis.causes.case import Case, HostOrServer
from apps.analysis.causes.contrast import WindowContrast
from apps.analysis.causes.source import WORK
from apps.analysis.causes.suspect import Grade, Sign, Suspect
from apps.analysis.quantities import duration

# Within this of a window's edge, an answer may have come before the stall began or after it ended.
EDGE_S = 0.75
ADVICE = (
    "Look in the server's log and in dmesg for a restart, a signal, a debugger or a frozen container.",
    "If it happens again, take stack traces while it lasts (pt-pmp, gdb).",
)
HOST_ADVICE = ("Look for a paused or migrating virtual machine, a snapshot, or a break in the network.",)


def examine(case: Case) -> Iterator[Sign]:
    if case.is_pattern:  # each finding has its own polls
        return
    for restart in case.events("restart")[:1]:
        yield Sign(
            Grade.STRONG, restart.host, restart.instance, (restart.text,), (), ADVICE, stands_alone=True
        )
    for host in case.hosts.values():
        own = [contrast for contrast in host.contrasts if not contrast.source.is_database]
        answered = any(map(_answered, own))
        silent_s = 0 if answered else max(map(hung_s, own), default=0)
        if silent_s and not any(map(_answered, host.contrasts)):
            evidence = f"No poll of {host.host} was answered for {duration(silent_s)}."
            charts = host.charts("cpu.busy_pct")
            yield Sign(Grade.FAIR, host.host, "", (evidence,), charts, HOST_ADVICE, gains_by_repeats=False)
            continue
        for database in case.measured():
            if database.host == host.host and (sign := _of_server(case, database, answered)):
                yield sign


def _of_server(case: Case, database: HostOrServer, host_answered: bool) -> Sign | None:
    evidence, grade = [], Grade.WEAK
    if silent_s := max(map(hung_s, database.contrasts)):
        meanwhile = ", while its host went on answering" if host_answered else ""
        evidence.append(f"The server left its poll unanswered for {duration(silent_s)}{meanwhile}.")
        # A server that did some of the benchmark's work was not stopped.
        if case.window.depth >= 0.8:
            grade = Grade.STRONG if host_answered and case.standstill else Grade.FAIR
    elif gap_s := max(map(_gap_s, database.contrasts)):
        evidence.append(f"The server's samples have a gap of {duration(gap_s)} there.")
    for name in ("mysql.uptime_s", "pg.uptime_s"):
        if (np.diff(database.around(name, 1, 1)) < -1).any():
            evidence.append("Its uptime began again from zero: it was restarted.")
            grade = Grade.STRONG
    if not evidence:
        return None
    charts = database.charts(*WORK)[:1]
    # Whatever stalls a server can hold its polls up as well.
    return Sign(
        grade, database.host, database.instance, tuple(evidence), charts, ADVICE, gains_by_repeats=False
    )


def hung_s(contrast: WindowContrast) -> float:
    """Returns how long the source's polls hung. 0 if it answered in the window or was already failing."""
    window, source = contrast.window, contrast.source
    starts_s, ends_s = source.unanswered.T
    shared_s = np.minimum(ends_s, window.end_s) - np.maximum(starts_s, window.start_s)
    hung = shared_s > 0
    if not hung.any() or _answered(contrast) or not _worked_before(contrast):
        return 0
    if shared_s[hung].sum() < min(0.5, window.length_s / 2) and len(shared_s[hung]) < 2:
        return 0
    return float(ends_s[hung].max() - starts_s[hung].min())


def _answered(contrast: WindowContrast) -> bool:
    """Whether a poll was answered in time, and well within the window."""
    window, source = contrast.window, contrast.source
    edge_s = min(EDGE_S, window.length_s / 4) if not source.is_database else EDGE_S
    first, stop = np.searchsorted(source.t_s, (window.start_s + edge_s, window.end_s - edge_s))
    late = (source.unanswered[:, 1] >= window.start_s) & (source.unanswered[:, 1] <= window.end_s)
    if not source.is_database and window.length_s < 2 * source.interval_s:
        first, stop = np.searchsorted(source.t_s, (window.start_s, window.end_s))
    return bool(stop - first > late.sum())


def _worked_before(contrast: WindowContrast) -> bool:
    source, start_s = contrast.source, contrast.window.start_s
    before = int(np.searchsorted(source.t_s, start_s + EDGE_S))
    return before > 0 and start_s - source.t_s[before - 1] <= 2 * source.interval_s + 2


def _gap_s(contrast: WindowContrast) -> float:
    """Returns the gap in the samples at the window, or 0. Uploaded samples show a hung poll only so."""
    source, window = contrast.source, contrast.window
    after = int(np.searchsorted(source.t_s, window.start_s + window.length_s / 2))
    if not 0 < after < len(source.t_s) or _answered(contrast) or not _worked_before(contrast):
        return 0
    gap_s = float(source.t_s[after] - source.t_s[after - 1])
    return gap_s if 2.5 * source.interval_s <= gap_s <= window.length_s + 3 * source.interval_s + 2 else 0


SUSPECT = Suspect("server-unresponsive", "Server unresponsive", "a server that stopped answering", examine)
