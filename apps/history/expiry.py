"""Sends the runs that have outlived a rule to the trash."""

from datetime import timedelta

from django.db import transaction
from django.db.models import F, Q
from django.utils import timezone

from apps.accounts import audit
from apps.analysis import quantities
from apps.history.matching import ExpiryMatch
from apps.history.models import ExpiryRule
from apps.runs.experiments import half_regrouped, lock_experiments
from apps.runs.models import Run
from apps.runs.trash.consequences import RESTORABLE, by_variant
from apps.runs.trash.moving import MAX_RUNS, trash_runs
from apps.web.consequences import Consequences

APPLY_EVERY = timedelta(hours=1)


def expired_run_ids(rule: ExpiryRule) -> list[int]:
    """Returns the ids of the runs that the rule would send to the trash now.

    A run's age counts from the latest of its start, its upload and its return from the trash.
    """
    match, limit = ExpiryMatch.parse(rule.match), timezone.now() - timedelta(days=rule.keep_days)
    old = Run.objects.filter(experiment=rule.experiment_id, created_at__lt=limit)
    old = old.exclude(started_at__gte=limit).exclude(renewed_at__gte=limit)
    return [
        pk
        for pk, variant, labels in old.order_by("id").values_list("id", "variant", "labels")
        if match.covers(variant, labels)
    ]


def consequences_of(rule: ExpiryRule) -> Consequences:
    match, expired = ExpiryMatch.parse(rule.match), set(expired_run_ids(rule))
    now: list[str] = []
    later: list[str] = []
    never: list[str] = []
    for pk, variant, labels in rule.experiment.runs.values_list("id", "variant", "labels"):
        (now if pk in expired else later if match.covers(variant, labels) else never).append(variant)
    days = quantities.counted(rule.keep_days, "day")
    goes = [f"Now: {by_variant(now)}"] if now else []
    goes += [f"Once they are {days} old: {by_variant(later)}"] if later else []
    return Consequences(
        question=f"Send the runs with {rule.match} to the trash {days} after their upload?",
        goes=[*goes, "Runs that match it in future"],
        stays=[*([by_variant(never)] if never else []), RESTORABLE],
    )


def apply_due_rules() -> None:
    due = ExpiryRule.objects.filter(Q(applied_at=None) | Q(applied_at__lt=timezone.now() - APPLY_EVERY))
    due = due.exclude(experiment__in=half_regrouped())
    for rule in due.select_related("experiment"):
        expired = expired_run_ids(rule)
        with transaction.atomic():
            locked = lock_experiments([rule.experiment_id])
            # If the rule or the runs have changed meanwhile, the next sweep looks again.
            is_unchanged = [one.updated_at for one in locked] == [rule.experiment.updated_at]
            if is_unchanged and due.filter(pk=rule.pk).exists():
                _apply(rule, expired)


def _apply(rule: ExpiryRule, expired: list[int]) -> None:
    if ids := expired[:MAX_RUNS]:
        trash_runs(rule.experiment, Run.objects.filter(pk__in=ids), f"the expiry rule {rule.match}")
        audit.record("BenchHub", "runs.expired", str(rule), runs=len(ids), keep_days=rule.keep_days)
    ExpiryRule.objects.filter(pk=rule.pk).update(
        deleted_runs=F("deleted_runs") + len(ids), applied_at=timezone.now() if ids == expired else None
    )
