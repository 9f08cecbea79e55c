"""Moves runs and experiments into the trash, and back."""

import itertools
from collections import Counter
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.http import Http404
from django.utils import timezone

from apps.accounts.actor import Actor
from apps.accounts.audit import record
from apps.analysis.quantities import counted
from apps.runs.experiments import lock_experiments, refresh_totals
from apps.runs.importing.partial_runs import overlapping
from apps.runs.importing.placements import RunPlacement
from apps.runs.models import Experiment, Run, TrashEntry
from apps.runs.trash.consequences import by_variant

# In one entry, so that moving them is a short transaction.
MAX_RUNS = 2000


class NotRestorable(Exception):
    """The entry cannot be restored. The message is shown to the user."""


@dataclass(frozen=True)
class Restored:
    experiment: Experiment
    detail: str


def in_trash() -> QuerySet[TrashEntry]:
    return TrashEntry.objects.filter(emptied=False)


def runs_in(entry: TrashEntry) -> QuerySet[Run]:
    """Returns the entry's runs. An experiment's include those that went to the trash before it."""
    if entry.whole_experiment:
        return Run.stored.filter(experiment=entry.experiment_id)
    return Run.stored.filter(trash_entry=entry)


@transaction.atomic
def trash_runs(experiment: Experiment, runs: QuerySet[Run], actor: Actor | str) -> TrashEntry:
    lock_experiments([experiment.pk])
    runs = runs.filter(experiment=experiment)
    if not (variants := list(runs.values_list("variant", flat=True))):
        raise Http404("Those runs have been moved or deleted meanwhile.")
    entry = _add_entry(experiment, actor, description=by_variant(variants), run_count=len(variants))
    runs.update(trash_entry=entry)
    refresh_totals([experiment.pk])
    return entry


@transaction.atomic
def trash_experiment(experiment: Experiment, actor: Actor) -> TrashEntry:
    if not (locked := lock_experiments([experiment.pk])):
        raise Http404("The experiment has been deleted meanwhile.")
    count = locked[0].run_count
    description = f"The experiment {experiment}, with {counted(count, 'run')}"
    entry = _add_entry(experiment, actor, description=description, run_count=count, whole_experiment=True)
    Experiment.objects.filter(pk=experiment.pk).update(trashed=True, slug=f"~{experiment.pk}")
    return entry


def _add_entry(experiment: Experiment, actor: Actor | str, **values: object) -> TrashEntry:
    name = actor if isinstance(actor, str) else actor.name
    entry = TrashEntry.objects.create(experiment=experiment, slug=experiment.slug, deleted_by=name, **values)
    if isinstance(actor, Actor):
        record(actor, "trash.added", f"{entry.slug}: {entry}")
    return entry


def restore(entry: TrashEntry, actor: Actor) -> Restored:
    """Takes the entry's experiment or runs out of the trash, but for runs that have been uploaded again."""
    # Ahead of the transaction, since it may read many series.
    parts = set() if entry.whole_experiment else _read_at_another_moment(entry)
    return _restore(entry, actor, parts)


@transaction.atomic
def _restore(entry: TrashEntry, actor: Actor, parts: set[int]) -> Restored:
    experiment = Experiment.stored.select_for_update().filter(pk=entry.experiment_id).first()
    if experiment is None or not in_trash().select_for_update().filter(pk=entry.pk).exists():
        raise Http404("This entry is no longer in the trash.")
    record(actor, "trash.restored", f"{entry.slug}: {entry}")
    restored = (
        _restore_experiment(entry, experiment)
        if entry.whole_experiment
        else _restore_runs(entry, experiment, parts)
    )
    refresh_totals([experiment.pk])
    return restored


def _restore_experiment(entry: TrashEntry, experiment: Experiment) -> Restored:
    """Restores the experiment, under a numbered slug if a new one has taken its own."""
    slugs = itertools.chain([entry.slug], (f"{entry.slug[:90]}-{number}" for number in itertools.count(2)))
    experiment.slug = next(slug for slug in slugs if not Experiment.stored.filter(slug=slug).exists())
    experiment.trashed = False
    experiment.save()
    experiment.trash_entries.update(slug=experiment.slug)
    entry.delete()
    if experiment.slug == entry.slug:
        return Restored(experiment, f"Restored the experiment {experiment.slug}.")
    return Restored(experiment, f"Restored as {experiment.slug}, since there is a new {entry.slug}.")


def _restore_runs(entry: TrashEntry, experiment: Experiment, parts: set[int]) -> Restored:
    if experiment.trashed:
        raise NotRestorable(f"The experiment {entry.slug} is in the trash too. Restore it first.")
    doubles = {*_uploaded_again(entry), *parts}
    count = runs_in(entry).exclude(pk__in=doubles).update(trash_entry=None, renewed_at=timezone.now())
    detail = f"Restored {counted(count, 'run')}."
    if not doubles:
        entry.delete()
        return Restored(experiment, detail)
    if not count:
        raise NotRestorable(
            "These runs have been uploaded again since. To restore them, delete the new ones."
        )
    left = by_variant(runs_in(entry).values_list("variant", flat=True))
    TrashEntry.objects.filter(pk=entry.pk).update(description=left, run_count=F("run_count") - count)
    return Restored(experiment, f"{detail} Uploaded again since, and left in the trash: {left}.")


def _newer(entry: TrashEntry) -> QuerySet[Run]:
    """Returns the runs that have been uploaded or completed since the entry's were deleted."""
    is_newer = Q(created_at__gt=entry.deleted_at) | Q(upload__created_at__gt=entry.deleted_at)
    return Run.objects.filter(is_newer, experiment=entry.experiment_id)


def _read_at_another_moment(entry: TrashEntry) -> set[int]:
    """Returns the ids of the entry's runs of which a longer or a shorter part has been uploaded since."""
    runs, newer = runs_in(entry), _newer(entry)
    return overlapping(
        runs.exclude(digest__in=newer.values("digest")), newer.exclude(digest__in=runs.values("digest"))
    )


def _uploaded_again(entry: TrashEntry) -> list[int]:
    def key(digest: str, as_read: Any) -> tuple[str, RunPlacement]:
        return digest, RunPlacement.of_json(as_read)

    twins = _newer(entry).filter(digest__in=runs_in(entry).values("digest")).values_list("digest", "as_read")
    unmatched, doubles = Counter(key(*twin) for twin in twins), []
    for pk, *run in runs_in(entry).values_list("id", "digest", "as_read") if unmatched else ():
        if unmatched[key(*run)]:
            unmatched[key(*run)] -= 1
            doubles.append(pk)
    return doubles
