"""Adds telemetry files to stored runs whose log has been uploaded again with them."""

from collections.abc import Iterable, Mapping

from django.db import transaction

from apps.formats.files.documents import Document
from apps.runs.editing import REQUEST_BUDGET_S, mark_out_of_date
from apps.runs.models import KeptFile, Run
from apps.runs.reanalysis import reanalyse_out_of_date
from apps.runs.storage.kept import checksum
from apps.runs.storage.removal import release_files


def telemetry_files(run: Run) -> dict[str, KeptFile]:
    return {file.path: file for file in run.files.filter(recordings__isnull=False)}


def lacking(run: Run, documents: Iterable[Document]) -> list[str]:
    """Returns the paths of the documents whose content the run does not have yet."""
    wanted = [document for document in documents if document.path not in run.paths]
    held = {file.sha256 for file in telemetry_files(run).values()} if wanted else set()
    return [document.path for document in wanted if checksum(document) not in held]


def attach(run: Run, files: Mapping[str, KeptFile]) -> None:
    """Adds the files to the run, and analyses it again.

    Each replaces the file of the same path, which may have been uploaded while it was still being written.
    """
    stored = Run.objects.filter(pk=run.pk)
    with transaction.atomic():
        if not stored.select_for_update().exists():
            return
        replaced = {file.pk for path, file in telemetry_files(run).items() if path in files}
        KeptFile.objects.filter(pk__in=[file.pk for file in files.values()]).update(committed=True)
        run.files.remove(*replaced)
        run.files.add(*files.values())
        mark_out_of_date(stored)
    release_files(replaced)
    reanalyse_out_of_date(stored, REQUEST_BUDGET_S)
