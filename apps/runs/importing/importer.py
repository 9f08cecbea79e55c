"""Imports one upload: all the reading first, then one transaction that stores every run or none."""

import logging
import tempfile
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import orjson
from django.db import InterfaceError, OperationalError, transaction

from apps.formats.coverage import coverage
from apps.formats.documents import Document, SourceFile
from apps.formats.reading import Reading, unpack
from apps.recordings.belonging import Belonging
from apps.recordings.files import read_with_telemetry
from apps.runs.beside.attaching import attach, lacking
from apps.runs.beside.kept import save_file
from apps.runs.experiments import lock_experiments, refresh_totals
from apps.runs.findings import catch_up
from apps.runs.importing.claim import ClaimLost, claim, finish, renewing
from apps.runs.importing.drafts import Draft, draft_runs
from apps.runs.importing.fields import experiment_slug, read_options
from apps.runs.importing.matching import StoredTwins, find_continued
from apps.runs.importing.saving import add_run, replace_results
from apps.runs.models import Experiment, KeptFile, Run, Upload
from apps.runs.storage.incoming import discard_incoming, spool_incoming
from apps.runs.storage.kept import keep
from apps.runs.storage.removal import release_files

logger = logging.getLogger(__name__)

MOST_ATTEMPTS = 3
BOOKKEEPING = ("as_read", "digest", "identity", "position", "stalled", "stall_spans", "telemetry_due_at")


@dataclass(frozen=True)
class Prepared:
    documents: tuple[Document, ...]
    reading: Reading
    drafts: list[Draft]
    outcome: dict[str, Any]  # of Upload's columns
    telemetry: Belonging


def prepare(upload: Upload, sources: Sequence[SourceFile], folder: Path) -> Prepared:
    (folder / "unpacked").mkdir()
    unpacked = unpack(sources, folder / "unpacked")
    reading, telemetry = read_with_telemetry(
        unpacked.documents, read_options(upload.fields), upload.fields.get("hosts", [])
    )
    outcome = {
        "errors": [asdict(problem) for problem in (*unpacked.problems, *reading.problems)],
        "coverage": asdict(coverage(reading.runs)),
        "tables": [asdict(table) for table in reading.tables],
    }
    drafts = draft_runs(reading.runs, upload.fields, telemetry)
    return Prepared(unpacked.documents, reading, drafts, outcome, telemetry)


def import_upload(upload_id: int) -> None:
    """Safe to call twice, also at the same time."""
    upload = claim(upload_id)
    if upload is None:
        return
    try:
        with renewing(upload):
            _attempt(upload)
    except ClaimLost:
        return
    upload.files.filter(committed=False).delete()
    discard_incoming(upload.pk)


def _attempt(upload: Upload) -> None:
    if upload.attempts > MOST_ATTEMPTS:
        _fail(
            upload, f"The import stopped {MOST_ATTEMPTS} times before it finished. The server's log says why."
        )
        return
    try:
        with tempfile.TemporaryDirectory(prefix="benchhub-import-") as folder:
            prepared = prepare(upload, spool_incoming(upload, Path(folder)), Path(folder))
            (_preview if upload.fields.get("dry_run") else _store)(upload, prepared)
    except (ClaimLost, OperationalError, InterfaceError):
        raise  # not the files' fault: the sweep tries again
    except OSError as error:
        if upload.attempts < MOST_ATTEMPTS:
            raise
        _fail(upload, f"The worker could not write its temporary files: {error.strerror}. Upload them again.")
    except Exception as error:
        logger.exception("Upload %s could not be imported", upload.pk)
        _fail(
            upload,
            f"BenchHub failed while importing these files ({type(error).__name__}). Its log has the details.",
        )


def _fail(upload: Upload, detail: str) -> None:
    finish(upload, Upload.Status.FAILED, errors=[{"path": None, "detail": detail, "field": None}])


def _preview(upload: Upload, prepared: Prepared) -> None:
    twins = StoredTwins(prepared.drafts)
    runs = []
    for draft in prepared.drafts:
        values = {name: value for name, value in draft.values.items() if name not in BOOKKEEPING}
        stored = twins.same_run(draft)
        runs.append(
            {"id": stored and stored.pk, "url": None, "experiment": experiment_slug(upload.fields), **values}
        )
    status = Upload.Status.PREVIEWED if runs else Upload.Status.FAILED
    finish(upload, status, previewed_runs=orjson.loads(orjson.dumps(runs)), **prepared.outcome)


def _store(upload: Upload, prepared: Prepared) -> None:
    twins = StoredTwins(prepared.drafts)
    known = {index: run for index, draft in enumerate(prepared.drafts) if (run := twins.same_run(draft))}
    fresh = [draft for index, draft in enumerate(prepared.drafts) if index not in known]
    documents = {document.path: document for document in prepared.documents}
    additions = [
        (run, paths)
        for index, run in known.items()
        if (paths := lacking(run, (documents[path] for path in prepared.drafts[index].telemetry_paths)))
    ]
    files = {
        document.path: keep(upload, document, prepared.reading.configurations.get(document.path))
        for document in _worth_keeping(prepared, fresh, {path for _, paths in additions for path in paths})
    }
    keep_recordings(prepared, files)
    for run, paths in additions:  # ahead of the rest, so that the reply has their causes
        attach(run, {path: files[path] for path in paths})
    slug = experiment_slug(upload.fields)
    continued = find_continued(fresh, slug, {run.pk for run in known.values()})
    with transaction.atomic():
        stored, added = _add_runs(upload, fresh, continued, files)
        added |= bool(additions)
        new_runs = iter(stored)
        entries = [
            draft.entry((known.get(index) or next(new_runs)).pk)
            for index, draft in enumerate(prepared.drafts)
        ]
        status = (
            Upload.Status.IMPORTED if added else Upload.Status.DUPLICATE if entries else Upload.Status.FAILED
        )
        if status != Upload.Status.DUPLICATE:
            KeptFile.objects.filter(pk__in=[file.pk for file in files.values()]).update(committed=True)
        finish(upload, status, entries=entries, **prepared.outcome)
        refresh_totals({run.experiment_id for run in stored})
    if continued:
        catch_up(upload.runs.all(), budget_s=10)


def keep_recordings(prepared: Prepared, files: dict[str, KeptFile]) -> None:
    for path, recordings in prepared.telemetry.recordings.items():
        if path in files:
            save_file(files[path], recordings)


def _worth_keeping(prepared: Prepared, fresh: Sequence[Draft], new_telemetry: set[str]) -> list[Document]:
    """The files of new runs, and those that gave no run, which a newer parser may understand."""
    if prepared.drafts and not fresh:
        return [document for document in prepared.documents if document.path in new_telemetry]
    stored_before = {
        path for draft in prepared.drafts for path in (*draft.parsed.paths, *draft.telemetry_paths)
    }
    stored_before -= {path for draft in fresh for path in (*draft.parsed.paths, *draft.telemetry_paths)}
    stored_before -= new_telemetry
    return [document for document in prepared.documents if document.path not in stored_before]


def _add_runs(
    upload: Upload, drafts: Sequence[Draft], continued: dict[int, Run], files: dict[str, KeptFile]
) -> tuple[list[Run], bool]:
    """Each draft's run, and whether anything was written."""
    if not drafts:
        return [], False
    experiment = Experiment.objects.get_or_create(slug=experiment_slug(upload.fields))[0]
    lock_experiments([experiment.pk])
    twins = StoredTwins(drafts)  # again, now that no equal upload can come between
    runs, added = [], False
    for index, draft in enumerate(drafts):
        if (run := twins.same_run(draft)) is None:
            added = True
            if run := continued.get(index):
                earlier_files = set(run.files.values_list("id", flat=True))
                replace_results(run, draft, upload, files)
                release_files(earlier_files, {run.upload_id})
            else:
                run = add_run(draft, experiment, upload, files, twins.copy_warning(draft))
                twins.add(run)
        runs.append(run)
    return runs, added
