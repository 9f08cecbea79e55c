"""Stores an upload's runs over many short transactions. The last one shows them all at once."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from django.db import transaction
from django.db.models import Max, Q

from apps.formats.files.documents import Document
from apps.formats.names.coverage import coverage
from apps.formats.parallel import SERIAL, ForkPool
from apps.runs.experiments import lock_experiments, refresh_totals
from apps.runs.importing.claim import begin_finishing, check_held, finish, held
from apps.runs.importing.columns import previewed_run
from apps.runs.importing.fields import experiment_slug
from apps.runs.importing.matching import DraftMatch, match_drafts
from apps.runs.importing.naming import remember
from apps.runs.importing.preparing import PreparedUpload
from apps.runs.importing.saving import add_runs, complete_run
from apps.runs.importing.slots import ImportJob
from apps.runs.importing.upload_warnings import add_warnings
from apps.runs.models import Experiment, KeptFile, Run, Upload
from apps.runs.reanalysis import reanalyse_out_of_date
from apps.runs.run_telemetry.attaching import attach, lacking
from apps.runs.run_telemetry.kept import pack, save_file
from apps.runs.storage.kept import keep
from apps.runs.storage.previews import pack_preview, pack_unnamed
from apps.runs.storage.removal import release_files, remove_files, remove_runs
from apps.runs.storage.transactions import short_transactions
from apps.runs.trash.moving import trash_runs

# So many unfinished runs are completed in the transaction that shows the new ones, and the rest just after.
COMPLETED_AT_ONCE = 30


class ConcurrentChange(Exception):
    """The runs or the experiment that the drafts were matched with have changed meanwhile."""


def preview(upload: Upload, prepared: PreparedUpload) -> None:
    """Finishes a dry run: stores what would be imported with the upload, and no run."""
    matches = match_drafts(prepared.drafts, upload.fields)
    outcome = _outcome(upload, prepared, matches)
    runs = [previewed_run(match) for match in _distinct(matches)]
    status = Upload.Status.PREVIEWED if runs else Upload.Status.FAILED
    unnamed = None if upload.fields.get("merge") else pack_unnamed(prepared.reading.unnamed)
    finish(upload, status, preview=pack_preview(runs), unnamed=unnamed, **outcome)


def store(upload: Upload, prepared: PreparedUpload, job: ImportJob) -> None:
    """Stores the upload's runs and files, and starts again if another writer got there first."""
    while True:
        with transaction.atomic():
            check_held(upload)  # or it would discard its successor's work
        discard_unfinished(upload)
        with suppress(ConcurrentChange):
            _store(upload, prepared, job)
            return


def discard_unfinished(upload: Upload) -> None:
    """Removes what an attempt wrote and never showed."""
    hidden = Run.stored.filter(upload=upload, upload__status__in=Upload.HIDING)
    if hidden.exists():
        remove_runs(hidden)
    remove_files(upload.files.filter(committed=False))


def keep_recordings(prepared: PreparedUpload, files: Mapping[str, KeptFile], pool: ForkPool = SERIAL) -> None:
    recordings = prepared.telemetry.recordings
    paths = [path for path in recordings if path in files]
    packed = pool.map(lambda path: list(map(pack, recordings[path])), paths)
    for path, own in zip(paths, packed, strict=True):
        save_file(files[path], own)


def _distinct(matches: Sequence[DraftMatch]) -> list[DraftMatch]:
    firsts: dict[object, DraftMatch] = {}
    for match in matches:
        firsts.setdefault(match.run, match)
    return list(firsts.values())


def _outcome(upload: Upload, prepared: PreparedUpload, matches: Sequence[DraftMatch]) -> dict[str, Any]:
    """Returns the upload's report, as values of its columns."""
    return {
        "warnings": add_warnings(matches, experiment_slug(upload.fields), prepared.reading.configurations),
        "errors": [asdict(problem) for problem in prepared.problems],
        "skipped": [asdict(kind) for kind in prepared.reading.skipped],
        "design": prepared.reading.design and asdict(prepared.reading.design),
        "coverage": coverage(match.draft.parsed for match in _distinct(matches)).as_json(),
        "tables": [asdict(table) for table in prepared.reading.tables],
    }


def _store(upload: Upload, prepared: PreparedUpload, job: ImportJob) -> None:
    concurrent = _unfinished_uploads()
    matches = match_drafts(prepared.drafts, upload.fields)
    outcome = _outcome(upload, prepared, matches)
    written = [match for match in matches if match.is_new or match.is_continued]
    additions = _new_telemetry(prepared, matches)
    documents = _worth_keeping(prepared, written, {path for _, paths in additions for path in paths})
    files = {
        document.path: keep(upload, document, prepared.reading.configurations.get(document.path))
        for document in job.counting("storing", documents, "file")
    }
    keep_recordings(prepared, files, job.pool)
    begin_finishing(upload)
    for run, paths in additions:  # ahead of the rest, so that the reply has their causes
        attach(run, {path: files[path] for path in paths})

    status = Upload.Status
    final = status.IMPORTED if written or additions else status.DUPLICATE if matches else status.FAILED
    continued = [match for match in written if match.is_continued]
    # A run that has been moved to another experiment is completed there.
    slug = experiment_slug(upload.fields)
    experiment = _TargetExperiment(
        upload, is_needed=any(match.run.placement.experiment == slug for match in written)
    )
    with short_transactions(experiment.lock) as checkpoint:
        if experiment.stored:
            add_runs(
                [match for match in written if match.is_new], experiment.stored, upload, files, checkpoint
            )
        held(upload).update(entries=[match.draft.entry(match.run.run_id) for match in matches], **outcome)
        checkpoint()
        if written and _has_concurrent_change(concurrent, written, upload):
            raise ConcurrentChange
        if experiment.stored:
            remember(experiment.stored, prepared.reading.naming)
        if final != status.DUPLICATE:
            KeptFile.objects.filter(upload=upload, committed=False).update(committed=True)
        finish(upload, final)
        released = [complete_run(match, upload, files) for match in continued[:COMPLETED_AT_ONCE]]
        if experiment.stored:
            _trash_absorbed(continued, experiment.stored, upload)
        refresh_totals([experiment.stored.pk] if experiment.stored else [])
    if continued:
        _complete_the_rest(upload, continued, files, released)


def _trash_absorbed(continued: Sequence[DraftMatch], experiment: Experiment, upload: Upload) -> None:
    ids = [run.run_id for match in continued for run in match.absorbed]
    if (runs := Run.objects.filter(experiment=experiment, pk__in=ids)).exists():
        trash_runs(experiment, runs, f"upload {upload.pk}")


def _complete_the_rest(
    upload: Upload, continued: Sequence[DraftMatch], files: Mapping[str, KeptFile], released: list[set[int]]
) -> None:
    with short_transactions() as checkpoint:
        for match in continued[COMPLETED_AT_ONCE:]:
            released.append(complete_run(match, upload, files))
            checkpoint()
    release_files(set().union(*released), {match.run.upload_id or 0 for match in continued})
    if moved_to := {match.run.placement.experiment for match in continued} - {experiment_slug(upload.fields)}:
        refresh_totals(Experiment.objects.filter(slug__in=moved_to).values_list("id", flat=True))
    reanalyse_out_of_date(upload.runs.all(), budget_s=10)


class _TargetExperiment:
    """The upload's experiment, which is created with its first run."""

    def __init__(self, upload: Upload, is_needed: bool) -> None:
        self._upload, self._is_needed = upload, is_needed
        self.stored: Experiment | None = None

    def lock(self) -> None:
        if self._is_needed:
            slug = experiment_slug(self._upload.fields)
            self.stored = self.stored or Experiment.objects.get_or_create(slug=slug)[0]
            if not lock_experiments([self.stored.pk]):
                raise ConcurrentChange  # it has gone to the trash
        check_held(self._upload)


def _unfinished_uploads() -> Q:
    """Returns a filter for the uploads that may yet add runs."""
    latest = Upload.objects.aggregate(latest=Max("id"))["latest"]
    pending = Upload.objects.filter(status__in=Upload.PENDING).values_list("id", flat=True)
    return Q(pk__gt=latest) | Q(pk__in=list(pending))


def _has_concurrent_change(concurrent: Q, written: Sequence[DraftMatch], upload: Upload) -> bool:
    """Whether an equal upload has finished first, or a run to be completed has changed."""
    slug = experiment_slug(upload.fields)
    finished = Upload.objects.filter(concurrent, status=Upload.Status.IMPORTED).values_list("id", "fields")
    if ids := [pk for pk, fields in finished if experiment_slug(fields) == slug]:
        digests = Run.objects.filter(upload__in=ids).values_list("digest", flat=True)
        if not {match.draft.digest for match in written}.isdisjoint(digests):
            return True
    return not all(
        Run.objects.filter(pk=match.run.run_id or 0, digest=match.run.digest).exists()
        for match in [match for match in written if match.is_continued][:COMPLETED_AT_ONCE]
    )


def _new_telemetry(prepared: PreparedUpload, matches: Sequence[DraftMatch]) -> list[tuple[Run, list[str]]]:
    """Returns each stored run that has come again with new telemetry, and the paths of that."""
    documents = {document.path: document for document in prepared.documents}
    return [
        (run, paths)
        for match in matches
        if match.draft.telemetry_paths and match.run.run_id and not match.is_continued
        for run in Run.objects.filter(pk=match.run.run_id).only("paths")
        if (paths := lacking(run, (documents[path] for path in match.draft.telemetry_paths)))
    ]


def _worth_keeping(
    prepared: PreparedUpload, written: Sequence[DraftMatch], new_telemetry: Collection[str]
) -> list[Document]:
    """Returns the files of new runs, and those that gave no run, which a newer parser may understand."""
    if prepared.drafts and not written:
        return [document for document in prepared.documents if document.path in new_telemetry]
    stored_before = {
        path for draft in prepared.drafts for path in (*draft.parsed.paths, *draft.telemetry_paths)
    }
    stored_before -= {
        path for match in written for path in (*match.draft.parsed.paths, *match.draft.telemetry_paths)
    }
    stored_before -= set(new_telemetry)
    return [document for document in prepared.documents if document.path not in stored_before]
