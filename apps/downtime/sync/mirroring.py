"""Copies the windows that others made in Opsview, and keeps them once it forgets. Call with the lock held."""

from collections import defaultdict
from datetime import datetime

from apps.downtime.models import OpsviewServer, Target, Window
from apps.downtime.opsview.comments import without_prefix
from apps.downtime.opsview.listing import ListedDowntime
from apps.downtime.routing import Routes
from apps.downtime.sync.observing import CLOCK_MARGIN
from apps.formats.passwords.masking import mask
from apps.hosts.models import Host

# Author, comment and end. Not the start, which Opsview may change once the downtime runs.
Identity = tuple[str, str, datetime]


def mirror(server: OpsviewServer, entries: list[ListedDowntime], now: datetime) -> None:
    listed: dict[Identity, list[ListedDowntime]] = defaultdict(list)
    for entry in entries:
        if entry.end > now:
            listed[entry.author, mask(without_prefix(entry.comment)), entry.end].append(entry)
    stored = Window.objects.filter(listed_by=server, planned_end__gt=now).prefetch_related("targets")
    known = {(window.requested_by, window.comment, window.planned_end): window for window in stored}
    hosts = _hosts_by_opsview_name(server) if listed else {}

    for identity, group in listed.items():
        _copy_targets(_copy_window(server, identity, group, known.get(identity)), group, hosts, now)
    for identity, window in known.items():
        if identity not in listed and not window.cancelled_at and window.end - now > CLOCK_MARGIN:
            window.cut_short(now)
            window.reason = "It was removed in Opsview."
            window.save()


def _hosts_by_opsview_name(server: OpsviewServer) -> dict[str, list[Host]]:
    routes, hosts = Routes(), defaultdict(list)
    for host in Host.objects.all():
        if routes.server_of(host) == server:
            hosts[host.name_in_opsview.casefold()].append(host)
    return hosts


def _copy_window(
    server: OpsviewServer, identity: Identity, group: list[ListedDowntime], known: Window | None
) -> Window:
    author, comment, end = identity
    whole = {host for entry in group for host in entry.hosts}
    services = sorted(
        {f"{name} on {host}" for entry in group for host, name in entry.services if host not in whole}
    )
    window = known or Window(
        origin=Window.Origin.OPSVIEW,
        listed_by=server,
        requested_by=author,
        comment=comment,
        start=min(entry.start for entry in group),
        planned_end=end,
        confirmed_until=end,
    )
    if known is None or window.cancelled_at or window.services != services:
        window.end, window.cancelled_at, window.reason, window.services = end, None, "", services
        window.save()
    return window


def _copy_targets(
    window: Window, group: list[ListedDowntime], hosts: dict[str, list[Host]], now: datetime
) -> None:
    names = {name for entry in group for name in entry.hosts}
    missing: dict[tuple[str, int | None], str] = {}
    for name in names:
        if matches := hosts.get(name.casefold()):
            missing |= {(name, host.pk): host.name for host in matches}
        else:
            missing[name, None] = name
    for target in window.targets.all():
        is_listed = target.opsview_name in names
        if missing.pop((target.opsview_name, target.host_id), None) is None and is_listed:
            target.delete()  # the name now belongs to another host here, or to none
        elif is_listed == bool(target.removed_at):
            Target.objects.filter(pk=target.pk).update(removed_at=None if is_listed else now)
    Target.objects.bulk_create(
        Target(window=window, host_id=host_id, name=shown, opsview_name=name)
        for (name, host_id), shown in missing.items()
    )
