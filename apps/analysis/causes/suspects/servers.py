"""What several causes ask about a database server, and must ask differently of MySQL and of PostgreSQL."""

from apps.analysis.causes.case import Case, HostOrServer
from apps.analysis.causes.contrast import MetricChange
from apps.analysis.causes.source import SERVER_CPU
from apps.analysis.causes.wording import MIB

CONNECTED = ("mysql.threads_connected", "pg.sessions.connected")
SENT = ("mysql.sent_bytes_per_s", "net.sent_bytes_per_s", "net.sent_bytes_per_s:lo")
# PostgreSQL publishes a session's rows when its transaction ends, which may be well after the worst.
PUBLISHED_WITHIN_S = 10
# So many times the CPU for each transaction is other work, and not more of the same.
FAR_MORE_CPU = 3


def own_cpu(host: HostOrServer, *databases: HostOrServer) -> MetricChange | None:
    """Returns the CPU of these servers' processes.

    A host may run both MySQL and PostgreSQL. If no server is given, the busier of the two counts.
    """
    names = [name for database in databases for one in database.contrasts for name in one.source.names]
    kinds = {name.partition(".")[0] for name in names if name not in SERVER_CPU}
    changes = (host.change(name) for name in SERVER_CPU if not kinds or name.partition(".")[0] in kinds)
    return max(filter(None, changes), key=lambda change: change.usual, default=None)


def rows_published_late(case: Case, database: HostOrServer, name: str, least_per_s: float) -> float | None:
    """Returns the extra rows that were counted in the window or soon after it, if they are many."""
    rate, total = database.change(name), database.total(name, 0, PUBLISHED_WITHIN_S)
    if not rate or not total:
        return None
    usual = rate.usual * (case.window.length_s + PUBLISHED_WITHIN_S)
    return total - usual if total - usual >= max(3 * usual, least_per_s * case.window.length_s) else None


def sent_more(case: Case, database: HostOrServer, host: HostOrServer) -> MetricChange | None:
    """Returns the bytes sent, if each transaction sent far more.

    PostgreSQL does not count them, so its host's are used.
    """
    own = database.change(SENT[0])
    flows = [own] if own else filter(None, map(host.change, SENT[1:]))
    risen = (one for one in flows if one.rose(2, to=one.usual + MIB) and case.per_work(one, database) >= 3)
    return next(risen, None)


def long_statements(case: Case, database: HostOrServer) -> list[str]:
    seen = case.events("long-statement")
    return [one.text for one in seen if (one.host, one.instance) == (database.host, database.instance)]
