"""Adds the hosts that Opsview monitors to the inventory."""

from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from django.utils import timezone

from apps.accounts.audit import record
from apps.downtime.models import OpsviewServer
from apps.downtime.opsview.listing import list_hosts
from apps.downtime.opsview.session import OpsviewError, OpsviewSession
from apps.downtime.routing import Routes
from apps.downtime.sync.claim import claimed_transaction
from apps.hosts.api import HostSerializer
from apps.hosts.models import Host


@dataclass
class HostImportResult:
    added: list[str] = field(default_factory=list)
    tagged: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    known: int = 0
    error: str = ""


def import_hosts(server: OpsviewServer, session: OpsviewSession) -> None:
    wanted, outcome = server.wanted_import or {}, HostImportResult()
    try:
        names = list_hosts(session)
    except OpsviewError as error:
        names, outcome.error = [], str(error)
    with claimed_transaction(server):
        _add(
            server, [name for name in names if fnmatchcase(name.lower(), wanted["matching"].lower())], outcome
        )
        if outcome.added or outcome.tagged:
            changes = {"added": outcome.added, "tagged": outcome.tagged}
            record(wanted["by"], "opsview-server.hosts-imported", server.name, **changes)
        row = OpsviewServer.objects.filter(pk=server.pk)
        row.update(
            last_import={
                "at": timezone.now().isoformat(),
                "added": len(outcome.added),
                "known": outcome.known,
                "skipped": outcome.skipped,
                "error": outcome.error,
            }
        )
        if row.get().wanted_import == wanted:
            row.update(wanted_import=None)


def _add(server: OpsviewServer, names: list[str], outcome: HostImportResult) -> None:
    routes = Routes()
    known = {host.name_in_opsview.casefold(): host for host in Host.objects.all()}
    for name in names:
        if host := known.get(name.casefold()):
            outcome.known += 1
            if not routes.tagged_for(host):
                host.tags.append(server.tag)
                host.save(update_fields=["tags"])
                outcome.tagged.append(host.name)
        elif (form := HostSerializer(data={"name": name, "tags": [server.tag]})).is_valid():
            outcome.added.append(form.save().name)
        else:
            outcome.skipped.append(name)
