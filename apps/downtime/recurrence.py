"""Daily and weekly windows. Each repeat is an ordinary window, made a little ahead of its time."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from django.db.models import QuerySet
from django.utils import timezone

from apps.accounts.actor import Actor
from apps.accounts.audit import record
from apps.downtime.locking import downtime_lock
from apps.downtime.models import Recurrence, Window
from apps.downtime.routing import add_targets
from apps.downtime.window_status import BENCHHUB
from apps.downtime.windows import cancel_window, create_window, mark_changed
from apps.hosts.models import Host, hosts_tagged

PERIODS = {"daily": timedelta(days=1), "weekly": timedelta(days=7)}
# Opsview holds this much in advance, so a weekend without BenchHub pages nobody.
AHEAD = timedelta(days=3)


def start_of(recurrence: Recurrence, number: int) -> datetime:
    """Returns when repeat `number` starts, counting from 0.

    A time that the clocks skip moves on by the gap; one that occurs twice is taken the first time.
    """
    day = recurrence.local_date + number * PERIODS[recurrence.repeat]
    return datetime.combine(day, recurrence.local_time, ZoneInfo(recurrence.time_zone)).astimezone(UTC)


def with_tagged(hosts: Sequence[Host], tag: str | None) -> list[Host]:
    return list(dict.fromkeys([*hosts, *(hosts_tagged(tag) if tag else [])]))


def make_coming_windows() -> None:
    for recurrence_id in list(Recurrence.objects.filter(stopped_at=None).values_list("id", flat=True)):
        make_windows_of(recurrence_id)


@downtime_lock()
def make_windows_of(recurrence_id: int) -> None:
    recurrence = Recurrence.objects.get(pk=recurrence_id)
    now, made = timezone.now(), recurrence.windows_made
    hosts = with_tagged(list(recurrence.hosts.all()), recurrence.tag)
    _add_new_hosts(recurrence, hosts, now)
    while not recurrence.stopped_at:
        latest, start = start_of(recurrence, made - 1), start_of(recurrence, made)
        end = start + timedelta(seconds=recurrence.duration_s)
        # A repeat that was cancelled does not count as the next one.
        if latest > now and start > now + AHEAD and (not hosts or _coming(recurrence, now).exists()):
            break
        if recurrence.until and start > recurrence.until:
            if latest <= now:
                recurrence.stopped_at = now
            break
        if hosts and end > now:
            asked = {name: getattr(recurrence, name) for name in ("comment", "requested_by", "token", "user")}
            create_window(BENCHHUB, hosts, start, end, recurrence=recurrence, **asked)
        made += 1
    if made != recurrence.windows_made or recurrence.stopped_at:
        recurrence.windows_made = made
        recurrence.save(update_fields=["windows_made", "stopped_at"])


def _coming(recurrence: Recurrence, now: datetime) -> QuerySet[Window]:
    return Window.objects.unfinished().filter(recurrence=recurrence, start__gt=now)


def _add_new_hosts(recurrence: Recurrence, hosts: list[Host], now: datetime) -> None:
    """Adds hosts that have gained the tag to the coming windows that already exist."""
    for window in _coming(recurrence, now).prefetch_related("targets"):
        present = {target.host_id for target in window.targets.all()}
        if new := [host for host in hosts if host.pk not in present]:
            add_targets(window, new)
            record(BENCHHUB, "downtime.hosts-added", str(window), hosts=[host.name for host in new])
            mark_changed(window)


@downtime_lock()
def stop_recurrence(actor: Actor, recurrence: Recurrence) -> None:
    """Stop repeating, and cancel the coming windows. One that has begun runs to its end."""
    now = timezone.now()
    if Recurrence.objects.filter(pk=recurrence.pk, stopped_at=None).update(stopped_at=now):
        record(actor, "recurrence.stopped", f"recurrence {recurrence.pk}", comment=recurrence.comment)
    for window in _coming(recurrence, now):
        cancel_window(actor, window)
    recurrence.refresh_from_db()
