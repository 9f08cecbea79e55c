"""Applies users' edits to stored runs and experiments, and says who may delete them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from apps.accounts.actor import Actor
from apps.accounts.models import Role
from apps.runs.experiments import lock_experiments, refresh_totals
from apps.runs.models import Experiment, Run, Upload
from apps.runs.reanalysis import OUT_OF_DATE, reanalyse_out_of_date
from apps.runs.storage.series import load_series

ANALYSIS_INPUTS = {"experiment", "steady_start_s", "steady_end_s", "reviews"}
CUTS = {"steady_start_s": "warmup", "steady_end_s": "shutdown"}
TELEMETRY_INPUTS = {"hosts", "started_at", "clock_offsets"}
# What a request analyses itself; the sweep does the rest.
REQUEST_BUDGET_S = 2.0


def mark_out_of_date(runs: QuerySet[Run]) -> None:
    runs.update(analysis_version=OUT_OF_DATE, revision=F("revision") + 1)


def edit_run(run: Run, changes: Mapping[str, Any]) -> None:
    """Applies the changes, and analyses the run again if they affect that.

    `experiment` is a slug, and is created on first use.
    """
    stored = Run.objects.filter(pk=run.pk)
    values = dict(changes)
    with transaction.atomic():
        touched = [run.experiment_id]
        if "experiment" in values:
            values["experiment"] = Experiment.objects.get_or_create(slug=values["experiment"])[0]
            touched.append(values["experiment"].pk)
        lock_experiments(touched)
        if moved := {kind for name, kind in CUTS.items() if values.get(name) is not None}:
            # A new cut takes the place of the one that was dismissed.
            reviews = stored.select_for_update().get().reviews
            values["reviews"] = [
                {**one, "dismissed": False} if one["kind"] in moved else one for one in reviews
            ]
        stored.update(**values)
        if "variant" in values and "experiment" not in values:
            _follow_rename(run, values["variant"])
        if TELEMETRY_INPUTS & set(values):
            stored.update(telemetry_due_at=timezone.now())
        if (ANALYSIS_INPUTS | TELEMETRY_INPUTS) & set(values):
            mark_out_of_date(stored)
        refresh_totals(touched)
    reanalyse_out_of_date(stored, REQUEST_BUDGET_S)
    run.refresh_from_db()


def _follow_rename(run: Run, variant: str) -> None:
    """Renames the experiment's baseline, if this was the last run of that variant."""
    if not Run.objects.filter(experiment=run.experiment_id, variant=run.variant).exists():
        Experiment.objects.filter(pk=run.experiment_id, baseline=run.variant).update(baseline=variant)


def cut_problem(run: Run, changes: Mapping[str, Any]) -> dict[str, str] | None:
    """Returns an error by field if the steady window in `changes` would hold no interval, or else None."""
    asked = [name for name in CUTS if changes.get(name) is not None]
    if not asked:
        return None
    if not run.judged:
        return {asked[0]: "This run has too few intervals to cut."}
    times_s = load_series([run.pk], ["t_s"])[run.pk]["t_s"]
    start_s = changes.get("steady_start_s", run.steady_start_s) or run.series_start_s
    end_s = changes.get("steady_end_s", run.steady_end_s)
    end_s = times_s[-1] if end_s is None else end_s
    starts_s = np.concatenate([[run.series_start_s], times_s[:-1]])
    if not ((starts_s >= start_s) & (times_s <= end_s)).any():
        return {asked[0]: f"The window must hold a whole interval. The run ends at {times_s[-1]:g} s."}
    return None


def same_stretch(one: Mapping[str, Any], other: Mapping[str, Any]) -> bool:
    """Whether two findings or reviews are of one kind and overlap in time."""
    overlap = one["start_s"] < other["end_s"] and other["start_s"] < one["end_s"]
    same_edges = (one["start_s"], one["end_s"]) == (other["start_s"], other["end_s"])
    return bool(one["kind"] == other["kind"] and (overlap or same_edges))


def review_finding(run: Run, review: Mapping[str, Any]) -> None:
    """Stores the review of a finding in place of any earlier one, and analyses the run again."""
    stored = Run.objects.filter(pk=run.pk)
    with transaction.atomic():
        reviews = [old for old in stored.select_for_update().get().reviews if not same_stretch(old, review)]
        if review["dismissed"] or review["note"]:
            reviews.append(dict(review))
        stored.update(reviews=reviews)
        mark_out_of_date(stored)
    reanalyse_out_of_date(stored, REQUEST_BUDGET_S)
    run.refresh_from_db()


def edit_experiment(experiment: Experiment, changes: Mapping[str, Any]) -> None:
    with transaction.atomic():
        Experiment.objects.filter(pk=experiment.pk).update(**changes, updated_at=timezone.now())
        if changes.get("sensitivity", experiment.sensitivity) != experiment.sensitivity:
            mark_out_of_date(experiment.runs.all())
    reanalyse_out_of_date(experiment.runs.all(), REQUEST_BUDGET_S)
    experiment.refresh_from_db()


def may_delete(actor: Actor, upload: Upload) -> bool:
    """Whether the actor is an admin or made the upload. So a leaked CI token cannot wipe others' results."""
    if actor.has(Role.ADMIN):
        return True
    own = upload.token_id == actor.token.pk if actor.token else actor.user and upload.user_id == actor.user.pk
    return bool(own) and actor.has(Role.UPLOADER)


def may_delete_all(actor: Actor, runs: QuerySet[Run]) -> bool:
    uploads = Upload.objects.filter(pk__in=runs.values("upload")).only("user", "token")
    return actor.has(Role.ADMIN) or (
        actor.has(Role.UPLOADER) and all(may_delete(actor, one) for one in uploads)
    )


def may_delete_experiment(actor: Actor, experiment: Experiment) -> bool:
    """Whether the actor may delete all its runs, also those in the trash, which go with it."""
    return may_delete_all(actor, Run.stored.filter(experiment=experiment))
