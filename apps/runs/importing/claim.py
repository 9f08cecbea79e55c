"""Leases an upload to one worker.

The lease lapses unless renewed, so a dead worker's upload is taken over.
"""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from django.db import Error, connection
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from apps.runs.models import Upload

logger = logging.getLogger(__name__)

LEASE = timedelta(seconds=30)
FINISHING = "finishing"  # the stage in which an import can no longer be cancelled


class UploadClaimLost(BaseException):
    """The upload has been cancelled, or another worker has taken it over.

    Not an Exception, which a reader would take for a fault in its file.
    """


def claim(upload_id: int) -> Upload | None:
    """Leases the upload to this worker and returns it, or None if it is not free.

    The attempt is counted before the work, so that a file that kills its worker is not tried for ever.
    """
    now = timezone.now()
    free = Q(status=Upload.Status.QUEUED) | Q(status=Upload.Status.IMPORTING, due_at__lt=now)
    upload = Upload.objects.filter(free, pk=upload_id).first()
    if upload is None:
        return None
    unchanged = Upload.objects.filter(free, pk=upload_id, attempts=upload.attempts)
    if not unchanged.update(status=Upload.Status.IMPORTING, attempts=F("attempts") + 1, due_at=now + LEASE):
        return None
    upload.attempts += 1
    return upload


def held(upload: Upload) -> QuerySet[Upload]:
    """Returns a query that matches the upload only while this worker holds its lease."""
    return Upload.objects.filter(pk=upload.pk, status=Upload.Status.IMPORTING, attempts=upload.attempts)


def finish(upload: Upload, status: Upload.Status, **values: Any) -> None:
    """Gives the upload its final status and `values`. Raises UploadClaimLost if the lease has been lost."""
    if not held(upload).update(status=status, finished_at=timezone.now(), due_at=None, **values):
        raise UploadClaimLost


def begin_finishing(upload: Upload) -> None:
    """Marks the import as too late to cancel. Call it before the first write that others can see."""
    upload.progress = {"stage": FINISHING, "done": None, "total": None, "unit": None}
    if not held(upload).update(progress=upload.progress):
        raise UploadClaimLost


def check_held(upload: Upload) -> None:
    """Raises UploadClaimLost if the lease has been lost. In a transaction, it also locks the upload."""
    if not held(upload).select_for_update().values_list("id"):
        raise UploadClaimLost


def requeue(upload: Upload) -> None:
    """Queues a large upload again, to wait for a slot. That does not count as an attempt."""
    held(upload).update(
        status=Upload.Status.QUEUED,
        is_large=True,
        progress=None,
        attempts=F("attempts") - 1,
        due_at=timezone.now() + LEASE,
    )


@contextmanager
def renewing(upload: Upload) -> Iterator[None]:
    """Renews the lease from a background thread while the block runs."""
    done = threading.Event()

    def renew() -> None:
        while not done.wait(LEASE.total_seconds() / 3):
            try:
                held(upload).update(due_at=timezone.now() + LEASE)
            except Error as error:
                logger.warning("Could not renew the claim on upload %s: %s", upload.pk, error)
            finally:
                connection.close()

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        done.set()
