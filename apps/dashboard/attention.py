"""Lists what needs attention now: firing alerts, regressions, failing hosts, live runs and downtime."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from django.urls import reverse

from apps.alerts.links import page_of
from apps.alerts.models import Alert
from apps.analysis.quantities import counted
from apps.formats.ordering import natural_key
from apps.history.latest import open_regressions
from apps.live.models import LiveRun
from apps.runs.models import Upload
from apps.telemetry.fleet import HostStatus

MAX_ITEMS = 5


@dataclass(frozen=True)
class Item:
    name: str
    address: str | None
    detail: str = ""


@dataclass(frozen=True)
class Topic:
    title: str
    # The class that colours its mark.
    css_class: str
    empty_text: str
    # The page that lists them all.
    address: str | None
    items: list[Item]
    has_more: bool


def attention(hosts: Sequence[HostStatus]) -> list[Topic]:
    topics = [
        ("Firing", "stall", "No alert is firing.", reverse("alerts"), _firing()),
        ("Regressed", "stall", "No regression awaits review.", None, _regressed()),
        (
            "Hosts that need a look",
            "dip",
            "No host needs a look.",
            reverse("fleet"),
            _hosts_needing_attention(hosts),
        ),
        ("Running", "colour-0", "No benchmark is running.", None, _running()),
        ("In downtime", "downtime", "No host is in downtime.", reverse("downtime"), _in_downtime(hosts)),
    ]
    found = []
    for title, css_class, empty_text, address, items in topics:
        first = list(islice(items, MAX_ITEMS + 1))
        found.append(Topic(title, css_class, empty_text, address, first[:MAX_ITEMS], len(first) > MAX_ITEMS))
    return found


def _firing() -> Iterator[Item]:
    for alert in Alert.objects.filter(cleared_at=None).order_by("-fired_at")[: MAX_ITEMS + 1]:
        yield Item(f"{alert.rule_name}: {alert.subject}", page_of(alert), alert.detail)


def _regressed() -> Iterator[Item]:
    for change in open_regressions(MAX_ITEMS + 1):
        yield Item(str(change.experiment), change.address, change.sentence)


def _hosts_needing_attention(hosts: Sequence[HostStatus]) -> Iterator[Item]:
    for row in hosts:
        if row.needs_attention:
            detail = next((health.detail for _, health in row.sources if health.detail), None)
            name, firing = row.host.name, f"It has {counted(len(row.firing), 'alert')} firing."
            yield Item(name, reverse("host", args=[name]), detail or firing)


def _running() -> Iterator[Item]:
    for live in LiveRun.objects.filter(due_at__isnull=False, ending=None).order_by("-id")[: MAX_ITEMS + 1]:
        yield Item(f"{live} in {live.experiment}", live.get_absolute_url())
    if count := Upload.objects.filter(status__in=[Upload.Status.QUEUED, Upload.Status.IMPORTING]).count():
        yield Item(f"Importing {counted(count, 'upload')}", None)


def _in_downtime(hosts: Sequence[HostStatus]) -> Iterator[Item]:
    for name in sorted((row.host.name for row in hosts if row.downtime), key=natural_key):
        yield Item(name, reverse("host", args=[name]))
