"""Holds a request's reply until its upload has been imported."""

import threading
import time
from datetime import timedelta

from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from apps.runs.models import Run, Upload
from apps.runs.reanalysis import OUT_OF_DATE

CAUSES_WAIT = timedelta(seconds=10)

# Waiting requests may hold half of a web process's threads; the rest stay free for pages.
waiting_slots = threading.BoundedSemaphore(settings.BENCHHUB_WEB_THREADS // 2)


def awaits_causes(upload: Upload) -> bool:
    """Whether a run of a fresh import is still to be analysed again, or to get its span from Prometheus."""
    fresh = Run.objects.filter(upload=upload, upload__finished_at__gt=timezone.now() - CAUSES_WAIT)
    is_fetching = Q(fetches__isnull=False, fetches__error=None)
    return fresh.filter(is_fetching | Q(analysis_version=OUT_OF_DATE)).exists()


def wait_for_import(upload: Upload, wait_s: float) -> None:
    """Waits up to `wait_s` for the import, unless too many requests wait already. Refreshes `upload`."""
    if waiting_slots.acquire(blocking=False):
        try:
            started = time.monotonic()
            pending = Upload.objects.filter(pk=upload.pk, status__in=Upload.PENDING)
            while (waited_s := time.monotonic() - started) < wait_s and (
                pending.exists() or awaits_causes(upload)
            ):
                time.sleep(min(0.015 + waited_s / 20, 0.5))
        finally:
            waiting_slots.release()
    upload.refresh_from_db()
