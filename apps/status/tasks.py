"""The heartbeat task. It queues with the real work, so a worker that is alive but stuck misses it."""

from datetime import timedelta

from celery import shared_task
from django.conf import settings
from django.db.models.functions import Now

from apps.status.models import Pulse

KEEP_RETIRED_MACHINES = timedelta(days=1)


@shared_task
def pulse(part: str) -> None:
    own = {"part": part, "machine": settings.BENCHHUB_WORKER_NAME}
    if not Pulse.objects.filter(**own).update(at=Now()):
        Pulse.objects.filter(at__lt=Now() - KEEP_RETIRED_MACHINES).delete()
        Pulse.objects.bulk_create([Pulse(**own, at=Now())], ignore_conflicts=True)
