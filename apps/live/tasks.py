"""Celery tasks that end, hand over and clean up live runs. Safe to repeat."""

from datetime import timedelta

from celery import shared_task
from django.utils import timezone

from apps.live.handover import CLEAN_UP_AFTER, hand_over, hand_over_if_counted
from apps.live.models import LiveRun
from apps.live.trash import remove_orphans

# The server itself may have been down, and then the client needs a moment to reconnect.
GRACE_PERIOD = timedelta(seconds=8)
# For a client that comes back with the rest, and for whoever wants to see why a command gave no run.
KEEP_OUTPUT = timedelta(days=30)


@shared_task
def sweep() -> None:
    """Ends the runs whose clients have vanished, and drops output that an upload has taken over."""
    for live in LiveRun.objects.filter(due_at__lt=timezone.now()).select_related("upload"):
        if live.ending is None:
            _handle_silence(live)
        elif not live.is_handed_over:
            hand_over(live)
        else:
            _clean_up(live)
    remove_orphans()


@shared_task
def hand_over_counted(live_id: int) -> None:
    for live in LiveRun.objects.filter(pk=live_id):
        hand_over_if_counted(live)


def _handle_silence(live: LiveRun) -> None:
    still_silent, now = LiveRun.objects.filter(pk=live.pk, heard_at=live.heard_at), timezone.now()
    if live.missed_at is None:
        still_silent.update(missed_at=now, due_at=now + GRACE_PERIOD)
    elif still_silent.update(ending=LiveRun.Ending.VANISHED):
        live.ending = LiveRun.Ending.VANISHED
        hand_over(live)


def _clean_up(live: LiveRun) -> None:
    """Delete output that is no longer needed. An imported run's row stays, so that its link redirects."""
    unchanged, now = LiveRun.objects.filter(pk=live.pk, heard_at=live.heard_at), timezone.now()
    if live.state == "imported" and live.ending != LiveRun.Ending.VANISHED:
        live.pieces.all().delete()
        unchanged.update(due_at=None)
    elif now - live.heard_at > KEEP_OUTPUT:
        unchanged.delete()
    else:
        unchanged.update(due_at=now + CLEAN_UP_AFTER)
