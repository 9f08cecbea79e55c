"""Cancels an import. Its worker notices that it no longer holds the upload, and removes what it wrote."""

from django.db.models import Q
from django.utils import timezone

from apps.runs.importing.claim import FINISHING, LEASE
from apps.runs.importing.storing import discard_unfinished
from apps.runs.models import Upload
from apps.runs.storage.incoming import discard_incoming


def cancel(upload: Upload) -> bool:
    """Cancels the upload and refreshes it. Returns False if it was too late for that."""
    status = Upload.Status
    Upload.objects.filter(
        Q(progress__isnull=True) | ~Q(progress__stage=FINISHING),
        pk=upload.pk,
        status__in=[status.QUEUED, status.IMPORTING],
    ).update(status=status.CANCELLED, finished_at=timezone.now(), due_at=None)
    upload.refresh_from_db()
    if upload.status != status.CANCELLED:
        return False
    discard_incoming(upload.pk)
    return True


def discard_cancelled() -> None:
    """Removes what was written for cancelled uploads by workers that died before they could."""
    stopped = Upload.objects.filter(status=Upload.Status.CANCELLED, finished_at__lt=timezone.now() - LEASE)
    for upload in stopped.filter(files__committed=False).distinct():
        discard_unfinished(upload)
