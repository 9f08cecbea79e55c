import threading
import time

from django.conf import settings

from apps.runs.models import Upload

# Waiting requests may hold half of a web process's threads; the rest stay free for pages.
waiting_places = threading.BoundedSemaphore(settings.BENCHHUB_WEB_THREADS // 2)


def wait_for_import(upload: Upload, wait_s: float) -> None:
    if waiting_places.acquire(blocking=False):
        try:
            started = time.monotonic()
            pending = Upload.objects.filter(pk=upload.pk, status__in=Upload.PENDING)
            while (waited_s := time.monotonic() - started) < wait_s and pending.exists():
                time.sleep(min(0.015 + waited_s / 20, 0.5))
        finally:
            waiting_places.release()
    upload.refresh_from_db()
