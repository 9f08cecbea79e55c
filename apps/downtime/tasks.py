"""Celery tasks that synchronise with Opsview. Safe to repeat; a message holds only a server's id."""

import logging
from datetime import timedelta

from celery import shared_task
from django.db.models import Q
from django.utils import timezone
from kombu.exceptions import OperationalError

from apps.downtime.locking import downtime_lock
from apps.downtime.models import UNCONFIRMED, Booking, OpsviewServer, Window
from apps.downtime.recurrence import make_coming_windows
from apps.downtime.schedule import RECONCILE_EVERY_S, SWEEP_EVERY_S
from apps.downtime.servers import delete_emptied_servers
from apps.downtime.sync.claim import due_servers
from apps.downtime.sync.reconcile import reconcile
from apps.downtime.window_status import update_status

logger = logging.getLogger(__name__)

KEEP_ENDED_BOOKINGS = timedelta(days=1)


@shared_task
def reconcile_server(server_id: int) -> None:
    if reconcile(server_id):
        due_at = OpsviewServer.objects.filter(pk=server_id).values_list("due_at", flat=True).first()
        if due_at and (pause_s := (due_at - timezone.now()).total_seconds()) < SWEEP_EVERY_S:
            _queue_pass(server_id, max(pause_s, 0))


def queue_due_servers() -> None:
    """Queue a pass for each server that is due. Call it once the change is committed."""
    for server_id in list(due_servers().values_list("id", flat=True)):
        _queue_pass(server_id, 0)


def _queue_pass(server_id: int, countdown_s: float) -> None:
    try:
        reconcile_server.apply_async((server_id,), countdown=countdown_s, expires=RECONCILE_EVERY_S)
    except (OperationalError, OSError) as error:
        logger.warning(
            "The Opsview sync is delayed, as the task queue is unreachable: %s", type(error).__name__
        )


@shared_task
def sweep() -> None:
    """Creates coming repeats, fails missed windows, and queues passes left by a lost message or worker."""
    make_coming_windows()
    now = timezone.now()
    missed = UNCONFIRMED & Q(end__lte=now, cancelled_at=None, failed_at=None)
    with downtime_lock():
        update_status(Window.objects.filter(missed | Q(withdrawing=True)))
        delete_emptied_servers()
        Booking.objects.filter(end__lt=now - KEEP_ENDED_BOOKINGS).delete()
    queue_due_servers()
