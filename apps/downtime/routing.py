"""Assigns hosts to Opsview servers, and marks a server as due for synchronising."""

from collections.abc import Iterable
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from apps.downtime.models import OpsviewServer, Target, Window
from apps.hosts.models import Host

# Due even on a worker whose clock is behind this one.
OVERDUE = timedelta(minutes=5)


class Routes:
    def __init__(self) -> None:
        self.servers = list(OpsviewServer.objects.filter(removing=False).order_by("id"))

    def tagged_for(self, host: Host) -> OpsviewServer | None:
        return next((server for server in self.servers if server.tag in host.tags), None)

    def server_of(self, host: Host | None) -> OpsviewServer | None:
        """Returns the server whose tag the host has, or else the oldest server."""
        tagged = self.tagged_for(host) if host else None
        return tagged or next(iter(self.servers), None)


def add_targets(window: Window, hosts: Iterable[Host]) -> None:
    routes = Routes()
    Target.objects.bulk_create(
        Target(
            window=window,
            host=host,
            name=host.name,
            opsview_name=host.name_in_opsview,
            server=routes.server_of(host),
        )
        for host in hosts
    )


def mark_due(servers: QuerySet[OpsviewServer]) -> None:
    servers.update(due_at=timezone.now() - OVERDUE)


def mark_servers_due(window: Window) -> None:
    mark_due(OpsviewServer.objects.filter(pk__in=window.targets.values("server")))
