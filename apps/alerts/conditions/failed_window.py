"""A downtime window that did not take effect in Opsview."""

from collections.abc import Collection
from datetime import timedelta

from django.urls import reverse
from django.utils import timezone

from apps.alerts.conditions.model import Condition, Firing, Observations
from apps.alerts.models import Rule
from apps.downtime.status import failed_windows

# A window that ends while Opsview is unreachable fails only at its end.
FIRES_PAST_END = timedelta(days=1)


def observe(rule: Rule, firing: Collection[str]) -> Observations:
    for window in failed_windows(ending_after=timezone.now() - FIRES_PAST_END):
        subject = f"window {window.pk} on {', '.join(window.host_names)}"
        # It names no hosts, or the failed window itself would silence the alert.
        yield str(window.pk), Firing(subject, window.reason, reverse("downtime"))


CONDITION = Condition(observe, describe=lambda rule: "A downtime window fails")
