"""Channels, rules, the alerts that rules fire and the notifications sent for them."""

from django.db import models

from apps.hosts.models import Host


class Channel(models.Model):
    """Somewhere to send notifications. Its URL is in `sealed_url` and in no other field."""

    name = models.CharField(max_length=200, unique=True)
    service = models.CharField(max_length=100)
    sealed_url = models.BinaryField()
    last_sent_at = models.DateTimeField(null=True)
    last_error = models.TextField(null=True, help_text="Null once a notification has gone through.")
    claimed_until = models.DateTimeField(null=True)

    class Meta:
        verbose_name = "alert-channel"

    def __str__(self) -> str:
        return self.name


class Rule(models.Model):
    class Kind(models.TextChoices):
        METRIC = "metric"
        UNREACHABLE = "unreachable"
        STORAGE_FORECAST = "storage-forecast"
        REPLICATION = "replication"
        STALL = "stall"
        FAILED_WINDOW = "failed-window"
        CHANGE_POINT = "change-point"

    name = models.CharField(max_length=200)
    kind = models.CharField(max_length=32, choices=Kind)
    enabled = models.BooleanField(default=True)
    # Null for every channel. Not a many-to-many, where deleting the one channel would mean all of them.
    channel = models.ForeignKey(Channel, null=True, on_delete=models.PROTECT, related_name="rules")

    host = models.ForeignKey(Host, null=True, on_delete=models.CASCADE, related_name="+")
    tag = models.CharField(max_length=200, null=True)
    experiment = models.CharField(max_length=100, null=True)
    metric = models.CharField(max_length=500, null=True)
    above = models.FloatField(null=True)
    below = models.FloatField(null=True)
    duration_s = models.PositiveIntegerField(default=0)
    within_days = models.PositiveIntegerField(null=True)

    created_at = models.DateTimeField(auto_now_add=True)
    evaluated_at = models.DateTimeField(null=True)
    problem = models.TextField(null=True, help_text="Why the rule has nothing to watch.")

    class Meta:
        verbose_name = "alert-rule"

    def __str__(self) -> str:
        return self.name

    def covers(self, host: Host) -> bool:
        return self.host_id in (None, host.pk) and (self.tag is None or self.tag in host.tags)


class Alert(models.Model):
    """One period in which a rule fired for one subject."""

    rule = models.ForeignKey(Rule, null=True, on_delete=models.SET_NULL, related_name="alerts")
    rule_name = models.TextField()
    key = models.TextField()
    subject = models.TextField()
    detail = models.TextField()
    path = models.TextField(help_text="The page that shows more.")
    hosts = models.JSONField(default=list, help_text="While any is in downtime, nothing is sent.")
    fired_at = models.DateTimeField()
    cleared_at = models.DateTimeField(null=True, db_index=True)
    cleared_detail = models.TextField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["rule", "key"], condition=models.Q(cleared_at=None), name="fires_once"
            )
        ]


class Notification(models.Model):
    """A message for one channel, stored before it is sent."""

    class Event(models.TextChoices):
        FIRED = "fired"
        CLEARED = "cleared"
        TEST = "test"

    class State(models.TextChoices):
        WAITING = "waiting"
        HELD = "held"
        SENT = "sent"
        ABANDONED = "abandoned"

    UNSENT = (State.WAITING, State.HELD)

    channel = models.ForeignKey(Channel, on_delete=models.CASCADE, related_name="notifications")
    alert = models.ForeignKey(Alert, null=True, on_delete=models.CASCADE, related_name="notifications")
    event = models.CharField(max_length=8, choices=Event)
    state = models.CharField(max_length=16, choices=State, default=State.WAITING, db_index=True)
    attempts = models.PositiveIntegerField(default=0)
    due_at = models.DateTimeField()
