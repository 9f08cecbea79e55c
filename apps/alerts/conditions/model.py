"""What a kind of rule declares and observes, and the phrases that the kinds share."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

from apps.alerts.models import Rule
from apps.analysis import quantities
from apps.telemetry.models import Source


@dataclass(frozen=True)
class Firing:
    subject: str
    detail: str
    path: str
    hosts: tuple[str, ...] = ()


@dataclass(frozen=True)
class Healthy:
    detail: str


# By a key for each subject. None means unknown, and leaves its alert as it is.
# An alert whose key is not mentioned has lost its subject, and clears.
Observations = Iterator[tuple[str, Firing | Healthy | None]]


@dataclass(frozen=True)
class Condition:
    # Given the rule, and the keys for which it is firing.
    observe: Callable[[Rule, Collection[str]], Observations]
    describe: Callable[[Rule], str]
    fields: tuple[str, ...] = ()
    # What to say when there is no subject at all, for kinds where that suggests a mistake.
    nothing_to_watch: str | None = None
    # For kinds where what was true on firing would later mislead, as "full in 12 days" does.
    keeps_detail_current: bool = False


def hosts_of(rule: Rule) -> str:
    tagged = f" tagged {rule.tag}" if rule.tag else ""
    return f"{rule.host.name if rule.host else 'any host'}{tagged}"


def server_name(source: Source) -> str:
    return f"{source.host.name} ({source.instance})" if source.instance else source.host.name


def lasting(rule: Rule) -> str:
    return f" for {quantities.duration(rule.duration_s)}" if rule.duration_s else ""
