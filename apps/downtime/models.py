"""Opsview servers, windows, their recurrences and hosts, and what was sent to Opsview for each."""

from datetime import datetime
from typing import Self

from django.db import models
from django.db.models import Case, F, Q, Value, When
from django.utils import timezone

from apps.accounts.models import Token, User
from apps.hosts.models import Host, hosts_named


class OpsviewServer(models.Model):
    name = models.CharField(max_length=200, unique=True)
    url = models.CharField(max_length=500)
    username = models.CharField(max_length=200)
    sealed_password = models.BinaryField()
    sealed_session = models.BinaryField(null=True)
    tag = models.CharField(max_length=200, help_text="Among several servers, it serves the hosts so tagged.")
    timeout_s = models.PositiveIntegerField(default=15)
    removing = models.BooleanField(default=False, help_text="Deleted, but still holds windows of BenchHub's.")

    last_error = models.TextField(default="", help_text="Empty while all is well.")
    last_synced_at = models.DateTimeField(null=True)
    wanted_import = models.JSONField(null=True)
    last_import = models.JSONField(null=True)

    # Cleared by a claim, so that a change during the pass shows as a new value.
    due_at = models.DateTimeField(null=True)
    claims = models.BigIntegerField(default=0)
    claimed_until = models.DateTimeField(null=True)

    class Meta:
        verbose_name = "opsview-server"

    def __str__(self) -> str:
        return self.name


class Request(models.Model):
    """The fields that say who asked for downtime, and why."""

    comment = models.TextField()
    requested_by = models.TextField()
    token = models.ForeignKey(Token, null=True, on_delete=models.SET_NULL, related_name="+")
    user = models.ForeignKey(User, null=True, on_delete=models.SET_NULL, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True


class Recurrence(Request):
    class Repeat(models.TextChoices):
        DAILY = "daily"
        WEEKLY = "weekly"

    hosts = models.ManyToManyField(Host, related_name="+")
    tag = models.CharField(max_length=200, null=True)
    repeat = models.CharField(max_length=8, choices=Repeat)
    time_zone = models.CharField(max_length=64)
    local_date = models.DateField(help_text="Of the first window.")
    local_time = models.TimeField()
    duration_s = models.PositiveIntegerField()
    until = models.DateTimeField(null=True, help_text="No window starts after this.")
    windows_made = models.PositiveIntegerField(default=1)
    stopped_at = models.DateTimeField(null=True)


class State(models.TextChoices):
    PENDING = "pending"
    SCHEDULED = "scheduled"
    ACTIVE = "active"
    ENDED = "ended"
    CANCELLING = "cancelling"
    CANCELLED = "cancelled"
    FAILED = "failed"


UNCONFIRMED = Q(confirmed_until=None) | Q(confirmed_until__lt=F("end"))


class WindowQuerySet(models.QuerySet["Window"]):
    def with_state(self) -> Self:
        """Annotate `state`. It follows from the clock, so it is right even while no worker runs."""
        now = timezone.now()
        states = (
            (Q(withdrawing=True), State.CANCELLING),
            (Q(cancelled_at__isnull=False), State.CANCELLED),
            (Q(failed_at__isnull=False) | (UNCONFIRMED & Q(end__lte=now)), State.FAILED),
            (Q(end__lte=now), State.ENDED),
            (Q(confirmed_until=None) | Q(confirmed_until__lte=now), State.PENDING),
            (Q(start__gt=now), State.SCHEDULED),
        )
        cases = [When(condition, then=Value(state.value)) for condition, state in states]
        windows = self.annotate(state=Case(*cases, default=Value(State.ACTIVE.value)))
        return windows.prefetch_related("targets__host")

    def unfinished(self) -> Self:
        return self.filter(cancelled_at=None, end__gt=timezone.now())

    def ours(self) -> Self:
        return self.filter(origin=Window.Origin.BENCHHUB)

    def on_hosts(self, names: list[str]) -> Self:
        gone = Q(host=None, name__in=names)
        return self.filter(
            pk__in=Target.objects.filter(Q(host__in=hosts_named(names)) | gone).values("window")
        )


class Window(Request):
    class Origin(models.TextChoices):
        BENCHHUB = "benchhub"
        OPSVIEW = "opsview"

    origin = models.CharField(max_length=8, choices=Origin, default=Origin.BENCHHUB)
    recurrence = models.ForeignKey(Recurrence, null=True, on_delete=models.SET_NULL, related_name="windows")
    start = models.DateTimeField()
    end = models.DateTimeField(db_index=True, help_text="A cancelled window ends when it was cancelled.")
    planned_end = models.DateTimeField(db_index=True)

    confirmed_until = models.DateTimeField(null=True, help_text="Opsview lists every host up to this time.")
    cancelled_at = models.DateTimeField(null=True)
    withdrawing = models.BooleanField(default=False)
    failed_at = models.DateTimeField(null=True)
    reason = models.TextField(default="", help_text="Why it is pending, failed or still being cancelled.")

    idempotency_digest = models.CharField(max_length=64, null=True, unique=True)
    request_digest = models.CharField(max_length=64, default="")

    # Of windows that others made.
    listed_by = models.ForeignKey(OpsviewServer, null=True, on_delete=models.SET_NULL, related_name="+")
    services = models.JSONField(default=list, help_text="Services in downtime without their host.")

    objects = WindowQuerySet.as_manager()

    state: str

    def __str__(self) -> str:
        return f"window {self.pk}"

    @property
    def host_names(self) -> list[str]:
        return sorted(target.current_name for target in self.targets.all())

    def cut_short(self, now: datetime) -> None:
        self.cancelled_at = now
        self.end = max(self.start, min(self.end, now))


class Target(models.Model):
    """One host of a window. It holds the names, so the window outlives the host."""

    window = models.ForeignKey(Window, on_delete=models.CASCADE, related_name="targets")
    host = models.ForeignKey(Host, null=True, on_delete=models.SET_NULL, related_name="+")
    name = models.TextField()
    opsview_name = models.TextField()
    server = models.ForeignKey(OpsviewServer, null=True, on_delete=models.SET_NULL, related_name="targets")

    confirmed_until = models.DateTimeField(null=True)
    refusal = models.TextField(default="")  # a permanent error
    trouble = models.TextField(default="")  # a temporary error
    removed_at = models.DateTimeField(null=True)  # by someone in Opsview

    @property
    def current_name(self) -> str:
        return self.host.name if self.host else self.name


class Booking(models.Model):
    """One POST to Opsview, stored before it is sent. Opsview has no ids, so its comment ends in `mark`."""

    target = models.ForeignKey(Target, on_delete=models.CASCADE, related_name="bookings")
    server = models.ForeignKey(OpsviewServer, on_delete=models.CASCADE, related_name="bookings")
    mark = models.CharField(max_length=32, unique=True)
    opsview_name = models.TextField()
    start = models.DateTimeField()
    end = models.DateTimeField(db_index=True)

    sent_at = models.DateTimeField()
    expected_by = models.DateTimeField()  # unlisted by then, it counts as lost
    listed = models.BooleanField(default=False)  # at any time so far
    missing_since = models.DateTimeField(null=True)
    unwanted = models.BooleanField(default=False)
    removal_sent_at = models.DateTimeField(null=True)
    # Not in Opsview, as far as is known. The row stays, so a late arrival is still recognised.
    closed = models.BooleanField(default=False)
