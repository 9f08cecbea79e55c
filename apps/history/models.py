"""Change points, the record of the last scan for them, and expiry rules."""

from urllib.parse import urlencode

from django.db import models
from django.urls import reverse

from apps.comparisons.study.steps import line_title, shortened
from apps.runs.models import Experiment, OfShownExperiments


class ChangePoint(models.Model):
    """A lasting change in one or more cells of a line of runs."""

    class State(models.TextChoices):
        NEW = "new"
        CONFIRMED = "confirmed"
        DISMISSED = "dismissed"

    experiment = models.ForeignKey(Experiment, on_delete=models.CASCADE, related_name="change_points")
    line = models.TextField(help_text="The variant, and its branch if the runs have that label.")
    step = models.TextField(help_text="The first commit after the change; without commits, a batch or a day.")
    previous_step = models.TextField(help_text="The last one before it.")
    commit = models.TextField(null=True)
    at = models.DateTimeField(help_text="When `step` was first run.")
    worse = models.BooleanField()
    summary = models.TextField()
    cells = models.JSONField()
    run_ids = models.JSONField(help_text="The runs of `step`.")
    found_at = models.DateTimeField(auto_now_add=True)

    state = models.CharField(max_length=16, choices=State, default=State.NEW)
    reason = models.TextField(default="")
    reviewed_by = models.TextField(null=True)
    reviewed_at = models.DateTimeField(null=True)

    objects = OfShownExperiments()

    class Meta:
        verbose_name = "change-point"

    def __str__(self) -> str:
        return f"{self.experiment.slug}: {line_title(self.line)} at {shortened(self.step)}"

    def get_absolute_url(self) -> str:
        page = reverse("history", args=[self.experiment.slug])
        return f"{page}?{urlencode({'line': self.line})}#change-{self.pk}"


class Scan(models.Model):
    """The last search for an experiment's change points. `updated_at` is the experiment's at that time."""

    experiment = models.OneToOneField(Experiment, on_delete=models.CASCADE, related_name="scan")
    updated_at = models.DateTimeField()
    drops = models.JSONField(default=dict)  # by line: a sentence on a last result that is not yet confirmed


class ExpiryRule(models.Model):
    """Sends runs to the trash once they are old, such as those of pull requests."""

    experiment = models.ForeignKey(Experiment, on_delete=models.CASCADE, related_name="expiry_rules")
    match = models.TextField()
    keep_days = models.PositiveIntegerField()
    applied_at = models.DateTimeField(null=True)
    deleted_runs = models.PositiveIntegerField(default=0)

    objects = OfShownExperiments()

    class Meta:
        verbose_name = "expiry-rule"

    def __str__(self) -> str:
        return f"{self.experiment.slug}: {self.match}"
