"""Applies a regrouping, and undoes the latest."""

from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import Count, Max
from django.http import Http404
from django.utils import timezone

from apps.accounts.actor import Actor
from apps.accounts.audit import record
from apps.runs.experiments import lock_experiments
from apps.runs.importing.fields import experiment_slug
from apps.runs.models import Experiment, Regrouping, Run, Upload
from apps.runs.regrouping.actions import describe
from apps.runs.regrouping.planning import InvalidRegrouping, plan_regrouping, plan_undoing
from apps.runs.regrouping.preview import Preview, preview_of
from apps.runs.regrouping.references import Caution, Edit, colours_after
from apps.runs.regrouping.writing import RegroupingJob, finish

# What a request writes itself; the sweep does the rest.
REQUEST_BUDGET_S = 20
# Every later upload goes through each of them.
MAX_ACTIVE_REGROUPINGS = 500


class RegroupingConflict(Exception):
    """The experiment's state does not allow the change. The message is shown to the user."""


@dataclass(frozen=True)
class Undone:
    run_count: int  # that have their earlier names again
    edited_count: int  # that keep their names, since those have been edited
    warnings: list[Caution]


def preview(regrouping: Regrouping) -> Preview:
    _settled(regrouping.experiment)
    return preview_of(plan_regrouping(regrouping))


def apply(regrouping: Regrouping, actor: Actor) -> Preview:
    """Stores the regrouping and renames the runs. Returns what changed."""
    experiment = regrouping.experiment
    state = _settled(experiment)
    if experiment.regroupings.filter(undone_at=None).count() >= MAX_ACTIVE_REGROUPINGS:
        raise RegroupingConflict(
            f"The experiment has {MAX_ACTIVE_REGROUPINGS} regroupings, which is the limit."
        )
    plan = plan_regrouping(regrouping)
    shown = preview_of(plan)
    if not shown.run_count:
        raise InvalidRegrouping(
            "pattern" if regrouping.pattern else "name", "This regrouping would change no run."
        )
    job = RegroupingJob(list(plan.changes.values()), plan.references[0], colours_after(plan.renaming, {}))
    regrouping.run_count, regrouping.created_by = shown.run_count, actor.name
    regrouping.replaced_fields, regrouping.colours = plan.replaced_fields, experiment.colours
    regrouping.edits, regrouping.job = job.edits, job.packed()
    with transaction.atomic():
        _begin(experiment, state)
        regrouping.save()
        record(
            actor, "experiment.regrouped", experiment.slug, change=describe(regrouping), runs=shown.run_count
        )
    _finish(regrouping)
    return shown


def undo(regrouping: Regrouping, actor: Actor) -> Undone:
    experiment = regrouping.experiment
    state = _settled(experiment)
    active = experiment.regroupings.filter(undone_at=None)
    if not active.filter(pk=regrouping.pk).exists():
        raise RegroupingConflict("This regrouping has been undone already.")
    if later := active.filter(pk__gt=regrouping.pk).order_by("id").last():
        raise RegroupingConflict(f"Undo the later regrouping first: {describe(later)}.")
    plan = plan_undoing(regrouping)
    # What it edited goes back exactly. What has been saved or changed since follows the names.
    following, cautions = plan.references
    edits = [*(Edit(*edit).reversed() for edit in regrouping.edits), *following]
    job = RegroupingJob(
        list(plan.changes.values()), edits, colours_after(plan.renaming, regrouping.colours)
    ).packed()
    undone = Undone(plan.run_count, len(plan.edited), cautions)
    with transaction.atomic():
        _begin(experiment, state)
        active.filter(pk=regrouping.pk).update(undone_at=timezone.now(), undone_by=actor.name, job=job)
        change = describe(regrouping)
        record(actor, "regrouping.undone", experiment.slug, change=change, runs=undone.run_count)
    _finish(regrouping)
    return undone


def _settled(experiment: Experiment) -> object:
    """Finishes an earlier job, and returns the state from which a plan can then be made."""
    finish(experiment.regroupings.all(), REQUEST_BUDGET_S)
    state = _state(experiment)
    if experiment.is_being_regrouped:
        raise RegroupingConflict("Another regrouping is still being written. Try again in a minute.")
    experiment.refresh_from_db()
    return state


def _state(experiment: Experiment) -> tuple[dict[str, Any], ...]:
    return (
        experiment.regroupings.aggregate(Max("id"), Count("undone_at")),
        Run.objects.filter(experiment=experiment).aggregate(Max("id"), Count("id")),
    )


def _begin(experiment: Experiment, state: object) -> None:
    """Locks the experiment. Raises RegroupingConflict if a plan made in `state` would miss some runs."""
    if not lock_experiments([experiment.pk]):
        raise Http404("The experiment has been deleted meanwhile.")
    importing = Upload.objects.filter(status=Upload.Status.IMPORTING).values_list("fields", flat=True)
    if any(experiment_slug(fields) == experiment.slug and not fields.get("dry_run") for fields in importing):
        raise RegroupingConflict(
            "Runs are being imported into this experiment. Try again when that has finished."
        )
    if _state(experiment) != state:
        raise RegroupingConflict("The experiment has changed meanwhile. Try again.")
    # Whatever is being worked out from the old names is then not stored.
    Experiment.objects.filter(pk=experiment.pk).update(updated_at=timezone.now())


def _finish(regrouping: Regrouping) -> None:
    finish(Regrouping.objects.filter(pk=regrouping.pk), REQUEST_BUDGET_S)
    regrouping.refresh_from_db()
