"""Celery tasks: thin, and safe to repeat. Their messages hold ids and nothing else."""

import hashlib
import logging
import threading
from datetime import timedelta

from celery import shared_task
from django.conf import settings
from django.utils import timezone
from kombu.exceptions import OperationalError

from apps.telemetry import forecasts, statement_counts
from apps.telemetry.models import Source, Trial
from apps.telemetry.polling import leases, trials
from apps.telemetry.polling.poller import Poller
from apps.telemetry.schedule import COMPACT_EVERY_S, FORECAST_EVERY_S
from apps.telemetry.store.compaction import compact_due
from apps.telemetry.store.periods import now_ms
from apps.telemetry.store.retention import remove_expired
from apps.telemetry.variables import remove_replaced

logger = logging.getLogger(__name__)

KEEP_ABANDONED_TRIALS = timedelta(minutes=5)

stopping = threading.Event()  # set when the worker is asked to end
_polling = threading.Lock()
_compacting = threading.Lock()


def queue_of(worker: str | None) -> str:
    """Returns a worker's own queue, or the shared one.

    The name is hashed, as a queue's allows few characters.
    """
    return f"polls-{hashlib.sha256(worker.encode()).hexdigest()[:12]}" if worker else "polls"


@shared_task
def poll_sources() -> None:
    """Leases sources and polls them for as long as the worker lives. Does nothing if it already is."""
    if _polling.acquire(blocking=False):
        try:
            Poller(settings.BENCHHUB_WORKER_NAME).run(stopping)
        finally:
            _polling.release()


def wake_poller(worker: str) -> None:
    try:
        poll_sources.apply_async(queue=queue_of(worker))
    except (OperationalError, OSError) as error:
        logger.warning(
            "The task queue is unreachable, so beat will start the polling: %s", type(error).__name__
        )


@shared_task
def run_trial(trial_id: int) -> None:
    here = settings.BENCHHUB_WORKER_NAME
    local = Source.objects.filter(trial=trial_id, is_local=True)
    Source.objects.filter(pk__in=local.values("id"), worker=None).update(worker=here)
    if elsewhere := local.exclude(worker=here).first():
        run_trial.apply_async((trial_id,), queue=queue_of(elsewhere.worker))
    else:
        trials.perform(trial_id)


@shared_task
def count_statements(count_id: int) -> None:
    statement_counts.perform(count_id)


@shared_task
def compact() -> None:
    """Compacts the sources that no poller holds, such as agents. Each poller compacts its own."""
    if _compacting.acquire(blocking=False):
        try:
            # It shares the interpreter with the polls, so it leaves them most of the time.
            compact_due(now_ms(), budget_s=COMPACT_EVERY_S / 2, sources=leases.unheld_sources())
        finally:
            _compacting.release()


@shared_task
def forecast() -> None:
    forecasts.renew_due(budget_s=FORECAST_EVERY_S / 8)  # like compaction, it must leave the polls their time


@shared_task
def tidy() -> None:
    remove_expired(now_ms())
    remove_replaced(timezone.now() - timedelta(days=settings.BENCHHUB_ROLLUP_DAYS))
    leases.remove_lapsed()
    Trial.objects.filter(created_at__lt=timezone.now() - KEEP_ABANDONED_TRIALS).delete()
