"""Deletes for good what has been emptied from the trash, or has lain in it for 30 days."""

import time
from collections.abc import Sequence

from django.db import transaction
from django.utils import timezone

from apps.accounts.actor import Actor
from apps.accounts.audit import record
from apps.runs.models import TRASH_KEPT, Experiment, TrashEntry
from apps.runs.signals import purging
from apps.runs.storage.removal import remove_runs
from apps.runs.trash.moving import in_trash, runs_in

# What a request deletes itself; the sweep does the rest.
REQUEST_BUDGET_S = 5


def empty(entries: Sequence[TrashEntry], actor: Actor) -> None:
    for entry in entries:
        with transaction.atomic():
            if _mark_emptied(entry):
                record(actor, "trash.emptied", f"{entry.slug}: {entry}")
    purge(REQUEST_BUDGET_S)


def purge(budget_s: float) -> None:
    deadline = time.monotonic() + budget_s
    for entry in in_trash().filter(deleted_at__lt=timezone.now() - TRASH_KEPT):
        _mark_emptied(entry)
    emptied = list(TrashEntry.objects.filter(emptied=True).order_by("id"))
    if emptied:
        purging.send(TrashEntry)
    for entry in emptied:
        if not remove_runs(runs_in(entry), deadline):
            return
        if entry.whole_experiment:
            Experiment.stored.filter(pk=entry.experiment_id).delete()
        else:
            TrashEntry.objects.filter(pk=entry.pk).delete()


def _mark_emptied(entry: TrashEntry) -> bool:
    """Marks the entry for deletion, and returns False if it has been restored meanwhile.

    An experiment's entry takes along those of its runs that were deleted earlier.
    """
    if not in_trash().filter(pk=entry.pk).update(emptied=True):
        return False
    if entry.whole_experiment:
        in_trash().filter(experiment=entry.experiment_id).update(emptied=True)
    return True
