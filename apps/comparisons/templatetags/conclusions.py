from collections.abc import Iterable

from django import template
from django.db.models import F

from apps.comparisons.listed_conclusions import catch_up, outdated
from apps.comparisons.models import KeptConclusion
from apps.runs.models import Experiment

register = template.Library()

# What a request works out itself; the sweep does the rest.
REQUEST_BUDGET_S = 1
MAX_RUNS = 2000


@register.simple_tag
def conclusions_of(experiments: Iterable[Experiment]) -> dict[int, str]:
    """By id, those that are up to date."""
    listed = Experiment.objects.filter(pk__in=[experiment.pk for experiment in experiments])
    catch_up(outdated(listed).filter(run_count__lte=MAX_RUNS).order_by("-updated_at"), REQUEST_BUDGET_S)
    current = KeptConclusion.objects.filter(experiment__in=listed, updated_at=F("experiment__updated_at"))
    return dict(current.values_list("experiment", "sentence"))
