"""Counts the statements that a live run's databases execute. A failure here does not stop the run."""

import logging
from collections.abc import Iterable

from celery import Signature, signature
from django.db.models import QuerySet
from kombu.exceptions import OperationalError

from apps.collectors.registry import KINDS
from apps.collectors.statements import most_expensive
from apps.formats.options import ServerStatement
from apps.hosts.models import hosts_named
from apps.live.models import LiveRun
from apps.telemetry.health import health_of, watched_sources
from apps.telemetry.models import StatementCount
from apps.telemetry.tasks import count_statements, queue_of

logger = logging.getLogger(__name__)

State = StatementCount.State
DATABASE_KINDS = [kind.scheme for kind in KINDS if kind.is_database]
# The offset between the client's clock and ours is known only so well.
CLOCK_SLACK_S = 1


def counts_of(live: LiveRun) -> QuerySet[StatementCount]:
    return StatementCount.objects.filter(live_run=live.pk).defer("before").order_by("id")


def begin_counts(live: LiveRun) -> None:
    sources = (
        watched_sources().filter(host__in=hosts_named(live.hosts), kind__in=DATABASE_KINDS).order_by("id")
    )
    working = [source for source in sources if health_of(source).state not in ("failing", "silent")]
    _queue_counts([StatementCount.objects.create(live_run=live.pk, source=source) for source in working])


def end_counts(live: LiveRun) -> None:
    """Ask the workers to finish counting. The last to finish hands the run over, or else the sweep does."""
    counting = list(counts_of(live).filter(state=State.COUNTING))
    counts_of(live).filter(state=State.COUNTING).update(state=State.ENDING)
    _queue_counts(counting, signature("apps.live.tasks.hand_over_counted", args=(live.pk,), immutable=True))


def awaits(live: LiveRun, state: StatementCount.State) -> bool:
    return counts_of(live).filter(state=state).exists()


def counted(live: LiveRun) -> tuple[list[ServerStatement], str | None]:
    """Returns the costliest statements, and a hint on what is missing.

    If the count of any server failed, no statement is returned, since the sums would be wrong.
    """
    began_s = (live.began_s or 0) + live.clock_offset_s + CLOCK_SLACK_S
    by_server: dict[tuple[int, str | None], list[ServerStatement]] = {}
    hint = None
    for count in counts_of(live).select_related("source"):
        about = f"Statements of {count.source.host}"
        if count.state == State.OFF:
            hint = hint or f"{about} are not kept: {count.hint}"
        elif count.state == State.LOST:
            return [], f"{about} are not kept: {count.hint}"
        elif count.state != State.DONE or (count.began_s or 0) > began_s:
            return [], f"{about} are not kept: they were not read in time."
        else:
            # Two sources of one server, as for two of its databases, give the same.
            by_server[count.source.host_id, count.source.instance] = count.statements
            hint = hint or (count.hint and f"{about}: {count.hint}")
    return most_expensive([one for statements in by_server.values() for one in statements]), hint


def _queue_counts(counts: Iterable[StatementCount], then: Signature | None = None) -> None:
    for count in counts:
        queue = queue_of(count.source.worker if count.source.is_local else None)
        try:
            count_statements.apply_async((count.pk,), queue=queue, link=then)
        except (OperationalError, OSError) as error:
            logger.warning(
                "Statements are not counted, as the task queue is unreachable: %s", type(error).__name__
            )
            StatementCount.objects.filter(pk=count.pk).update(
                state=State.LOST, hint="the task queue is unreachable."
            )
