"""Deletes the runs that have outlived a rule."""

from datetime import timedelta

from django.db import transaction
from django.db.models import F, Q
from django.db.models.functions import Coalesce
from django.utils import timezone

from apps.accounts import audit
from apps.history.matching import Match
from apps.history.models import ExpiryRule
from apps.runs.editing import delete_runs
from apps.runs.experiments import lock_experiments
from apps.runs.models import Run

APPLY_EVERY = timedelta(hours=1)
# One short transaction a sweep, since SQLite has one writer at a time.
RUNS_AT_ONCE = 200


def expired_run_ids(rule: ExpiryRule) -> list[int]:
    match = Match.parse(rule.match)
    runs = Run.objects.filter(experiment=rule.experiment_id).alias(at=Coalesce("started_at", "created_at"))
    old = runs.filter(at__lt=timezone.now() - timedelta(days=rule.keep_days)).order_by("id")
    return [
        pk
        for pk, variant, labels in old.values_list("id", "variant", "labels")
        if match.covers(variant, labels)
    ]


def apply_due_rules() -> None:
    due = ExpiryRule.objects.filter(Q(applied_at=None) | Q(applied_at__lt=timezone.now() - APPLY_EVERY))
    for rule in due.select_related("experiment"):
        with transaction.atomic():
            lock_experiments([rule.experiment_id])
            # It may have been changed, deleted or applied by another worker meanwhile.
            if current := due.filter(pk=rule.pk).first():
                _apply(current)


def _apply(rule: ExpiryRule) -> None:
    expired = expired_run_ids(rule)
    if ids := expired[:RUNS_AT_ONCE]:
        delete_runs(Run.objects.filter(pk__in=ids))
        audit.record("BenchHub", "runs.expired", str(rule), runs=len(ids), keep_days=rule.keep_days)
    ExpiryRule.objects.filter(pk=rule.pk).update(
        deleted_runs=F("deleted_runs") + len(ids), applied_at=timezone.now() if ids == expired else None
    )
