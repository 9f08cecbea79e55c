"""The Celery task that calls out for a run's telemetry. It runs on the queue for outbound calls."""

import logging
import threading
import time

from celery import shared_task
from kombu.exceptions import OperationalError

from apps.runs.run_telemetry.fetching import due_fetches, fetch_next

logger = logging.getLogger(__name__)

BUDGET_S = 30
# Servers that hang must leave threads for downtime and alerts.
_slots = threading.BoundedSemaphore(2)


@shared_task
def fetch_histories() -> None:
    if _slots.acquire(blocking=False):
        try:
            deadline = time.monotonic() + BUDGET_S
            while time.monotonic() < deadline and fetch_next():
                continue
        finally:
            _slots.release()


def enqueue_fetches() -> None:
    if due_fetches().exists():
        try:
            fetch_histories.delay()
        except (OperationalError, OSError) as error:
            logger.warning(
                "The task queue is unreachable, so a run's telemetry will be fetched later: %s",
                type(error).__name__,
            )
