"""Has a worker poll something, and waits for its report. The web server itself calls no source."""

import threading
import time
from dataclasses import asdict
from typing import Any

from django.conf import settings
from kombu.exceptions import OperationalError
from rest_framework.exceptions import Throttled

from apps.telemetry.addresses import Address
from apps.telemetry.models import Source, Trial
from apps.telemetry.polling.trials import PollReport
from apps.telemetry.tasks import queue_of, run_trial

START_WAIT_S = 25
REPORT_WAIT_S = 90

# Uploads may wait on half of a web process's threads; with these, some are still left for pages.
waiting_slots = threading.BoundedSemaphore(max(1, settings.BENCHHUB_WEB_THREADS * 3 // 8))


def poll_now(source: Source) -> dict[str, Any]:
    return _report_of(Trial(source=source), source.worker)


def try_address(address: Address, worker: str | None) -> dict[str, Any]:
    return _report_of(Trial(sealed=address.sealed()), worker)


def _report_of(trial: Trial, worker: str | None) -> dict[str, Any]:
    if not waiting_slots.acquire(blocking=False):
        raise Throttled(wait=2, detail="Too many tests and polls are running.")
    try:
        trial.save()
        try:
            run_trial.apply_async((trial.pk,), queue=queue_of(worker))
        except (OperationalError, OSError):
            return _no_report("The task queue cannot be reached.")
        return _awaited(trial.pk, worker)
    finally:
        waiting_slots.release()
        Trial.objects.filter(pk=trial.pk).delete()


def _awaited(trial_id: int, worker: str | None) -> dict[str, Any]:
    began = time.monotonic()
    while trial := Trial.objects.filter(pk=trial_id).first():
        waited_s = time.monotonic() - began
        if trial.result is not None:
            return dict(trial.result)
        if not trial.started and waited_s > START_WAIT_S:
            which = f"the worker named “{worker}”" if worker else "`benchhub worker`"
            return _no_report(f"No worker took the poll within {START_WAIT_S} s. Is {which} running?")
        if waited_s > REPORT_WAIT_S:
            return _no_report(f"The worker did not finish the poll within {REPORT_WAIT_S} s.")
        time.sleep(min(0.05 + waited_s / 20, 0.5))
    return _no_report("The source was removed meanwhile.")


def _no_report(detail: str) -> dict[str, Any]:
    return asdict(PollReport(False, detail=detail, cause="worker"))
