"""Takes out of Opsview what bears one of BenchHub's marks and is no longer wanted."""

from datetime import timedelta

from django.utils import timezone

from apps.downtime.models import Booking, OpsviewServer, Target
from apps.downtime.opsview.changes import remove_downtime
from apps.downtime.opsview.listing import ListedDowntime, same_host
from apps.downtime.opsview.session import OpsviewError, OpsviewSession
from apps.downtime.sync.claim import claimed_transaction
from apps.downtime.sync.observing import Listed


def remove_surplus(server: OpsviewServer, session: OpsviewSession, listed: Listed) -> None:
    now = timezone.now()
    # Opsview removes in its own time, so a DELETE is repeated only after a while.
    bookings = server.bookings.filter(mark__in=listed, end__gt=now).exclude(
        removal_sent_at__gt=now - timedelta(seconds=server.timeout_s)
    )
    for booking in list(bookings.order_by("id")):
        if surplus := _surplus(booking, listed[booking.mark]):
            _remove(server, session, booking, surplus)


def _surplus(booking: Booking, entries: list[ListedDowntime]) -> list[tuple[ListedDowntime, str]]:
    """Returns the entries and hosts to remove: an unwanted booking's, and any selected by mistake."""
    return [
        (entry, host)
        for entry in entries
        for host in sorted(entry.hosts | {host for host, _ in entry.services})
        if booking.unwanted or not same_host(host, booking.opsview_name)
    ]


def _remove(
    server: OpsviewServer,
    session: OpsviewSession,
    booking: Booking,
    surplus: list[tuple[ListedDowntime, str]],
) -> None:
    trouble = ""
    try:
        for entry, host in surplus:
            # The filter is documented as the scheduled start. Should that fail, try the one that is listed.
            for start in {booking.start, entry.start if booking.removal_sent_at else booking.start}:
                remove_downtime(session, host, start, entry.comment)
    except OpsviewError as error:
        if error.status is None:
            raise
        trouble = str(error)
    with claimed_transaction(server):
        server.bookings.filter(pk=booking.pk).update(removal_sent_at=timezone.now())
        Target.objects.filter(pk=booking.target_id).update(trouble=trouble)
