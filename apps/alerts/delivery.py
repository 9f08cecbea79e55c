"""Sends stored notifications: one worker to a channel, in order, with retries."""

from datetime import timedelta

from django.conf import settings
from django.db.models import Q, QuerySet
from django.utils import timezone

from apps.accounts.encryption import KeyLost, decrypt
from apps.alerts.links import page_of
from apps.alerts.messenger import NotSent, send
from apps.alerts.models import Channel, Notification
from apps.alerts.pagers import KEY_SETTINGS as PAGERS
from apps.downtime.status import hosts_in_downtime

State = Notification.State

CLAIM_LASTS = timedelta(seconds=45)  # renewed for each message
FIRST_RETRY_S = 10
MAX_RETRY_S = 900
MAX_ATTEMPTS = 100  # about a day
# Long enough for a pager to ring.
TEST_INCIDENT_LASTS = timedelta(minutes=1)


def _due() -> QuerySet[Notification]:
    return Notification.objects.filter(state=State.WAITING, due_at__lte=timezone.now())


def _unclaimed() -> QuerySet[Channel]:
    return Channel.objects.filter(Q(claimed_until=None) | Q(claimed_until__lt=timezone.now()))


def hold_and_release() -> None:
    """Hold the unsent notifications of hosts in downtime, and release those whose downtime is over."""
    unsent = Notification.objects.filter(state__in=Notification.UNSENT)
    # Closing an incident wakes nobody, whereas one that is left open goes on escalating.
    closing = Q(event=Notification.Event.CLEARED, channel__service__in=list(PAGERS))
    unsent.filter(closing, state=State.HELD).update(state=State.WAITING)
    rows = list(unsent.exclude(Q(alert=None) | closing).values_list("id", "state", "alert__hosts"))
    silenced = hosts_in_downtime(timezone.now()) if rows else set()
    for notification_id, state, hosts in rows:
        if state != (wanted := State.HELD if silenced.intersection(hosts) else State.WAITING):
            unsent.filter(pk=notification_id).update(state=wanted)


def channels_with_work() -> list[int]:
    return list(_unclaimed().filter(pk__in=_due().values("channel")).values_list("id", flat=True))


def deliver(channel_id: int) -> None:
    """Sends a channel's due notifications.

    It stops at the first failure, so that a dead service holds a worker for one timeout only.
    """
    until = timezone.now() + CLAIM_LASTS
    if not _unclaimed().filter(pk=channel_id).update(claimed_until=until):
        return
    channel = Channel.objects.filter(pk=channel_id)
    try:
        for notification in (
            _due().filter(channel=channel_id).select_related("alert", "channel").order_by("attempts", "id")
        ):
            renewed = timezone.now() + CLAIM_LASTS
            if not channel.filter(claimed_until=until).update(claimed_until=renewed):
                break
            until = renewed
            if not _has_earlier_unsent(notification) and not _attempt(notification):
                break
    finally:
        channel.filter(claimed_until=until).update(claimed_until=None)


def _has_earlier_unsent(notification: Notification) -> bool:
    """Returns whether an earlier notification of its alert is unsent. An all-clear waits for its alarm."""
    earlier = Notification.objects.filter(channel=notification.channel_id, pk__lt=notification.pk)
    return (
        bool(notification.alert_id)
        and earlier.filter(alert=notification.alert_id, state__in=Notification.UNSENT).exists()
    )


def _attempt(notification: Notification) -> bool:
    """Try to send one notification, and record the outcome. Return False if sending failed."""
    stored, channel = (
        Notification.objects.filter(pk=notification.pk),
        Channel.objects.filter(pk=notification.channel_id),
    )
    attempts = notification.attempts + 1
    pause = timedelta(seconds=min(FIRST_RETRY_S * 2**notification.attempts, MAX_RETRY_S))
    if not stored.filter(state=State.WAITING).update(attempts=attempts, due_at=timezone.now() + pause):
        return True
    try:
        url = decrypt(bytes(notification.channel.sealed_url)).decode()
        send(url, *_message(notification), _incident(notification))
    except (NotSent, KeyLost) as error:
        channel.update(last_error=str(error))
        if attempts >= MAX_ATTEMPTS or notification.event == Notification.Event.TEST:
            stored.update(state=State.ABANDONED)
        return False
    stored.update(state=State.SENT)
    channel.update(last_error=None, last_sent_at=timezone.now())
    if notification.event == Notification.Event.TEST and notification.channel.service in PAGERS:
        closes_at = timezone.now() + TEST_INCIDENT_LASTS
        notification.channel.notifications.create(event=Notification.Event.CLEARED, due_at=closes_at)
    return True


def _incident(notification: Notification) -> str:
    """Returns the key of the pager's incident.

    It includes the time, to keep apart two installations that page the same service.
    """
    if alert := notification.alert:
        return f"benchhub-{alert.pk}-{alert.fired_at.timestamp() * 1e6:.0f}"
    return f"benchhub-test-{notification.channel_id}"


def _message(notification: Notification) -> tuple[str, str, str]:
    """Returns the notification's title, body and tone."""
    alert = notification.alert
    if alert is None:
        return _test_message(notification)
    path = page_of(alert)
    link = f"\n{settings.BENCHHUB_URL}{path}" if settings.BENCHHUB_URL and path else ""
    about = " ".join(f"{alert.rule_name}: {alert.subject}".split())  # one line, as it may be a mail's header
    if notification.event == Notification.Event.FIRED:
        return (
            f"[firing] {about}",
            f"{alert.detail}\nSince {alert.fired_at:%Y-%m-%d %H:%M:%S} UTC.{link}",
            "failure",
        )
    return (
        f"[cleared] {about}",
        f"{alert.cleared_detail}\nSince {alert.cleared_at:%Y-%m-%d %H:%M:%S} UTC.{link}",
        "success",
    )


def _test_message(notification: Notification) -> tuple[str, str, str]:
    works = f"The channel “{notification.channel}” works."
    if notification.event == Notification.Event.CLEARED:
        return "BenchHub test", "The test is over.", "success"
    if notification.channel.service in PAGERS:  # anything less than an alarm would ring nobody
        return "BenchHub test", f"{works} This incident closes by itself in a minute.", "failure"
    return "BenchHub test", works, "info"
