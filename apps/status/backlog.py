"""Counts the background work that is waiting."""

from dataclasses import dataclass

from django.db.models import Count, Min
from django.utils import timezone

from apps.alerts.models import Notification
from apps.downtime.models import UNCONFIRMED, Window
from apps.runs.models import Upload
from apps.telemetry.models import RecentSample


@dataclass(frozen=True)
class Backlog:
    uploads: int
    oldest_upload_s: float
    windows: int
    notifications: int
    uncompacted_samples: int


def backlog() -> Backlog:
    pending = Upload.objects.filter(status__in=Upload.PENDING).aggregate(
        count=Count("id"), since=Min("created_at")
    )
    return Backlog(
        uploads=pending["count"],
        oldest_upload_s=(timezone.now() - pending["since"]).total_seconds() if pending["since"] else 0,
        windows=Window.objects.unfinished().filter(UNCONFIRMED).distinct().count(),
        notifications=Notification.objects.filter(state=Notification.State.WAITING).count(),
        uncompacted_samples=RecentSample.objects.count(),
    )
