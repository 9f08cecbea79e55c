"""A live run, and the pieces in which its output is stored."""

from django.db import models
from django.urls import reverse

from apps.accounts.models import Token, User
from apps.runs.importing.fields import experiment_slug
from apps.runs.models import Upload

STATES = ("starting", "running", "importing", "imported", "failed")


class LiveRun(models.Model):
    """A command on someone's machine, whose output is arriving. It ends as an upload."""

    class Ending(models.TextChoices):
        EXITED = "exited"
        INTERRUPTED = "interrupted"
        VANISHED = "vanished"

    key_hash = models.CharField(max_length=64, unique=True)  # only whoever has the key may add output
    fields = models.JSONField()  # as Upload.fields
    command_line = models.TextField()
    tool_version = models.TextField(null=True)
    machine = models.JSONField(default=dict)  # the one that runs the command
    user = models.ForeignKey(User, null=True, on_delete=models.SET_NULL, related_name="+")
    token = models.ForeignKey(Token, null=True, on_delete=models.SET_NULL, related_name="+")
    started_by = models.CharField(max_length=150)
    created_at = models.DateTimeField(auto_now_add=True)

    # Epoch seconds by the client's clock, and what to add to those for the server's.
    began_s = models.FloatField(null=True)
    clock_offset_s = models.FloatField()
    started_at = models.DateTimeField(null=True)  # settled by the first import

    lines = models.BigIntegerField(default=0)
    size = models.BigIntegerField(default=0)
    is_cut = models.BooleanField(default=False)
    reader = models.JSONField(default=dict)  # a ProgressReader
    variable_sets = models.JSONField(default=dict)  # by source: the one that was in force

    heard_at = models.DateTimeField()
    missed_at = models.DateTimeField(null=True)
    ending = models.CharField(max_length=16, choices=Ending, null=True)
    exit_code = models.IntegerField(null=True)
    # When the sweep looks at it next: to see if the client is there, to hand it over, or to tidy.
    due_at = models.DateTimeField(null=True, db_index=True)
    is_handed_over = models.BooleanField(default=False)
    upload = models.ForeignKey(Upload, null=True, on_delete=models.SET_NULL, related_name="+")

    def __str__(self) -> str:
        return str(self.fields["variant"])

    def get_absolute_url(self) -> str:
        return reverse("live-run", args=[self.pk])

    @property
    def experiment(self) -> str:
        return experiment_slug(self.fields)

    @property
    def hosts(self) -> list[str]:
        return list(self.fields["hosts"])

    @property
    def state(self) -> str:
        if self.ending is None:
            return "starting" if self.began_s is None else "running"
        if not self.is_handed_over or (self.upload and self.upload.status in Upload.PENDING):
            return "importing"
        return "imported" if self.upload and self.upload.entries else "failed"


class Piece(models.Model):
    """Some lines of output, with passwords masked. The newest piece grows until it is full."""

    live_run = models.ForeignKey(LiveRun, on_delete=models.CASCADE, related_name="pieces")
    version = models.PositiveSmallIntegerField(default=1)
    text = models.TextField(default="")  # each line after the client's time and a space
    reports = models.BinaryField(default=b"")  # Reports, as little-endian doubles
