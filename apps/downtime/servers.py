"""Adding, changing and removing Opsview servers, without losing or stranding a window."""

from typing import Any

from django.utils import timezone

from apps.accounts.actor import Actor
from apps.accounts.audit import record
from apps.accounts.encryption import encrypt
from apps.downtime.locking import downtime_lock
from apps.downtime.models import OpsviewServer, Target, Window
from apps.downtime.routing import Routes, mark_due
from apps.downtime.window_status import update_status


@downtime_lock()
def add_server(password: str, **fields: Any) -> OpsviewServer:
    fields.setdefault("tag", fields["name"])
    server = OpsviewServer.objects.create(sealed_password=encrypt(password.encode()), **fields)
    _route_unfinished_windows()
    return server


@downtime_lock()
def change_server(server: OpsviewServer, password: str | None = None, **fields: Any) -> OpsviewServer:
    if password is not None:
        fields["sealed_password"] = encrypt(password.encode())
    if fields.get("url", server.url) != server.url:
        # Whatever the new address does not list is sent again, and not taken for removed.
        server.bookings.update(closed=True)
        server.targets.filter(window__in=Window.objects.unfinished()).update(confirmed_until=None)
    # A pass under way loses its claim, since it works with the old address and credentials.
    server.refresh_from_db()
    fields |= {"sealed_session": None, "claims": server.claims + 1, "claimed_until": None}
    OpsviewServer.objects.filter(pk=server.pk).update(**fields)
    _route_unfinished_windows()
    server.refresh_from_db()
    return server


@downtime_lock()
def remove_server(actor: Actor, server: OpsviewServer, force: bool) -> bool:
    """Remove a server, and return whether it is gone already.

    Without `force`, it stays until a worker has taken BenchHub's windows out of it.
    """
    record(actor, "opsview-server.deleted", server.name, force=force)
    OpsviewServer.objects.filter(pk=server.pk).update(removing=True, wanted_import=None)
    now = timezone.now()
    for window in Window.objects.unfinished().filter(listed_by=server):
        window.cut_short(now)
        window.reason = f"BenchHub no longer follows {server.name}."
        window.save()
    _route_unfinished_windows()
    if force:
        server.bookings.update(closed=True)
    delete_emptied_servers()
    return not OpsviewServer.objects.filter(pk=server.pk).exists()


@downtime_lock()
def delete_emptied_servers() -> None:
    for server in OpsviewServer.objects.filter(removing=True):
        if not server.bookings.filter(closed=False, end__gt=timezone.now()).exists():
            server.delete()
            update_status(Window.objects.filter(withdrawing=True))


def _route_unfinished_windows() -> None:
    """Assign the hosts of unfinished windows to servers again.

    A host that its server has confirmed stays there until that server is removed.
    """
    routes, windows = Routes(), Window.objects.ours().unfinished()
    for target in Target.objects.filter(window__in=windows).select_related("host", "server"):
        settled = target.confirmed_until and target.server and not target.server.removing
        if not settled and (server := routes.server_of(target.host)) != target.server:
            Target.objects.filter(pk=target.pk).update(
                server=server, confirmed_until=None, refusal="", trouble=""
            )
    update_status(windows)
    mark_due(OpsviewServer.objects.all())


@downtime_lock()
def ask_for_import(actor: Actor, server: OpsviewServer, matching: str) -> None:
    asked = OpsviewServer.objects.filter(pk=server.pk)
    asked.update(wanted_import={"by": actor.description, "matching": matching})
    mark_due(asked)
