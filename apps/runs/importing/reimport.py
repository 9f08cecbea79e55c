"""Reads kept files again with the current parsers. A stored run gets new results, and keeps all else."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from django.db import transaction

from apps.runs.experiments import lock_experiments, refresh_totals
from apps.runs.importing.drafts import UploadEntry
from apps.runs.importing.fields import experiment_slug
from apps.runs.importing.matching import match_drafts
from apps.runs.importing.pairing import pair
from apps.runs.importing.placements import RunPlacement
from apps.runs.importing.preparing import PreparedUpload, prepare
from apps.runs.importing.saving import Link, add_runs, replace_results
from apps.runs.importing.slots import ImportJob
from apps.runs.importing.storing import discard_unfinished, keep_recordings
from apps.runs.importing.upload_warnings import add_warnings
from apps.runs.importing.workspace import workspace
from apps.runs.models import Experiment, KeptFile, Run, Upload
from apps.runs.reanalysis import reanalyse_out_of_date
from apps.runs.storage.kept import checksum, keep, spool_kept
from apps.runs.storage.removal import remove_files
from apps.runs.storage.transactions import short_transactions


@dataclass
class ReimportResult:
    uploads: int = 0
    updated: int = 0
    added: int = 0
    problems: list[str] = field(default_factory=list)


def reimport_all(experiment: str | None = None) -> ReimportResult:
    uploads = Upload.objects.filter(files__committed=True).exclude(status__in=Upload.PENDING)
    if experiment:
        uploads = uploads.filter(runs__experiment__slug=experiment)
    outcome = ReimportResult()
    for upload_id in list(uploads.order_by("id").values_list("id", flat=True).distinct()):
        if upload := Upload.objects.filter(pk=upload_id).first():
            discard_unfinished(upload)
            with workspace() as folder:
                _Reimport(upload, outcome).run(folder)
            reanalyse_out_of_date(upload.runs.all(), budget_s=float("inf"))
            outcome.uploads += 1
    return outcome


class _Reimport:
    def __init__(self, upload: Upload, outcome: ReimportResult) -> None:
        self.upload, self.outcome = upload, outcome
        self.files = {file.path: file for file in upload.files.filter(committed=True).order_by("id")}
        # Those in the trash too, so that they come back as the others are.
        runs = Run.stored.filter(upload=upload).only("as_read", "paths", "upload_warnings")
        self.owned: dict[int | None, Run] = {run.pk: run for run in runs}
        self.unused = set(upload.files.filter(runs=None).values_list("path", flat=True))

    def run(self, folder: Path) -> None:
        files = self.files | self._logs_stored_before()
        sources = [spool_kept(file, folder, path) for path, file in files.items()]
        prepared = prepare(self.upload, sources, folder, ImportJob())
        self._refresh_files(prepared)
        as_read = {pk: RunPlacement.of_json(run.as_read) for pk, run in self.owned.items()}
        earlier, left = pair(prepared.drafts, self.upload.entries, as_read)
        with short_transactions() as checkpoint:
            for index, entry in earlier.items():
                # A run that is not this upload's was deleted, or was a duplicate: it does not come back.
                if run := self.owned.pop(entry["run_id"], None):
                    draft = prepared.drafts[index]
                    understood = self.unused & {*draft.parsed.paths, *draft.telemetry_paths}
                    replace_results(run, draft, [self.files[path] for path in understood])
                    self.outcome.updated += 1
                    checkpoint()
        run_ids = {index: entry["run_id"] for index, entry in earlier.items()}
        self._add_runs(prepared, run_ids, left)
        self.outcome.problems += [
            f"Run {pk} is no longer found in its file, and is left as it was." for pk in self.owned
        ]

    def _logs_stored_before(self) -> dict[str, KeptFile]:
        """Returns the files that this upload repeated and so did not keep, by their paths in it.

        They are read too, since the names of its own runs depend on them.
        """
        absent = {
            entry["path"]: entry["run_id"] for entry in self.upload.entries if entry["path"] not in self.files
        }
        return {
            path: file
            for path, run_id in absent.items()
            for run in Run.stored.filter(pk=run_id).only("paths")
            for file in run.files.filter(path=run.paths[0])[:1]
        }

    def _refresh_files(self, prepared: PreparedUpload) -> None:
        """Stores a file again if the current masking, or reading of settings, changes it."""
        for document in prepared.documents:
            old, settings = self.files.get(document.path), prepared.reading.configurations.get(document.path)
            if old and (old.sha256 != checksum(document) or settings not in (None, old.settings)):
                new = self.files[document.path] = keep(
                    self.upload, document, old.settings if settings is None else settings
                )
                with transaction.atomic():
                    Link.objects.filter(keptfile=old).update(keptfile=new)
                    KeptFile.objects.filter(pk=new.pk).update(committed=True)
                    KeptFile.objects.filter(pk=old.pk).update(committed=False)
        keep_recordings(prepared, self.files)
        remove_files(self.upload.files.filter(committed=False))

    def _add_runs(
        self, prepared: PreparedUpload, run_ids: Mapping[int, int | None], left: list[UploadEntry]
    ) -> None:
        """Stores the newly understood runs, and the entries of this reading."""
        upload, drafts, slug = self.upload, prepared.drafts, experiment_slug(self.upload.fields)
        touched = set(upload.runs.values_list("experiment", flat=True))
        fresh = [
            index for index, draft in enumerate(drafts) if index not in run_ids and draft.path in self.files
        ]
        # An upload that lies wholly in the trash gains none.
        is_deleted = not touched and Run.stored.filter(upload=upload).exists()
        matches = match_drafts(drafts, upload.fields) if fresh and not is_deleted else []
        new = [matches[index] for index in fresh if matches and matches[index].is_new]
        add_warnings(new, slug, prepared.reading.configurations)
        experiment = Experiment.objects.get_or_create(slug=slug)[0] if new else None
        touched |= {experiment.pk} if experiment else set()
        with short_transactions(lambda: lock_experiments(touched)) as checkpoint:
            if experiment:
                add_runs(new, experiment, upload, self.files, checkpoint)
            run_ids = {**{index: matches[index].run.run_id for index in fresh if matches}, **run_ids}
            entries = [drafts[index].entry(run_ids[index]) for index in sorted(run_ids)]
            status = Upload.Status.IMPORTED if new else upload.status
            Upload.objects.filter(pk=upload.pk).update(entries=entries + left, status=status)
            refresh_totals(touched)
        self.outcome.added += len(new)
