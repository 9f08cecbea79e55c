"""Adds the hosts that Opsview monitors to the inventory."""

from fnmatch import fnmatchcase
from typing import Any

from django.utils import timezone

from apps.accounts.audit import record
from apps.downtime.models import OpsviewServer
from apps.downtime.opsview.listing import list_hosts
from apps.downtime.opsview.session import OpsviewError, Session
from apps.downtime.routing import Routes
from apps.downtime.sync.claim import holding
from apps.hosts.api import HostSerializer
from apps.hosts.models import Host


def import_hosts(server: OpsviewServer, session: Session) -> None:
    wanted = server.wanted_import or {}
    outcome: dict[str, Any] = {"added": 0, "known": 0, "skipped": [], "error": ""}
    try:
        names = [
            name for name in list_hosts(session) if fnmatchcase(name.lower(), wanted["matching"].lower())
        ]
    except OpsviewError as error:
        names, outcome["error"] = [], str(error)
    with holding(server):
        added = _add(server, names, outcome)
        if not outcome["error"]:
            record(wanted["by"], "opsview-server.hosts-imported", server.name, added=added)
        row = OpsviewServer.objects.filter(pk=server.pk)
        row.update(last_import={**outcome, "added": len(added), "at": timezone.now().isoformat()})
        if row.get().wanted_import == wanted:
            row.update(wanted_import=None)


def _add(server: OpsviewServer, names: list[str], outcome: dict[str, Any]) -> list[str]:
    routes, added = Routes(), []
    known = {host.name_in_opsview.casefold(): host for host in Host.objects.all()}
    for name in names:
        if host := known.get(name.casefold()):
            outcome["known"] += 1
            if not routes.tagged_for(host):
                host.tags.append(server.tag)
                host.save(update_fields=["tags"])
        elif (form := HostSerializer(data={"name": name, "tags": [server.tag]})).is_valid():
            added.append(form.save().name)
        else:
            outcome["skipped"].append(name)
    return added
