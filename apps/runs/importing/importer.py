"""Imports one upload: claims it, reads it, stores or previews its runs, and says why if it cannot."""

import logging
from contextlib import suppress

from django.db import InterfaceError, OperationalError

from apps.accounts.encryption import KeyLost
from apps.runs.importing.claim import UploadClaimLost, claim, finish, held, renewing, requeue
from apps.runs.importing.lost_key import lost_key_sentence
from apps.runs.importing.naming import NamingConflict
from apps.runs.importing.preparing import prepare
from apps.runs.importing.progress import ProgressPublisher
from apps.runs.importing.slots import ImportJob, NoFreeSlot, import_job
from apps.runs.importing.storing import discard_unfinished, preview, store
from apps.runs.importing.unchanged import finish_if_unchanged
from apps.runs.importing.workspace import workspace
from apps.runs.models import Upload
from apps.runs.storage.incoming import discard_incoming, incoming_bytes, incoming_files

logger = logging.getLogger(__name__)

MAX_ATTEMPTS = 3


def import_upload(upload_id: int) -> bool:
    """Imports the upload, and returns whether that has freed a slot for large imports.

    Safe to call twice, also at the same time.
    """
    with import_job() as job, suppress(NoFreeSlot):
        if Upload.objects.filter(pk=upload_id, is_large=True).exists():
            job.take_slot()
        if upload := claim(upload_id):
            job.listener = ProgressPublisher(upload)
            with renewing(upload), suppress(UploadClaimLost):
                _attempt(upload, job)
            # While it is pending, the files and rows are those of the worker that has taken it over.
            if not Upload.objects.filter(pk=upload_id, status__in=Upload.PENDING).exists():
                discard_unfinished(upload)
                discard_incoming(upload.pk)
    return job.is_large


def _attempt(upload: Upload, job: ImportJob) -> None:
    if upload.attempts > MAX_ATTEMPTS:
        _fail(
            upload, f"The import stopped {MAX_ATTEMPTS} times before it finished. The server's log says why."
        )
        return
    try:
        if finish_if_unchanged(upload):
            return
        job.watch(incoming_bytes(upload))
        while True:
            with suppress(NamingConflict):
                _import(upload, job)
                break
    except NoFreeSlot:
        requeue(upload)
        raise
    except (OperationalError, InterfaceError):
        raise  # not the files' fault: the sweep tries again
    except KeyLost:
        logger.warning("%s", lost_key_sentence(upload))
        _fail(upload, lost_key_sentence(upload))
    except OSError as error:
        if upload.attempts < MAX_ATTEMPTS:
            raise
        _fail(upload, f"The worker could not write its temporary files: {error.strerror}. Upload them again.")
    except Exception as error:
        if not held(upload).exists():
            return  # a cancel has taken its files away
        logger.exception("Upload %s could not be imported", upload.pk)
        _fail(
            upload,
            f"BenchHub failed while importing these files ({type(error).__name__}). Its log has the details.",
        )


def _import(upload: Upload, job: ImportJob) -> None:
    with workspace() as folder:
        prepared = job.timed(lambda: prepare(upload, incoming_files(upload, folder), folder, job))
        if upload.fields.get("dry_run"):
            preview(upload, prepared)
        else:
            store(upload, prepared, job)


def _fail(upload: Upload, detail: str) -> None:
    finish(upload, Upload.Status.FAILED, errors=[{"path": None, "detail": detail, "field": None}])
