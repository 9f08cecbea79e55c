"""A source whose polls fail, or from which nothing arrives."""

from collections.abc import Collection

from django.urls import reverse
from django.utils import timezone

from apps.alerts.conditions.model import Condition, Firing, Healthy, Observations, hosts_of, lasting
from apps.alerts.models import Rule
from apps.telemetry.health import health_of, watched_sources


def observe(rule: Rule, firing: Collection[str]) -> Observations:
    for source in filter(lambda source: rule.covers(source.host), watched_sources()):
        health, host = health_of(source), source.host.name
        outcome: Firing | Healthy | None = None
        if health.state in ("ok", "warning"):
            outcome = Healthy("It is being read again.")
        elif (
            health.failing_since
            and (timezone.now() - health.failing_since).total_seconds() >= rule.duration_s
        ):
            outcome = Firing(
                f"{host} ({source.display_url})", health.detail or "", reverse("host", args=[host]), (host,)
            )
        yield str(source.pk), outcome


CONDITION = Condition(
    observe,
    describe=lambda rule: f"A source cannot be read{lasting(rule)}, on {hosts_of(rule)}",
    fields=("duration_s", "host", "tag"),
    nothing_to_watch="No host that this rule covers has a source.",
)
