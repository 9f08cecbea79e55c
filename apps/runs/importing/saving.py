"""Writes drafts as runs. Call its functions within a transaction."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any

from django.db.models import F
from django.utils import timezone

from apps.runs.importing.columns import result_columns, run_columns
from apps.runs.importing.drafts import RunDraft
from apps.runs.importing.matching import DraftMatch
from apps.runs.importing.placements import PLACEMENT, RunPlacement
from apps.runs.models import Experiment, KeptFile, Run, StoredSeries, Upload
from apps.runs.reanalysis import OUT_OF_DATE
from apps.runs.regrouping.replay import note_regrouped
from apps.runs.run_telemetry.attaching import telemetry_files
from apps.runs.run_telemetry.copying import schedule_history_fetches
from apps.runs.run_telemetry.kept import save_copies
from apps.runs.storage.incoming import CHUNK_BYTES
from apps.runs.storage.transactions import ROWS_AT_ONCE

LINKS_AT_ONCE = 2000

Link = Run.files.through


def add_runs(
    matches: Sequence[DraftMatch],
    experiment: Experiment,
    upload: Upload,
    files: Mapping[str, KeptFile],
    checkpoint: Callable[[], None],
) -> None:
    """Stores the matches as new runs, and gives each `match.run` its id."""
    for batch in _batches(matches):
        runs = Run.stored.bulk_create(
            Run(experiment=experiment, upload=upload, **run_columns(match)) for match in batch
        )
        drafts = {run.pk: match.draft for run, match in zip(runs, batch, strict=True)}
        _add_series(drafts)
        note_regrouped(runs, (draft.parsed for draft in drafts.values()))
        _link({pk: [files[path] for path in _paths(draft)] for pk, draft in drafts.items()})
        for run, match in zip(runs, batch, strict=True):
            match.run.run_id = run.pk
            save_copies(run.pk, match.draft.copies)
            if run.hosts and run.started_at:
                schedule_history_fetches(run)
        checkpoint()


def complete_run(match: DraftMatch, upload: Upload, files: Mapping[str, KeptFile]) -> set[int]:
    """Gives an unfinished run its whole output, and keeps its id and edits. Returns its earlier files."""
    runs = Run.objects.select_for_update(of=["self"]).select_related("experiment")
    if (run := runs.filter(pk=match.run.run_id or 0, digest=match.run.digest).first()) is None:
        return set()
    draft, values = match.draft, run_columns(match)
    current, as_read = RunPlacement.of_run(run), RunPlacement.of_json(run.as_read)
    for name in PLACEMENT:
        if getattr(current, name) != getattr(as_read, name):
            del values[name]
    _replace(run.pk, draft, values | {"upload": upload, "renewed_at": timezone.now()})
    earlier = set(run.files.values_list("id", flat=True))
    # Telemetry may have come in an upload of its own.
    run.files.set([file for path, file in telemetry_files(run).items() if path not in draft.telemetry_paths])
    _link({run.pk: [files[path] for path in _paths(draft)]})
    return earlier


def replace_results(run: Run, draft: RunDraft, new_files: Collection[KeptFile]) -> None:
    """Gives a stored run what a newer parser reads in its files."""
    warnings = [*draft.parsed.warnings, *run.upload_warnings]
    _replace(run.pk, draft, result_columns(draft) | {"warnings": warnings})
    _link({run.pk: new_files})


def _replace(run_id: int, draft: RunDraft, values: Mapping[str, Any]) -> None:
    # The draft was analysed without this run's adjustments, and without the telemetry that it has kept.
    again = {
        "analysis_version": OUT_OF_DATE,
        "revision": F("revision") + 1,
        "telemetry_due_at": timezone.now(),
    }
    if Run.stored.filter(pk=run_id).update(**{**values, **again}):
        StoredSeries.objects.filter(run=run_id).delete()
        _add_series({run_id: draft})


def _paths(draft: RunDraft) -> set[str]:
    return {*draft.parsed.paths, *draft.parsed.configuration_paths, *draft.telemetry_paths}


def _add_series(drafts: Mapping[int, RunDraft]) -> None:
    StoredSeries.objects.bulk_create(
        StoredSeries(run_id=run_id, client=client, **blobs._asdict())
        for run_id, draft in drafts.items()
        for client, blobs in draft.series.items()
    )


def _link(files: Mapping[int, Collection[KeptFile]]) -> None:
    links = (Link(run_id=run_id, keptfile_id=file.pk) for run_id, own in files.items() for file in own)
    Link.objects.bulk_create(links, ignore_conflicts=True)


def _batches(matches: Sequence[DraftMatch]) -> Iterator[list[DraftMatch]]:
    """Splits the matches into batches that each take a fraction of a second to write."""
    batch, load = [], 0.0
    for match in matches:
        draft = match.draft
        size_bytes = sum(len(blob) for blobs in draft.series.values() for blob in blobs)
        size_bytes += sum(len(copy.columns) for _, copy in draft.copies)
        batch.append(match)
        load += 1 / ROWS_AT_ONCE + size_bytes / CHUNK_BYTES + len(_paths(draft)) / LINKS_AT_ONCE
        if load >= 1:
            yield batch
            batch, load = [], 0.0
    if batch:
        yield batch
