"""Celery tasks that evaluate rules and send notifications. Safe to repeat; a message holds only an id."""

from contextlib import suppress
from datetime import timedelta

from celery import shared_task
from django.utils import timezone
from kombu.exceptions import OperationalError

from apps.alerts import delivery
from apps.alerts.evaluation import evaluate_all
from apps.alerts.models import Alert, Channel, Notification
from apps.alerts.schedule import EVALUATE_EVERY_S

KEEP_CLEARED = timedelta(days=90)


@shared_task
def evaluate() -> None:
    evaluate_all()
    delivery.hold_and_release()
    for channel_id in delivery.channels_with_work():
        deliver.apply_async((channel_id,), expires=EVALUATE_EVERY_S)
    long_ago = timezone.now() - KEEP_CLEARED
    Alert.objects.filter(cleared_at__lt=long_ago).delete()
    Notification.objects.filter(alert=None, due_at__lt=long_ago).delete()


@shared_task
def deliver(channel_id: int) -> None:
    delivery.deliver(channel_id)


def queue_test_message(channel: Channel) -> Notification:
    notification = channel.notifications.create(event=Notification.Event.TEST, due_at=timezone.now())
    with suppress(OperationalError, OSError):  # the next evaluation finds it
        deliver.delay(channel.pk)
    return notification
