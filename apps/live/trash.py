"""A live run follows its runs into the trash and out of it. One that gave no run follows its experiment."""

from collections.abc import Iterator
from enum import IntEnum

from django.db.models import QuerySet

from apps.live.models import LiveRun, Piece
from apps.runs.importing.fields import experiment_slug
from apps.runs.models import Run, TrashEntry, Upload
from apps.runs.storage.transactions import batches, short_transactions

LIVE_RUNS_AT_ONCE = 500
WITH_RUNS = (Upload.Status.IMPORTED, Upload.Status.DUPLICATE)


class TrashState(IntEnum):
    """Whether a live run is shown. Of several runs the highest counts, since the output holds them all."""

    SHOWN = 0
    TRASHED = 1
    GONE = 2


def shown(lives: QuerySet[LiveRun]) -> QuerySet[LiveRun]:
    """Leave out the live runs whose runs are in the trash or deleted."""
    return lives.exclude(pk__in=[pk for pk, state in _trash_states(lives) if state != TrashState.SHOWN])


def remove_emptied(**_: object) -> None:
    """Delete the live runs whose runs or experiment have been emptied from the trash."""
    _remove([pk for pk, state in _trash_states(LiveRun.objects.all()) if state == TrashState.GONE])


def remove_orphans() -> None:
    """Delete the live runs whose upload is gone."""
    _remove(list(LiveRun.objects.filter(is_handed_over=True, upload=None).values_list("id", flat=True)))


def _remove(ids: list[int]) -> None:
    if not ids:
        return
    with short_transactions() as checkpoint:
        for pk in ids:
            ended = LiveRun.objects.filter(pk=pk, is_handed_over=True)  # its client may have come back
            for some in batches(list(Piece.objects.filter(live_run__in=ended).values_list("id", flat=True))):
                Piece.objects.filter(pk__in=some).delete()
                checkpoint()
            ended.delete()
            checkpoint()


def _trash_states(lives: QuerySet[LiveRun]) -> Iterator[tuple[int, TrashState]]:
    """Yields the id and trash state of each finished live run. Unfinished ones will still give new runs."""
    ended = lives.filter(is_handed_over=True).exclude(upload__status__in=Upload.PENDING)
    rows = list(ended.values_list("id", "fields", "heard_at", "upload__status", "upload__entries"))
    if not rows:
        return
    experiments = list(TrashEntry.objects.filter(whole_experiment=True).order_by("id"))
    by_experiment = {entry.experiment_id: _trash_state_of(entry.emptied) for entry in experiments}
    for some in batches(rows, LIVE_RUNS_AT_ONCE):
        # By the entries, since a run may have been stored by an earlier upload.
        run_ids = {
            pk: [entry["run_id"] for entry in entries if entry["run_id"]] if status in WITH_RUNS else []
            for pk, _, _, status, entries in some
        }
        runs = Run.stored.filter(pk__in=[run_id for own in run_ids.values() for run_id in own])
        by_run = {
            pk: max(_trash_state_of(emptied), by_experiment.get(experiment, TrashState.SHOWN))
            for pk, emptied, experiment in runs.values_list("id", "trash_entry__emptied", "experiment")
        }
        for pk, fields, heard_at, status, _ in some:
            if status is None:
                yield pk, TrashState.GONE
            elif run_ids[pk]:
                yield pk, max(by_run.get(run_id, TrashState.GONE) for run_id in run_ids[pk])
            else:
                # A slug may be used again, so it belongs to the first experiment deleted after it.
                slug = experiment_slug(fields)
                later = (one for one in experiments if one.slug == slug and one.deleted_at >= heard_at)
                yield pk, _trash_state_of(next((one.emptied for one in later), None))


def _trash_state_of(emptied: bool | None) -> TrashState:
    """Returns the state for a trash entry's `emptied`, which is None without an entry."""
    return TrashState.SHOWN if emptied is None else TrashState.GONE if emptied else TrashState.TRASHED
