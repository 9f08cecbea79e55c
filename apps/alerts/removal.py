"""Describes what deleting a rule, a channel, a host or a source does to alerts."""

from collections.abc import Iterable

from rest_framework.exceptions import ValidationError

from apps.alerts.conditions import CONDITIONS
from apps.alerts.models import Alert, Channel, Notification, Rule
from apps.alerts.pagers import KEY_SETTINGS as PAGERS
from apps.analysis.quantities import counted
from apps.hosts.models import Host
from apps.telemetry.models import Source
from apps.web.consequences import named, quoted
from apps.web.removal import Goes, Lines, Stays, describes_removal_of

SOURCE_RULE_KINDS = (
    Rule.Kind.METRIC,
    Rule.Kind.UNREACHABLE,
    Rule.Kind.STORAGE_FORECAST,
    Rule.Kind.REPLICATION,
)


def rule_lines(rule: Rule) -> Lines:
    yield _rule_goes(rule)
    yield from _cleared(rule.alerts.filter(cleared_at=None).order_by("id"))
    if alerts := rule.alerts.count():
        yield Stays(f"The record of its {counted(alerts, 'alert')}")
    if rule.channel:
        yield Stays(f"The channel {rule.channel}")


def refuse_if_in_use(channel: Channel) -> None:
    if rules := channel.rules.order_by("id"):
        sends, them = ("rules {} send", "them") if rules[1:] else ("rule {} sends", "it")
        raise ValidationError(
            f"The {sends.format(_names(rules))} to this channel alone. Change or delete {them} first."
        )


def channel_lines(channel: Channel) -> Lines:
    refuse_if_in_use(channel)
    yield Goes(f"The channel {channel} ({channel.service}), with its stored URL")
    if unsent := channel.notifications.filter(state__in=Notification.UNSENT).count():
        yield Goes(f"{counted(unsent, 'notification')} that it has not sent yet")
    paged = channel.notifications.filter(attempts__gt=0, alert__isnull=False, alert__cleared_at=None)
    if channel.service in PAGERS and (incidents := paged.count()):
        yield Stays(f"{counted(incidents, 'open incident')} at {channel.service}, to be closed by hand")
    if rules := Rule.objects.filter(channel=None).order_by("id"):
        others = named(Channel.objects.exclude(pk=channel.pk).order_by("name"))
        outcome = f"still sending to {others}" if others else "with no channel left to send to"
        yield Stays(f"{counted(len(rules), 'rule')}, {outcome}: {_names(rules)}")


@describes_removal_of(Host)
def alerts_of_host(host: Host) -> Lines:
    yield from map(_rule_goes, Rule.objects.filter(host=host).order_by("id"))
    firing = Alert.objects.filter(cleared_at=None, rule__kind__in=SOURCE_RULE_KINDS).order_by("id")
    yield from _cleared(alert for alert in firing if host.name in alert.hosts)
    if shared := [rule for rule in _rules_covering(host) if rule.host_id is None]:
        yield Stays(f"{counted(len(shared), 'alert rule')} not tied to this host: {_names(shared)}")


@describes_removal_of(Source)
def alerts_of_source(source: Source) -> Lines:
    if rules := _rules_covering(source.host):
        yield Stays(f"{counted(len(rules), 'alert rule')}, no longer watching this source: {_names(rules)}")


def _rules_covering(host: Host) -> list[Rule]:
    return [
        rule for rule in Rule.objects.filter(kind__in=SOURCE_RULE_KINDS).order_by("id") if rule.covers(host)
    ]


def _rule_goes(rule: Rule) -> Goes:
    return Goes(f"The alert rule {quoted(rule.name)}: {CONDITIONS[rule.kind].describe(rule)}")


def _cleared(alerts: Iterable[Alert]) -> Lines:
    if titles := [f"{quoted(alert.rule_name)} for {alert.subject}" for alert in alerts]:
        yield Goes(f"{counted(len(titles), 'firing alert')}, with an all-clear: {named(titles)}")


def _names(rules: Iterable[Rule]) -> str:
    return named(quoted(rule.name) for rule in rules)
