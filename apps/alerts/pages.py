"""The Alerts page."""

from datetime import timedelta

from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from apps.accounts.models import Role
from apps.accounts.page_access import requires
from apps.alerts.conditions import CONDITIONS
from apps.alerts.links import page_of
from apps.alerts.models import Alert, Channel, Notification, Rule
from apps.alerts.recommended import missing_rules
from apps.alerts.schedule import EVALUATE_EVERY_S
from apps.hosts.models import Host
from apps.telemetry.models import Stream

LISTED_CLEARED = 25
OVERDUE = timedelta(seconds=6 * EVALUATE_EVERY_S)
SAMPLED_STREAMS = 50


@requires(Role.VIEWER)
def alerts(request: HttpRequest) -> HttpResponse:
    listed = Alert.objects.prefetch_related("notifications__channel")
    rules = list(Rule.objects.select_related("host", "channel").order_by("name", "id"))
    # The all-clear of a pager's test is only waiting for its time.
    is_overdue = Q(notifications__attempts__gt=0) | Q(notifications__due_at__lte=timezone.now())
    unsent = Count("notifications", filter=is_overdue & Q(notifications__state=Notification.State.WAITING))
    channels = list(Channel.objects.annotate(unsent=unsent).order_by("name"))
    firing = listed.filter(cleared_at=None).order_by("-fired_at")
    cleared = listed.exclude(cleared_at=None).order_by("-cleared_at")[:LISTED_CLEARED]
    context = {
        "firing": [(alert, page_of(alert)) for alert in firing],
        "cleared": [(alert, page_of(alert)) for alert in cleared],
        "rules": [(rule, CONDITIONS[rule.kind].describe(rule)) for rule in rules],
        "is_watching": any(rule.enabled for rule in rules),
        "is_stuck": any(timezone.now() - (rule.evaluated_at or rule.created_at) > OVERDUE for rule in rules),
        "channels": channels,
        "recommended": [
            (one["name"], CONDITIONS[one["kind"]].describe(Rule(**one))) for one in missing_rules()
        ],
        "edited_rule": next((rule for rule in rules if str(rule.pk) == request.GET.get("rule")), None),
        "edited_channel": next((one for one in channels if str(one.pk) == request.GET.get("channel")), None),
        "hosts": Host.objects.order_by("name").values_list("name", flat=True),
        "metrics": _suggested_metrics,
    }
    return render(request, "alerts/alerts.html", context)


def _suggested_metrics() -> list[str]:
    newest = Stream.objects.order_by("-id").values_list("names", flat=True)[:SAMPLED_STREAMS]
    return sorted({name.partition(":")[0] for names in newest for name in names})
