"""Notes, saved views, share links and the stored conclusion of an experiment."""

from django.db import models

from apps.runs.models import NAME_LENGTH, Experiment, OfShownExperiments

NOTE_LENGTH = 50_000
QUERY_LENGTH = 4000  # the web server takes no longer address


class Note(models.Model):
    experiment = models.ForeignKey(Experiment, on_delete=models.CASCADE, related_name="written_notes")
    text = models.TextField(max_length=NOTE_LENGTH, help_text="Markdown. HTML in it stays text.")
    author = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)
    updated_at = models.DateTimeField(auto_now=True)

    objects = OfShownExperiments()

    def __str__(self) -> str:
        return f"{self.experiment.slug}, note {self.pk}"


class SavedView(models.Model):
    experiment = models.ForeignKey(Experiment, on_delete=models.CASCADE, related_name="saved_views")
    name = models.CharField(max_length=NAME_LENGTH)
    query = models.TextField(max_length=QUERY_LENGTH, blank=True, help_text="The page's query string.")
    created_at = models.DateTimeField(auto_now_add=True)

    objects = OfShownExperiments()

    class Meta:
        verbose_name = "view"

    def __str__(self) -> str:
        return f"{self.experiment.slug}, {self.name}"


class ShareLink(models.Model):
    experiment = models.ForeignKey(Experiment, on_delete=models.CASCADE, related_name="share_links")
    name = models.CharField(max_length=NAME_LENGTH, blank=True, help_text="Whom it is for.")
    digest = models.CharField(max_length=64, unique=True)
    created_by = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)
    revoked_at = models.DateTimeField(null=True)

    objects = OfShownExperiments()

    class Meta:
        verbose_name = "share"

    def __str__(self) -> str:
        return f"{self.experiment.slug}, link {self.pk}"


class KeptConclusion(models.Model):
    """The conclusion that the list of experiments shows.

    It is valid while `updated_at` is the experiment's.
    """

    experiment = models.OneToOneField(Experiment, on_delete=models.CASCADE, related_name="conclusion")
    updated_at = models.DateTimeField()
    version = models.PositiveSmallIntegerField()
    sentence = models.TextField()
    chart = models.JSONField(default=dict)  # as thumbnail.py makes it
