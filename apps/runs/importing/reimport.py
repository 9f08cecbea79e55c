"""Reads kept files again with the current parsers."""

import tempfile
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from django.db import transaction

from apps.runs.experiments import lock_experiments, refresh_totals
from apps.runs.findings import catch_up
from apps.runs.importing.drafts import Draft
from apps.runs.importing.fields import experiment_slug
from apps.runs.importing.importer import Prepared, keep_recordings, prepare
from apps.runs.importing.matching import StoredTwins
from apps.runs.importing.saving import add_run, replace_results
from apps.runs.models import Experiment, KeptFile, Upload
from apps.runs.storage.kept import checksum, keep, spool_kept

Entry = dict[str, Any]


@dataclass
class Outcome:
    uploads: int = 0
    updated: int = 0
    added: int = 0
    problems: list[str] = field(default_factory=list)


def reimport_all(experiment: str | None = None) -> Outcome:
    uploads = Upload.objects.filter(files__committed=True)
    if experiment:
        uploads = uploads.filter(runs__experiment__slug=experiment)
    outcome = Outcome()
    for upload_id in list(uploads.distinct().order_by("id").values_list("id", flat=True)):
        if upload := Upload.objects.filter(pk=upload_id).first():
            with tempfile.TemporaryDirectory(prefix="benchhub-import-") as folder:
                prepared = prepare(upload, spool_kept(upload, Path(folder)), Path(folder))
                _apply(upload, prepared, _refresh_files(upload, prepared), outcome)
            catch_up(upload.runs.all(), budget_s=float("inf"))
            outcome.uploads += 1
    return outcome


def _refresh_files(upload: Upload, prepared: Prepared) -> dict[str, KeptFile]:
    """Keeps a file anew only if today's masking changes it."""
    before = {file.path: file for file in upload.files.filter(committed=True)}
    files = {}
    for document in prepared.documents:
        settings = prepared.reading.configurations.get(document.path)
        file = before.get(document.path)
        is_current = file and file.sha256 == checksum(document) and file.settings == settings
        files[document.path] = file if file and is_current else keep(upload, document, settings)
    keep_recordings(prepared, files)
    return files


@transaction.atomic
def _apply(upload: Upload, prepared: Prepared, files: dict[str, KeptFile], outcome: Outcome) -> None:
    touched = set(upload.runs.values_list("experiment", flat=True))
    lock_experiments(touched)
    _commit_files(upload, files)
    owned = {run.pk: run for run in upload.runs.only("id")}
    earlier, unmatched = _pair(prepared.drafts, upload.entries)
    twins = StoredTwins(prepared.drafts)
    entries = []
    for index, draft in enumerate(prepared.drafts):
        if index in earlier:
            # A run that is not this upload's was deleted, or was a duplicate: it does not come back.
            run_id = earlier[index]["run_id"]
            if run := owned.pop(run_id, None):
                replace_results(run, draft, upload, files)
                outcome.updated += 1
        elif twin := twins.same_run(draft):
            run_id = twin.pk
        else:
            experiment = Experiment.objects.get_or_create(slug=experiment_slug(upload.fields))[0]
            run = add_run(draft, experiment, upload, files, twins.copy_warning(draft))
            twins.add(run)
            touched.add(experiment.pk)
            run_id = run.pk
            outcome.added += 1
        entries.append(draft.entry(run_id))
    outcome.problems += [
        f"Run {run_id} is no longer found in its file, and is left as it was." for run_id in owned
    ]
    status = Upload.Status.IMPORTED if upload.runs.exists() else upload.status
    Upload.objects.filter(pk=upload.pk).update(entries=entries + unmatched, status=status)
    refresh_totals(touched)


def _commit_files(upload: Upload, files: dict[str, KeptFile]) -> None:
    for file in files.values():
        if not file.committed:
            for outdated in upload.files.filter(path=file.path, committed=True):
                file.runs.add(*outdated.runs.values_list("id", flat=True))
                outdated.delete()
            KeptFile.objects.filter(pk=file.pk).update(committed=True)


def _pair(drafts: Sequence[Draft], entries: Sequence[Entry]) -> tuple[dict[int, Entry], list[Entry]]:
    """Each draft's entry of the last reading, and the entries left over.

    Equal results come first, so that a newly understood run does not shift the others' ids.
    """
    keys: tuple[Callable[[Entry], Hashable], ...] = (
        lambda entry: (entry["path"], entry["digest"]),
        lambda entry: (entry["path"], entry["tool"], entry["position"]),
    )
    paired: dict[int, Entry] = {}
    left = list(entries)
    for key in keys:
        waiting = defaultdict(list)
        for entry in reversed(left):
            waiting[key(entry)].append(entry)
        for index, draft in enumerate(drafts):
            if index not in paired and (candidates := waiting[key(draft.entry(None))]):
                paired[index] = candidates.pop()
        left = [entry for group in waiting.values() for entry in reversed(group)]
    return paired, left
