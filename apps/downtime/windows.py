"""Creates, extends and cancels windows. Only the database changes here; a worker updates Opsview."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from apps.accounts.actor import Actor
from apps.accounts.audit import record
from apps.downtime.locking import downtime_lock
from apps.downtime.models import Window
from apps.downtime.routing import add_targets, mark_servers_due
from apps.downtime.window_status import update_status
from apps.hosts.models import Host


class WindowConflict(Exception):
    """The request is well formed, but the window does not allow it."""


def asked_by(actor: Actor) -> dict[str, Any]:
    return {"requested_by": actor.name, "token": actor.token, "user": actor.user}


def windows_of(actor: Actor) -> QuerySet[Window]:
    """Returns the windows that the actor made: with this token or, if signed in, with none."""
    ours = Window.objects.ours()
    if actor.token:
        return ours.filter(token=actor.token)
    return ours.filter(user=actor.user, token=None) if actor.user else ours.none()


def mark_changed(window: Window) -> None:
    """Updates the window's status, and marks its Opsview servers as due."""
    update_status(Window.objects.filter(pk=window.pk))
    mark_servers_due(window)


@downtime_lock()
def create_window(
    actor: Actor | str, hosts: Sequence[Host], start: datetime, end: datetime, **fields: Any
) -> Window:
    window = Window.objects.create(start=start, end=end, planned_end=end, **fields)
    add_targets(window, hosts)
    names = [host.name for host in hosts]
    record(actor, "downtime.created", str(window), hosts=names, start=start, end=end, comment=window.comment)
    mark_changed(window)
    return window


@downtime_lock()
def extend_window(actor: Actor, window: Window, end: datetime) -> None:
    """Move a window's end later. It never shortens, so requests that cross or repeat do no harm."""
    refuse_if_made_in_opsview(window)
    window.refresh_from_db()
    if window.cancelled_at or window.end <= timezone.now():
        raise WindowConflict(f"Window {window.pk} is over. Create a new one.")
    if end > window.end:
        record(actor, "downtime.extended", str(window), previous_end=window.end, end=end)
        window.end = window.planned_end = end
        window.save(update_fields=["end", "planned_end"])
        mark_changed(window)


@downtime_lock()
def cancel_window(actor: Actor, window: Window) -> None:
    """Cancels a window. One that is over is left alone, so a script can always call this as it exits."""
    refuse_if_made_in_opsview(window)
    window.refresh_from_db()
    now = timezone.now()
    if not window.cancelled_at and window.end > now:
        window.cut_short(now)
        window.save(update_fields=["end", "cancelled_at"])
        record(actor, "downtime.cancelled", str(window), hosts=window.host_names)
        mark_changed(window)


@downtime_lock()
def cancel_own_windows(actor: Actor, host_names: list[str]) -> list[int]:
    """Cancels the actor's windows on those hosts, and returns their ids.

    Coming repeats are spared: a script that cleans up tonight does not mean to skip next week's.
    """
    own = windows_of(actor).filter(pk__in=Window.objects.unfinished().on_hosts(host_names))
    windows = list(own.exclude(recurrence__isnull=False, start__gt=timezone.now()))
    for window in windows:
        cancel_window(actor, window)
    return [window.pk for window in windows]


def refuse_if_made_in_opsview(window: Window) -> None:
    if window.origin != Window.Origin.BENCHHUB:
        raise WindowConflict(
            f"Window {window.pk} was made in Opsview by {window.requested_by}. Change it there."
        )
