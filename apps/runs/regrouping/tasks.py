"""The Celery task that finishes regroupings. It is safe to repeat."""

from celery import shared_task

from apps.runs.models import Regrouping
from apps.runs.regrouping.writing import finish

BUDGET_S = 5  # it shares its queue with the imports


@shared_task
def sweep() -> None:
    """Finishes the regroupings that a request began."""
    finish(Regrouping.objects.all(), BUDGET_S)
