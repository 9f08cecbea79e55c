"""Names the missing telemetry that would have helped to find or confirm a cause."""

from apps.analysis.causes import disks
from apps.analysis.causes.case import Case
from apps.analysis.quantities import duration

HOST_SOURCE = "The host's own metrics (proc://, ssh:// or node_exporter)"
DATABASE = "A mysql:// or postgresql:// source would show lock waits, checkpoints and binlog rotation."
CLIENT = (
    "The server answered its polls and had nothing to do, so look at the benchmark's client and the network. "
    "A source on the client's machine would show whether it was held up."
)
EVERYTHING = (f"{HOST_SOURCE} would show dirty pages, waits for the disk and CPU contention.", DATABASE)
ELSEWHERE = "Sources on the client's machine, the network and the storage would cover what these do not."


def would_help(case: Case, explained: bool) -> tuple[str, ...]:
    hosts, hints = case.hosts.values(), []
    if case.servers_idle and not explained:
        hints.append(CLIENT)
    unseen = [
        what
        for what, seen in (
            ("dirty pages", any(len(host.around("mem.Dirty")) for host in hosts)),
            ("waits for the disk", any(map(disks.is_watched, hosts))),
            ("CPU contention", any(host.change("cpu.busy_pct") for host in hosts)),
        )
        if not seen
    ]
    if unseen:
        listed = " and ".join(filter(None, (", ".join(unseen[:-1]), unseen[-1])))
        hints.append(f"{HOST_SOURCE} would show {listed}.")
    if not case.databases:
        hints.append(DATABASE)
    slowest_s = max((contrast.source.interval_s for contrast in case.contrasts), default=0)
    if slowest_s > max(1.5, case.window.length_s / 2):
        hints.append(
            f"Samples every {duration(slowest_s)} blur an event of {duration(case.window.length_s)}. "
            "Poll every second, as benchhub run does."
        )
    return tuple(hints) if hints or explained else (ELSEWHERE,)
