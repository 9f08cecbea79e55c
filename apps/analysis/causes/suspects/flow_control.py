"""A Galera node falls behind, and tells the whole cluster to stop writing."""

from collections.abc import Iterator

from apps.analysis.causes.case import Case, HostOrServer
from apps.analysis.causes.suspect import Grade, Sign, Suspect
from apps.analysis.causes.wording import against, pct

QUEUE = "mysql.galera.receive_queue"
ADVICE = (
    "Look at the node that sends the pauses: a lock, a backup or a slower disk holds its appliers back.",
    "Raise wsrep_slave_threads, or gcs.fc_limit if that node may lag.",
)


def examine(case: Case) -> Iterator[Sign]:
    for database in case.measured():
        paused = database.change("mysql.galera.paused_pct")
        # The pauses must account for a good part of what was lost.
        if not paused or not paused.rose(1.5, to=paused.usual + max(5, 25 * case.window.depth)):
            continue
        evidence = [f"Flow control paused replication {against(paused, pct, 'of the time')}."]
        charts = [paused.chart]
        slowest = max(case.databases, key=_backlog)
        queue = slowest.change(QUEUE)
        if queue and _backlog(slowest):
            node = " ".join(filter(None, (slowest.host, slowest.instance)))
            evidence.append(f"The receive queue of {node} was {against(queue)}.")
            charts.append(queue.chart)
        else:
            slowest = database
            evidence.append("No polled node had a long receive queue, so the slow one may be another.")
        grade = Grade.STRONG if paused.level - paused.usual >= 50 * case.window.depth else Grade.FAIR
        yield Sign(grade, slowest.host, slowest.instance, tuple(evidence), tuple(charts), ADVICE)


def _backlog(database: HostOrServer) -> float:
    queue = database.change(QUEUE)
    return queue.during if queue and queue.rose(2, to=4) else 0


SUSPECT = Suspect(
    "flow-control",
    "Galera flow control",
    "Galera's flow control",
    examine,
    brings=("lock-wait", "server-unresponsive"),
)
