"""Celery tasks: thin, and safe to repeat."""

from celery import shared_task

from apps.history.expiry import apply_due_rules
from apps.history.scanning import catch_up
from apps.runs.models import Experiment

SCAN_BUDGET_S = 2  # it shares its queue with the imports


@shared_task
def sweep() -> None:
    apply_due_rules()
    catch_up(Experiment.objects.all(), SCAN_BUDGET_S)
