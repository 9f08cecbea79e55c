"""The Celery task that expires runs, finds change points and refreshes conclusions. Safe to repeat."""

from celery import shared_task

from apps.comparisons import listed_conclusions
from apps.history.expiry import apply_due_rules
from apps.history.scanning import catch_up
from apps.runs.models import Experiment

SCAN_BUDGET_S = 2  # it shares its queue with the imports


@shared_task
def sweep() -> None:
    apply_due_rules()
    catch_up(Experiment.objects.all(), SCAN_BUDGET_S)
    experiments = listed_conclusions.outdated(Experiment.objects.all()).order_by("-updated_at")
    listed_conclusions.catch_up(experiments, SCAN_BUDGET_S)
