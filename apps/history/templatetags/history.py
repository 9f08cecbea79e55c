"""The template tag that gives an experiment's latest change."""

from django import template

from apps.history.latest import LatestChange, latest_changes
from apps.runs.models import Experiment

register = template.Library()


@register.simple_tag
def latest_change(experiment: Experiment) -> LatestChange | None:
    return latest_changes([experiment]).get(experiment.pk)
