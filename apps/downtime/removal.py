"""Describes what deleting a window, recurrence, Opsview server, host, user or token does to downtime."""

from collections.abc import Iterable

from django.db.models import QuerySet
from django.utils import timezone

from apps.accounts.models import Token, User
from apps.analysis.quantities import counted
from apps.downtime.models import Booking, OpsviewServer, Recurrence, Window
from apps.downtime.recurrence import with_tagged
from apps.hosts.models import Host
from apps.web.consequences import named, quoted
from apps.web.removal import Goes, Lines, Stays, describes_removal_of
from apps.web.zones import local_time


def window_lines(window: Window) -> Lines:
    if Window.objects.unfinished().filter(pk=window.pk).exists():
        start = "now" if window.start <= timezone.now() else local_time(window.start)
        yield Goes(f"The downtime of {named(window.host_names)}, from {start} to {local_time(window.end)}")
        yield from _entries_in_opsview(Window.objects.filter(pk=window.pk))
        overlapping = Window.objects.unfinished().filter(start__lt=window.end, end__gt=window.start)
        if others := overlapping.on_hosts(window.host_names).exclude(pk=window.pk):
            yield Stays(f"{counted(len(others), 'other window')} on those hosts then: {_comments(others)}")
        yield Stays("The window's place in the list, as cancelled")
    else:
        yield Stays("The window as it is, since it is over already")
    if window.recurrence and not window.recurrence.stopped_at:
        yield Stays(f"The other repeats of {_title(window.recurrence)}")


def recurrence_lines(recurrence: Recurrence) -> Lines:
    windows, now = Window.objects.unfinished().filter(recurrence=recurrence), timezone.now()
    if not recurrence.stopped_at:
        hosts = named(_hosts_of(recurrence)) or "no host"
        yield Goes(f"Every later repeat of {_title(recurrence)}, on {hosts}")
    if coming := windows.filter(start__gt=now).order_by("start"):
        starts = named(local_time(window.start) for window in coming)
        yield Goes(f"{counted(len(coming), 'window')} already planned, from {starts}")
        yield from _entries_in_opsview(coming)
    for window in windows.filter(start__lte=now):
        yield Stays(f"The window that has begun, until {local_time(window.end)}")
    if past := recurrence.windows.filter(end__lte=now).count():
        yield Stays(f"{counted(past, 'past window')}, in the list")


def server_lines(server: OpsviewServer, force: bool) -> Lines:
    yield Goes(f"The connection to {server.url} as {server.username}, with its stored password")
    unfinished = Window.objects.unfinished()
    if booked := _open_bookings().filter(server=server):
        entries = f"{counted(len(booked), 'downtime')} that BenchHub set there, on {_hosts(booked)}"
        yield Stays(f"{entries}, to run out by itself") if force else Goes(f"{entries}")
    if theirs := unfinished.filter(listed_by=server):
        windows = f"{counted(len(theirs), 'window')} that others set there"
        yield Goes(
            f"The listing of {windows}, which will no longer silence BenchHub's alerts: {_comments(theirs)}"
        )
        yield Stays("What others set, in Opsview itself")
    if ours := unfinished.ours().filter(pk__in=server.targets.values("window")):
        others = OpsviewServer.objects.filter(removing=False).exclude(pk=server.pk).order_by("id")
        outcome = f"moving to {' or '.join(map(str, others))}" if others else "without Opsview"
        yield Stays(f"{counted(len(ours), 'window')} in BenchHub, {outcome}: {_comments(ours)}")
    if tagged := with_tagged([], server.tag):
        yield Stays(f"{counted(len(tagged), 'host')} tagged {server.tag}: {named(tagged)}")


@describes_removal_of(Host)
def downtime_of_host(host: Host) -> Lines:
    for recurrence in Recurrence.objects.filter(stopped_at=None).order_by("id"):
        hosts = _hosts_of(recurrence)
        if hosts == [host]:
            until = f" until a host is tagged {recurrence.tag}" if recurrence.tag else ""
            yield Goes(f"The only host of {_title(recurrence)}, which makes no more windows{until}")
        elif host in hosts:
            hosts.remove(host)
            yield Goes(f"Its place in {_title(recurrence)}")
            yield Stays(f"The {recurrence.repeat} downtime {quoted(recurrence.comment)}, for {named(hosts)}")
    if windows := Window.objects.unfinished().filter(targets__host=host):
        yield Stays(f"{counted(len(windows), 'window')} in force or planned for it: {_comments(windows)}")


@describes_removal_of(User)
def downtime_of_user(user: User) -> Lines:
    return _downtime_asked_for(user=user)


@describes_removal_of(Token)
def downtime_of_token(token: Token) -> Lines:
    return _downtime_asked_for(token=token)


def _downtime_asked_for(**by: User | Token) -> Lines:
    if windows := Window.objects.unfinished().filter(recurrence=None, **by):
        yield Stays(f"{counted(len(windows), 'downtime window')}: {_comments(windows)}")
    for recurrence in Recurrence.objects.filter(stopped_at=None, **by).order_by("id"):
        yield Stays(f"The repeats of {_title(recurrence)}")


def _entries_in_opsview(windows: QuerySet[Window]) -> Lines:
    booked = _open_bookings().filter(target__window__in=windows)
    for server in OpsviewServer.objects.filter(pk__in=booked.values("server")).order_by("id"):
        there = booked.filter(server=server)
        yield Goes(f"{counted(len(there), 'downtime')} in the Opsview server {server}, on {_hosts(there)}")


def _open_bookings() -> QuerySet[Booking]:
    return Booking.objects.filter(closed=False, end__gt=timezone.now())


def _hosts(bookings: Iterable[Booking]) -> str:
    return named(sorted({booking.opsview_name for booking in bookings}))


def _hosts_of(recurrence: Recurrence) -> list[Host]:
    return with_tagged(list(recurrence.hosts.order_by("name")), recurrence.tag)


def _title(recurrence: Recurrence) -> str:
    return f"the {recurrence.repeat} downtime {quoted(recurrence.comment)}"


def _comments(windows: Iterable[Window]) -> str:
    return named(sorted({quoted(window.comment) for window in windows}))
