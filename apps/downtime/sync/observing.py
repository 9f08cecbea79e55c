"""Compares Opsview's listing with the bookings. Call with the lock held."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime, timedelta

from django.db.models import Q

from apps.downtime.models import Booking, OpsviewServer, Target, Window
from apps.downtime.opsview.listing import ListedDowntime
from apps.downtime.window_status import update_status

# One listing that lacks a booking may be a hiccup; two this far apart are a removal.
CONFIRM_MISSING_AFTER = timedelta(seconds=2)
# By Opsview's clock, a booking this close to its end may simply be over.
CLOCK_MARGIN = timedelta(seconds=30)
OBSERVED = ("listed", "missing_since", "unwanted", "closed")

Listed = Mapping[str, list[ListedDowntime]]  # by mark


def observe(server: OpsviewServer, listed: Listed, now: datetime) -> None:
    """Updates bookings and windows from Opsview's listing. `now` is from before the listing was requested."""
    _follow_corrected_names(server)
    relevant = server.bookings.filter(Q(closed=False) | Q(mark__in=listed), end__gt=now)
    by_target: dict[Target, list[Booking]] = defaultdict(list)
    for booking in relevant.select_related("target__window").order_by("id"):
        by_target[booking.target].append(booking)
    for target, bookings in by_target.items():
        before = [_observed(booking) for booking in bookings]
        _observe_target(target, bookings, listed, now)
        for booking, earlier in zip(bookings, before, strict=True):
            if _observed(booking) != earlier:
                booking.save(update_fields=OBSERVED)
    update_status(Window.objects.filter(pk__in={target.window_id for target in by_target}))


def _observed(booking: Booking) -> list[object]:
    return [getattr(booking, name) for name in OBSERVED]


def _follow_corrected_names(server: OpsviewServer) -> None:
    """Copy a host's corrected Opsview name into the windows that Opsview has not confirmed for it."""
    unlisted = server.targets.filter(confirmed_until=None, window__in=Window.objects.unfinished())
    for target in unlisted.select_related("host"):
        if target.host and (name := target.host.name_in_opsview) != target.opsview_name:
            Target.objects.filter(pk=target.pk).update(opsview_name=name, refusal="", trouble="")


def _observe_target(target: Target, bookings: list[Booking], listed: Listed, now: datetime) -> None:
    vanished = False
    for booking in bookings:
        booking.unwanted |= not _is_wanted(booking, target)
        vanished |= _observe_booking(booking, listed.get(booking.mark, []), now)
    present = [booking for booking in bookings if booking.listed and not (booking.closed or booking.unwanted)]
    row = Target.objects.filter(pk=target.pk)
    if present:
        longest = max(present, key=lambda booking: booking.end)
        _drop_superseded(present, longest, listed)
        if longest.end != target.confirmed_until:
            row.update(confirmed_until=longest.end, trouble="")
    elif vanished:
        row.update(removed_at=now)
        for booking in bookings:
            booking.unwanted = True


def _is_wanted(booking: Booking, target: Target) -> bool:
    moved = (booking.server_id, booking.opsview_name) != (target.server_id, target.opsview_name)
    return not (moved or target.removed_at or target.window.cancelled_at)


def _observe_booking(booking: Booking, entries: list[ListedDowntime], now: datetime) -> bool:
    """Updates a booking from its entries in the listing. Returns whether someone removed it in Opsview."""
    if any(entry.covers(booking.opsview_name) for entry in entries) or (entries and booking.unwanted):
        booking.listed, booking.closed, booking.missing_since = True, False, None
    elif not booking.listed:
        booking.closed |= now > booking.expected_by
    elif booking.unwanted:
        booking.closed = True
    elif booking.end - now > CLOCK_MARGIN:
        booking.missing_since = booking.missing_since or now
        booking.closed = now - booking.missing_since >= CONFIRM_MISSING_AFTER
        return booking.closed
    return False


def _drop_superseded(present: list[Booking], longest: Booking, listed: Listed) -> None:
    """Mark the bookings that a longer one replaces as unwanted.

    A running booking goes only once its successor runs too, so the host never leaves downtime.
    """

    def runs(booking: Booking) -> bool:
        return any(entry.started for entry in listed.get(booking.mark, []))

    for booking in present:
        if booking is not longest and longest.mark in listed and (runs(longest) or not runs(booking)):
            booking.unwanted = True
