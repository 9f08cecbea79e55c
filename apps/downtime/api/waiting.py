"""Holds a reply until a worker has synchronised with Opsview, or the wait is over."""

import threading
import time

from django.conf import settings
from django.db.models import Q, QuerySet

from apps.downtime.api.fields import MAX_WAIT_S
from apps.downtime.models import UNCONFIRMED, Window

# Waiting uploads may hold half of a web process's threads, and a quarter stays free for pages.
waiting_slots = threading.BoundedSemaphore(max(settings.BENCHHUB_WEB_THREADS // 4, 1))


def wait_while(unsettled: QuerySet, wait_s: float) -> None:
    if wait_s and waiting_slots.acquire(blocking=False):
        try:
            started = time.monotonic()
            while (waited_s := time.monotonic() - started) < min(wait_s, MAX_WAIT_S) and unsettled.exists():
                time.sleep(min(0.05 + waited_s / 20, 0.5))
        finally:
            waiting_slots.release()


def wait_for_opsview(window_ids: list[int], wait_s: float) -> None:
    unsettled = Q(withdrawing=True) | (UNCONFIRMED & Q(cancelled_at=None, failed_at=None))
    wait_while(Window.objects.filter(unsettled, pk__in=window_ids), wait_s)
