"""A new change point in an experiment's history: one alert for a commit, however many cells changed."""

from collections.abc import Collection

from apps.alerts.conditions.model import Condition, Firing, Healthy, Observations
from apps.alerts.models import Rule
from apps.history.models import ChangePoint


def observe(rule: Rule, firing: Collection[str]) -> Observations:
    points = ChangePoint.objects.filter(found_at__gte=rule.created_at).select_related("experiment")
    if rule.experiment:
        points = points.filter(experiment__slug=rule.experiment)
    for point in points.filter(state=ChangePoint.State.NEW):
        yield str(point.pk), Firing(str(point), point.summary, point.get_absolute_url())
    reviewed = points.filter(pk__in=[key for key in firing if key.isdecimal()]).exclude(
        state=ChangePoint.State.NEW
    )
    for point in reviewed:
        yield str(point.pk), Healthy(f"{point.reviewed_by} {point.state} it. {point.reason}".strip())


def describe(rule: Rule) -> str:
    return f"A new change point is found, in {rule.experiment or 'any experiment'}"


CONDITION = Condition(observe, describe, fields=("experiment",))
