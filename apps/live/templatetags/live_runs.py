"""The template tag that lists the benchmarks running now."""

from typing import Any

from django import template

from apps.live.models import LiveRun

register = template.Library()

MAX_SHOWN = 10


@register.inclusion_tag("live/running.html")
def running_now(experiment: str | None = None) -> dict[str, Any]:
    running = LiveRun.objects.filter(due_at__isnull=False, ending=None).order_by("-id")
    if experiment:
        running = running.filter(fields__experiment=experiment)
    return {"running": running[:MAX_SHOWN]}
