"""Writes drafts as runs. Called within a transaction."""

from collections.abc import Mapping
from typing import Any

from django.utils import timezone

from apps.runs.beside.attaching import telemetry_files
from apps.runs.beside.copying import ask_for_histories
from apps.runs.beside.kept import save_copies
from apps.runs.findings import OUT_OF_DATE
from apps.runs.importing.drafts import PLACEMENT, Draft, current_placement
from apps.runs.models import Experiment, KeptFile, Run, StoredSeries, Upload


def add_run(
    draft: Draft, experiment: Experiment, upload: Upload, files: Mapping[str, KeptFile], warnings: list[str]
) -> Run:
    values = {**draft.values, "warnings": [*draft.values["warnings"], *warnings]}
    run = Run.objects.create(experiment=experiment, upload=upload, **values)
    _attach(run, draft, files)
    save_copies(run.pk, draft.copies)
    ask_for_histories(run)
    return run


def replace_results(run: Run, draft: Draft, upload: Upload, files: Mapping[str, KeptFile]) -> None:
    """Gives a stored run newly read results, and keeps its id and whatever users changed."""
    run = Run.objects.select_for_update(of=["self"]).select_related("experiment").get(pk=run.pk)
    values = dict(draft.values)
    current = current_placement(run)
    for name in PLACEMENT:
        if current[name] != run.as_read[name]:
            del values[name]
    values["labels"] = _merge_labels(run.as_read["labels"], run.labels, draft.values["labels"])
    if Run.objects.filter(identity=values["identity"]).exclude(pk=run.pk).exists():
        del values["identity"]  # a newer parser has made two runs alike; neither is dropped
    # The draft was analysed without this run's adjustments, and without the telemetry that it has kept.
    values["telemetry_due_at"] = timezone.now()
    values |= {"analysis_version": OUT_OF_DATE, "revision": run.revision + 1, "upload": upload}
    Run.objects.filter(pk=run.pk).update(**values)
    run.series.all().delete()
    # Telemetry may have come in an upload of its own. A reimport reads that of this one anew.
    others = [
        file
        for path, file in telemetry_files(run).items()
        if file.upload_id != upload.pk and (path not in draft.telemetry_paths or run.upload_id == upload.pk)
    ]
    run.files.set(others)
    _attach(
        run, draft, {**files, **{file.path: file for file in others if file.path in draft.telemetry_paths}}
    )


def _merge_labels(as_read: dict[str, Any], current: dict[str, Any], fresh: dict[str, Any]) -> dict[str, Any]:
    removed = as_read.keys() - current.keys()
    edited = {key: value for key, value in current.items() if as_read.get(key) != value}
    return {key: value for key, value in fresh.items() if key not in removed} | edited


def _attach(run: Run, draft: Draft, files: Mapping[str, KeptFile]) -> None:
    StoredSeries.objects.bulk_create(
        StoredSeries(run=run, client=client, **blobs._asdict()) for client, blobs in draft.series.items()
    )
    paths = {*draft.parsed.paths, *draft.parsed.configuration_paths, *draft.telemetry_paths}
    link = Run.files.through
    link.objects.bulk_create((link(run=run, keptfile=files[path]) for path in paths), ignore_conflicts=True)
