"""Turns what a rule observes into alerts, and each change of an alert into notifications."""

import logging
from collections.abc import Mapping
from datetime import datetime

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from apps.alerts.conditions import CONDITIONS
from apps.alerts.conditions.model import Firing, Healthy
from apps.alerts.models import Alert, Channel, Notification, Rule
from apps.alerts.pagers import KEY_SETTINGS as PAGERS
from apps.downtime.status import hosts_in_downtime
from apps.runs.models import Experiment
from apps.runs.trash.moving import in_trash

logger = logging.getLogger(__name__)

NO_LONGER_APPLIES = Healthy("The rule no longer applies to it.")


def evaluate_all() -> None:
    _clear_orphans()
    for rule in Rule.objects.select_related("host").order_by("id"):
        try:
            evaluate(rule)
        except Exception:
            # One broken rule must neither silence the others nor look healthy.
            logger.exception("Rule %s could not be evaluated", rule.pk)
            Rule.objects.filter(pk=rule.pk).update(
                problem="It could not be evaluated. The server's log says why."
            )


def evaluate(rule: Rule) -> None:
    observed_at = timezone.now()
    condition = CONDITIONS[rule.kind]
    firing = set(rule.alerts.filter(cleared_at=None).values_list("key", flat=True))
    observed = dict(condition.observe(rule, firing)) if rule.enabled else {}
    problem = None
    if rule.enabled and not observed:
        problem = _missing_experiment(rule) or condition.nothing_to_watch
    with transaction.atomic():
        # Locks the rule. Of two workers, the one with the older observations changes nothing.
        older = Rule.objects.filter(Q(evaluated_at=None) | Q(evaluated_at__lt=observed_at), pk=rule.pk)
        if older.update(evaluated_at=observed_at, problem=problem):
            _apply(rule, observed, observed_at)


def _missing_experiment(rule: Rule) -> str | None:
    if not rule.experiment or Experiment.objects.filter(slug=rule.experiment).exists():
        return None
    if in_trash().filter(slug=rule.experiment, whole_experiment=True).exists():
        return f"The experiment {rule.experiment} is in the trash."
    return f"There is no experiment {rule.experiment}."


@transaction.atomic
def clear_all(rule: Rule) -> None:
    Rule.objects.filter(pk=rule.pk).update(evaluated_at=timezone.now())
    _apply(rule, {}, timezone.now())


@transaction.atomic
def _clear_orphans() -> None:
    """Clear the firing alerts whose rule is gone, as when it was deleted with its host."""
    for alert in Alert.objects.select_for_update().filter(rule=None, cleared_at=None):
        _clear(alert, NO_LONGER_APPLIES, timezone.now())


def _apply(rule: Rule, observed: Mapping[str, Firing | Healthy | None], now: datetime) -> None:
    firing = {alert.key: alert for alert in rule.alerts.filter(cleared_at=None)}
    for key, alert in firing.items():
        if isinstance(outcome := observed.get(key, NO_LONGER_APPLIES), Healthy):
            _clear(alert, outcome, now)
        elif outcome and outcome.detail != alert.detail and CONDITIONS[rule.kind].keeps_detail_current:
            rule.alerts.filter(pk=alert.pk).update(detail=outcome.detail)
    new = {
        key: outcome for key, outcome in observed.items() if isinstance(outcome, Firing) and key not in firing
    }
    silenced = hosts_in_downtime(now) if new else set()
    for key, outcome in new.items():
        alert = Alert.objects.create(rule=rule, rule_name=rule.name, key=key, fired_at=now, **vars(outcome))
        state = (
            Notification.State.HELD if silenced.intersection(outcome.hosts) else Notification.State.WAITING
        )
        for channel in Channel.objects.filter(Q(pk=rule.channel_id) if rule.channel_id else Q()):
            alert.notifications.create(
                channel=channel, event=Notification.Event.FIRED, state=state, due_at=now
            )


def _clear(alert: Alert, outcome: Healthy, now: datetime) -> None:
    alert.cleared_at, alert.cleared_detail = now, outcome.detail
    alert.save(update_fields=["cleared_at", "cleared_detail"])
    # A try that seemed to fail may still have opened an incident.
    may_be_open = Q(attempts__gt=0, channel__service__in=list(PAGERS))
    is_notified = ~Q(state__in=(Notification.State.HELD, Notification.State.ABANDONED))
    channels = list(alert.notifications.filter(is_notified | may_be_open).values_list("channel", flat=True))
    # An alert that fired and cleared within a downtime is never sent.
    alert.notifications.filter(state=Notification.State.HELD).delete()
    for channel_id in channels:
        alert.notifications.create(channel_id=channel_id, event=Notification.Event.CLEARED, due_at=now)
