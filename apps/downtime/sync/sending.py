"""Books the hosts that Opsview does not cover to the end of their window."""

from datetime import timedelta

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from apps.downtime.models import Booking, OpsviewServer, Target, Window
from apps.downtime.opsview.changes import DowntimeRefused, add_downtime
from apps.downtime.opsview.comments import marked, new_mark
from apps.downtime.opsview.session import OpsviewError, OpsviewSession
from apps.downtime.sync.claim import claimed_transaction
from apps.hosts.models import Host

MIN_BOOKING = timedelta(seconds=60)  # Opsview's rule
# As Opsview's own Ansible module does: a start of now would be in the future for a clock that lags.
BACKDATED_BY = timedelta(minutes=1)
# In timeouts: how long a booking has to appear in the listing before it is sent again.
TIMEOUTS_IF_UNANSWERED, TIMEOUTS_IF_ACCEPTED = 1, 4
MAX_DOUBLINGS = 4


def uncovered(server: OpsviewServer) -> QuerySet[Target]:
    """Returns the targets that need a booking.

    Those with an unconfirmed booking are left out, so that a slow Opsview gets no duplicates.
    """
    unconfirmed = Booking.objects.filter(
        Q(listed=False) | Q(missing_since__isnull=False),
        target=OuterRef("pk"),
        closed=False,
        unwanted=False,
        end__gt=timezone.now(),
    )
    return server.targets.filter(
        Q(confirmed_until=None) | Q(confirmed_until__lt=F("window__end")),
        ~Exists(unconfirmed),
        window__in=Window.objects.unfinished(),
        refusal="",
        removed_at=None,
    )


def send_missing(server: OpsviewServer, session: OpsviewSession) -> None:
    for target_id in list(uncovered(server).order_by("window__start", "id").values_list("id", flat=True)):
        with claimed_transaction(server):
            # Read again: the window may have been cancelled during the calls before this one.
            target = uncovered(server).select_related("window").filter(pk=target_id).first()
            booking = _book(server, target) if target else None
        if booking:
            _send(server, session, booking)


def _book(server: OpsviewServer, target: Target) -> Booking:
    now = timezone.now()
    start = max(target.window.start, now.replace(microsecond=0))  # Opsview refuses an old start
    return server.bookings.create(
        target=target,
        mark=new_mark(),
        opsview_name=target.opsview_name,
        start=start - BACKDATED_BY if start <= now else start,
        end=max(target.window.end, start + MIN_BOOKING),
        sent_at=now,
        # What counts if this worker dies in the call.
        expected_by=now
        + timedelta(seconds=server.timeout_s)
        + _listing_wait(server, target, TIMEOUTS_IF_UNANSWERED),
    )


def _listing_wait(server: OpsviewServer, target: Target, timeouts: int) -> timedelta:
    """Returns how long a booking has to appear in the listing. It doubles with each one that was lost."""
    lost = target.bookings.filter(listed=False, closed=True, end__gt=timezone.now()).count()
    return timedelta(seconds=server.timeout_s * timeouts << min(lost, MAX_DOUBLINGS))


def _send(server: OpsviewServer, session: OpsviewSession, booking: Booking) -> None:
    window = booking.target.window
    comment = marked(f"{window.comment} ({window.requested_by})", booking.mark)
    try:
        add_downtime(session, booking.opsview_name, booking.start, booking.end, comment, _inventory)
    except DowntimeRefused as refusal:
        timeouts = TIMEOUTS_IF_ACCEPTED if refusal.selected_others else None
        _record_outcome(server, booking, timeouts, refusal=str(refusal))
    except OpsviewError as error:
        _record_outcome(
            server, booking, TIMEOUTS_IF_UNANSWERED if error.may_have_acted else None, trouble=str(error)
        )
        if error.status is None:
            raise  # the other hosts would each wait for the same timeout
    else:
        _record_outcome(server, booking, TIMEOUTS_IF_ACCEPTED)


def _record_outcome(
    server: OpsviewServer, booking: Booking, timeouts: int | None, refusal: str = "", trouble: str = ""
) -> None:
    """Store the outcome of a POST. `timeouts` is None if Opsview cannot have acted on it."""
    with claimed_transaction(server):
        server.targets.filter(pk=booking.target_id).update(refusal=refusal, trouble=trouble)
        if timeouts is None:
            booking.delete()
        else:
            booking.expected_by = timezone.now() + _listing_wait(server, booking.target, timeouts)
            booking.unwanted = bool(refusal)
            booking.save(update_fields=["expected_by", "unwanted"])


def _inventory() -> list[str]:
    return [host.name_in_opsview for host in Host.objects.all()]
