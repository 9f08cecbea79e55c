"""Deletes runs, files and uploads for good, a few rows at a time. What a crash leaves, a repeat finishes."""

import math
import time
from collections.abc import Callable, Collection

from django.db.models import QuerySet

from apps.runs.models import KeptChunk, KeptFile, Run, Upload
from apps.runs.storage.incoming import CHUNKS_AT_ONCE, discard_incoming
from apps.runs.storage.transactions import batches, short_transactions

RUNS_AT_ONCE = 50


def remove_runs(runs: QuerySet[Run], deadline: float = math.inf) -> bool:
    """Deletes the runs, and the files and uploads that only they need. Returns False if time ran out."""
    with short_transactions() as checkpoint:
        while batch := list(runs.values_list("id", "upload")[:RUNS_AT_ONCE]):
            if time.monotonic() > deadline:
                return False
            run_ids, upload_ids = zip(*batch, strict=True)
            file_ids = set(KeptFile.objects.filter(runs__in=run_ids).values_list("id", flat=True))
            Run.stored.filter(pk__in=run_ids).only("id").delete()
            _release(file_ids, set(upload_ids), checkpoint)
            checkpoint()
    return True


def release_files(file_ids: Collection[int], upload_ids: Collection[int] = ()) -> None:
    """Removes those of the files and uploads that no run needs, in the trash or out of it."""
    with short_transactions() as checkpoint:
        _release(file_ids, upload_ids, checkpoint)


def remove_files(files: QuerySet[KeptFile]) -> None:
    if files.exists():
        with short_transactions() as checkpoint:
            _remove_files(files, checkpoint)


def remove_upload(upload_id: int) -> None:
    remove_runs(Run.stored.filter(upload=upload_id))
    discard_incoming(upload_id)
    remove_files(KeptFile.objects.filter(upload=upload_id, runs=None))
    # It may have brought telemetry to the runs of another.
    Upload.objects.filter(pk=upload_id, files=None).only("id").delete()


def _release(file_ids: Collection[int], upload_ids: Collection[int], checkpoint: Callable[[], None]) -> None:
    # An import that has not finished is still to link its files.
    for some in batches(list(file_ids)):
        _remove_files(KeptFile.objects.filter(pk__in=some, runs=None, committed=True), checkpoint)
    for upload_id in upload_ids:
        files = KeptFile.objects.filter(upload=upload_id)
        if Run.stored.filter(upload=upload_id).exists() or files.filter(runs__isnull=False).exists():
            continue
        if (imported := Upload.objects.filter(pk=upload_id, status=Upload.Status.IMPORTED)).exists():
            _remove_files(files, checkpoint)
            imported.only("id").delete()


def _remove_files(files: QuerySet[KeptFile], checkpoint: Callable[[], None]) -> None:
    for file_ids in batches(list(files.values_list("id", flat=True))):
        # Half a file must not be read again.
        KeptFile.objects.filter(pk__in=file_ids).update(committed=False)
        chunk_ids = list(KeptChunk.objects.filter(file__in=file_ids).values_list("id", flat=True))
        for some in batches(chunk_ids, CHUNKS_AT_ONCE):
            KeptChunk.objects.filter(pk__in=some).delete()
            checkpoint()
        KeptFile.objects.filter(pk__in=file_ids).only("id").delete()
