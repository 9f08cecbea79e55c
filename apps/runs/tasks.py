"""The Celery tasks that import uploads and tidy up. They are safe to repeat."""

import logging
from datetime import timedelta

from celery import shared_task
from django.db.models import Q
from django.utils import timezone
from kombu.exceptions import OperationalError

from apps.runs.importing import importer
from apps.runs.importing.cancelling import discard_cancelled
from apps.runs.importing.workspace import remove_abandoned
from apps.runs.models import IncomingChunk, Run, Upload
from apps.runs.reanalysis import reanalyse_out_of_date
from apps.runs.run_telemetry.late_samples import note_late_samples
from apps.runs.run_telemetry.tasks import enqueue_fetches
from apps.runs.storage.incoming import discard_incoming
from apps.runs.storage.removal import remove_upload
from apps.runs.trash.emptying import purge

logger = logging.getLogger(__name__)

ENQUEUE_AGAIN_AFTER = timedelta(seconds=15)
KEEP_UPLOADS_WITHOUT_RUNS = timedelta(days=30)
KEEP_UNFINISHED_REQUESTS = timedelta(days=1)
MAX_IMPORT_S = 1800  # a file that hangs its worker then counts as one that killed it
# Together under the sweep's period.
ANALYSIS_BUDGET_S = 6
PURGE_BUDGET_S = 3


@shared_task(time_limit=MAX_IMPORT_S)
def import_upload(upload_id: int) -> None:
    if importer.import_upload(upload_id):
        waiting = Upload.objects.filter(status=Upload.Status.QUEUED, is_large=True)
        for upload in waiting.order_by("id").only("id")[:1]:
            enqueue_import(upload)
    enqueue_fetches()


def queue_upload(upload: Upload) -> None:
    upload.status = Upload.Status.QUEUED
    upload.due_at = timezone.now() + ENQUEUE_AGAIN_AFTER
    upload.save()
    enqueue_import(upload)


def enqueue_import(upload: Upload) -> None:
    try:
        import_upload.delay(upload.pk)
    except (OperationalError, OSError) as error:
        logger.warning(
            "The task queue is unreachable, so upload %s will be queued later: %s",
            upload.pk,
            type(error).__name__,
        )


@shared_task
def sweep() -> None:
    """Retries overdue imports, deletes expired uploads and trash, and analyses out-of-date runs."""
    now = timezone.now()
    overdue = Upload.objects.filter(status__in=Upload.PENDING, due_at__lt=now)
    for upload_id in list(overdue.order_by("id").values_list("id", flat=True)):
        overdue.filter(pk=upload_id, status=Upload.Status.QUEUED).update(due_at=now + ENQUEUE_AGAIN_AFTER)
        import_upload.delay(upload_id)

    leftovers = IncomingChunk.objects.exclude(upload__status__in=Upload.PENDING)
    for upload_id in set(leftovers.values_list("upload", flat=True)):
        discard_incoming(upload_id)
    discard_cancelled()
    status = Upload.Status
    expired = Upload.objects.filter(
        Q(status__in=[status.FAILED, status.DUPLICATE], created_at__lt=now - KEEP_UPLOADS_WITHOUT_RUNS)
        | Q(
            status__in=[status.RECEIVING, status.PREVIEWED, status.CANCELLED],
            created_at__lt=now - KEEP_UNFINISHED_REQUESTS,
        )
    )
    for upload_id in list(expired.values_list("id", flat=True)):
        remove_upload(upload_id)
    purge(PURGE_BUDGET_S)
    remove_abandoned()

    note_late_samples()
    reanalyse_out_of_date(Run.objects.all(), ANALYSIS_BUDGET_S)
    enqueue_fetches()
