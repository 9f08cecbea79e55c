"""The tables of experiments, uploads, runs, their files and their series."""

from datetime import datetime, timedelta
from functools import cache
from typing import Any, ClassVar

from django.core.validators import RegexValidator
from django.db import models
from django.urls import reverse

from apps.accounts.models import Token, User
from apps.formats.ordering import natural_key
from apps.formats.tools import facts_of
from apps.telemetry.models import Source

NAME_LENGTH = 200
TRASH_KEPT = timedelta(days=30)
SLUG_PATTERN = r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}"
validate_slug = RegexValidator(
    rf"\A{SLUG_PATTERN}\Z",
    "Use up to 100 letters, digits, dots, dashes and underscores, starting with a letter or digit.",
)


def concurrency_text(concurrency: int | None, tool: str) -> str:
    if concurrency is None:
        return ""
    return f"{concurrency} {facts_of(tool).client_word}{'' if concurrency == 1 else 's'}"


class ShownExperiments(models.Manager["Experiment"]):
    def get_queryset(self) -> models.QuerySet["Experiment"]:
        return super().get_queryset().filter(trashed=False)


class OfShownExperiments(models.Manager):
    """Hides the rows whose experiment is in the trash."""

    def get_queryset(self) -> models.QuerySet[Any]:
        return self._query(self.model).all()

    @classmethod
    @cache
    def _query(cls, model: type[models.Model]) -> models.QuerySet[Any]:
        """Builds the query once, which takes longer than running it. Only copies of it are run."""
        return cls.shown(models.QuerySet(model))

    @classmethod
    def shown(cls, rows: models.QuerySet[Any]) -> models.QuerySet[Any]:
        return rows.exclude(experiment__in=Experiment.stored.filter(trashed=True))


class ShownRuns(OfShownExperiments):
    """Hides the runs in the trash and those of unfinished imports, so that an upload's appear all at once."""

    @classmethod
    def shown(cls, rows: models.QuerySet[Any]) -> models.QuerySet[Any]:
        unfinished = Upload.objects.filter(status__in=Upload.HIDING)
        return super().shown(rows).filter(trash_entry=None).exclude(upload__in=unfinished)


class Experiment(models.Model):
    class Sensitivity(models.TextChoices):
        LOW = "low"
        NORMAL = "normal"
        HIGH = "high"

    slug = models.CharField(max_length=100, unique=True, validators=[validate_slug])
    title = models.CharField(max_length=NAME_LENGTH, blank=True)
    description = models.TextField(blank=True, max_length=10_000)
    sensitivity = models.CharField(max_length=8, choices=Sensitivity, default=Sensitivity.NORMAL)
    baseline = models.CharField(
        max_length=NAME_LENGTH,
        blank=True,
        help_text="The variant that the others are set against, unless empty.",
    )
    # How its runs were named from their paths; see apps.formats.design.memory. Null for one that names
    # them by their whole paths, as the first release did.
    naming = models.JSONField(null=True, default=dict)
    created_at = models.DateTimeField(auto_now_add=True)
    updated_at = models.DateTimeField(auto_now=True, db_index=True)

    # Kept current by experiments.refresh_totals, so that lists need not count runs.
    run_count = models.PositiveIntegerField(default=0)
    stalled_run_count = models.PositiveIntegerField(default=0)
    minor_stall_run_count = models.PositiveIntegerField(
        default=0, help_text="Of those, the runs whose stalls are minor."
    )
    tools = models.JSONField(default=list)
    colours = models.JSONField(default=dict, help_text="Each variant's place in the palette.")
    keywords = models.TextField(default="")

    # In the trash it also has a placeholder for a slug, so that its own is free for a new experiment.
    trashed = models.BooleanField(default=False, db_index=True)

    objects: ClassVar[models.Manager["Experiment"]] = ShownExperiments()
    stored: ClassVar[models.Manager["Experiment"]] = models.Manager()

    def __str__(self) -> str:
        return self.title or self.slug

    def get_absolute_url(self) -> str:
        return reverse("experiment", args=[self.slug])

    @property
    def variants(self) -> list[str]:
        return sorted(self.colours, key=natural_key)

    @property
    def is_being_regrouped(self) -> bool:
        return self.regroupings.filter(job__isnull=False).exists()

    @property
    def serious_stall_run_count(self) -> int:
        return self.stalled_run_count - self.minor_stall_run_count


class Upload(models.Model):
    class Status(models.TextChoices):
        RECEIVING = "receiving"
        QUEUED = "queued"
        IMPORTING = "importing"
        IMPORTED = "imported"
        DUPLICATE = "duplicate"
        PREVIEWED = "previewed"
        FAILED = "failed"
        CANCELLED = "cancelled"

    PENDING = (Status.RECEIVING, Status.QUEUED, Status.IMPORTING)
    HIDING = (Status.QUEUED, Status.IMPORTING, Status.FAILED, Status.CANCELLED)

    status = models.CharField(max_length=16, choices=Status, default=Status.RECEIVING, db_index=True)
    fields = models.JSONField(default=dict)
    user = models.ForeignKey(User, null=True, on_delete=models.SET_NULL, related_name="+")
    token = models.ForeignKey(Token, null=True, on_delete=models.SET_NULL, related_name="+")
    uploaded_by = models.CharField(max_length=150, default="")
    created_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True)
    # Equal for uploads of the same files under the same paths, to the same parser.
    fingerprint = models.CharField(max_length=64, default="", db_index=True)

    attempts = models.PositiveSmallIntegerField(default=0)
    # Found to be large while every slot for large imports was taken; see importing/slots.py.
    is_large = models.BooleanField(default=False)
    # When the sweep steps in: to repeat a lost message, or to take over from a dead worker.
    due_at = models.DateTimeField(null=True)
    progress = models.JSONField(null=True)

    # One for each run read, new or not: its path, position, digest and run_id.
    entries = models.JSONField(default=list)
    errors = models.JSONField(default=list)
    skipped = models.JSONField(default=list)
    design = models.JSONField(null=True)
    coverage = models.JSONField(null=True)
    tables = models.JSONField(default=list)
    warnings = models.JSONField(default=list)
    # A dry run's runs, as compressed JSON: 50,000 would be too long a write.
    preview = models.BinaryField(null=True)
    # The same before they were named, so that other names can be tried without the files.
    unnamed = models.BinaryField(null=True)


class IncomingChunk(models.Model):
    """Part of a file as it arrived: compressed, and encrypted since it may hold passwords."""

    upload = models.ForeignKey(Upload, on_delete=models.CASCADE, related_name="incoming")
    file_number = models.PositiveIntegerField()
    sealed_path = models.BinaryField()
    data = models.BinaryField()


class KeptFile(models.Model):
    """A text file of an upload, with its passwords masked."""

    upload = models.ForeignKey(Upload, on_delete=models.CASCADE, related_name="files")
    path = models.TextField()
    size = models.BigIntegerField()
    sha256 = models.CharField(max_length=64)
    settings = models.JSONField(null=True, help_text="What a configuration file sets.")
    # False until the import that wrote it commits.
    committed = models.BooleanField(default=False)


class KeptChunk(models.Model):
    file = models.ForeignKey(KeptFile, on_delete=models.CASCADE, related_name="chunks")
    data = models.BinaryField()


class TrashEntry(models.Model):
    """What one action deleted: some runs of an experiment, or all of it."""

    experiment = models.ForeignKey(Experiment, on_delete=models.CASCADE, related_name="trash_entries")
    slug = models.CharField(max_length=100)
    whole_experiment = models.BooleanField(default=False)
    description = models.TextField()
    run_count = models.PositiveIntegerField()
    deleted_by = models.TextField()
    deleted_at = models.DateTimeField(auto_now_add=True)
    # Deleted for good. Its rows go a few at a time.
    emptied = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.description

    @property
    def expires_at(self) -> datetime:
        return self.deleted_at + TRASH_KEPT


class Run(models.Model):
    experiment = models.ForeignKey(Experiment, on_delete=models.CASCADE, related_name="runs")
    upload = models.ForeignKey(Upload, on_delete=models.PROTECT, related_name="runs")
    files = models.ManyToManyField(KeptFile, related_name="runs")
    created_at = models.DateTimeField(auto_now_add=True)
    trash_entry = models.ForeignKey(TrashEntry, null=True, on_delete=models.PROTECT, related_name="+")
    # When it was last restored or completed. Expiry counts from then.
    renewed_at = models.DateTimeField(null=True)

    # What users may change. `as_read` has the imported values, which is how edits are told apart.
    name = models.CharField(max_length=NAME_LENGTH, blank=True)
    variant = models.TextField()
    workload = models.TextField(null=True)
    concurrency = models.BigIntegerField(null=True)
    labels = models.JSONField(default=dict)
    hosts = models.JSONField(default=list)
    batch = models.TextField(null=True)
    started_at = models.DateTimeField(null=True)
    steady_start_s = models.FloatField(null=True, help_text="Your cut; null leaves it to the analysis.")
    steady_end_s = models.FloatField(null=True, help_text="Your cut; null leaves it to the analysis.")
    excluded = models.TextField(null=True, help_text="Why comparisons leave it out; null when they do not.")
    clock_offsets = models.JSONField(default=dict, help_text="Your offsets in seconds, by clock.")
    reviews = models.JSONField(default=list)
    as_read = models.JSONField()

    # The archive and folders that the variant's name leaves out; null when the upload gave that name.
    origin = models.TextField(null=True)
    # Of `warnings`, those that no file holds: it is a copy, or joined runs from elsewhere.
    upload_warnings = models.JSONField(default=list)

    # A hash of the results. Two rows of tables may share it by chance; only copies share an identity.
    digest = models.CharField(max_length=64, db_index=True)
    identity = models.CharField(max_length=64)

    # From the parser; see apps.analysis.report.
    parser_version = models.PositiveSmallIntegerField()
    tool = models.TextField()
    tool_version = models.TextField(null=True)
    paths = models.JSONField(default=list)
    position = models.PositiveIntegerField(default=0)
    command_line = models.TextField(null=True)
    options = models.JSONField(default=dict)
    configuration_paths = models.JSONField(default=list)
    duration_s = models.FloatField(null=True)
    planned_duration_s = models.FloatField(null=True)
    target_rate = models.FloatField(null=True)
    complete = models.BooleanField()
    error = models.TextField(null=True)
    throughput = models.FloatField(null=True)
    throughput_unit = models.TextField(null=True)
    intervals = models.PositiveIntegerField(default=0)
    series_start_s = models.FloatField(default=0)
    series_end_s = models.FloatField(null=True)
    latency_ms = models.JSONField(default=dict)
    measures = models.JSONField(default=dict)
    main_measure = models.TextField(null=True)
    clients = models.JSONField(default=list)
    histogram = models.JSONField(default=list)
    operations = models.JSONField(default=list)
    statements = models.JSONField(default=list)
    server_statements = models.JSONField(default=list)
    warnings = models.JSONField(default=list)

    # From the analysis. Version 0 marks one that is out of date; `revision` counts changes to its inputs.
    analysis_version = models.PositiveSmallIntegerField(db_index=True)
    revision = models.PositiveIntegerField(default=0)
    summary = models.TextField()
    judged = models.BooleanField()
    stalled = models.BooleanField(default=False)
    # The start and end of each stall, which an overlay reads far sooner than the findings.
    stall_spans = models.JSONField(default=list)
    steady_throughput = models.FloatField(null=True)
    steady = models.JSONField(null=True)
    stability = models.JSONField(null=True)
    findings = models.JSONField(default=list)
    rhythms = models.JSONField(default=list)
    notes = models.JSONField(default=list)

    # From the telemetry; see apps.recordings.report.
    causes_version = models.PositiveSmallIntegerField(default=0, db_index=True)
    telemetry = models.JSONField(default=dict)
    # What the reasons for a gap between variants are worked out from; see apps.recordings.profile.
    profile = models.JSONField(default=dict)
    # When its span is next copied from the telemetry store.
    telemetry_due_at = models.DateTimeField(null=True, db_index=True)

    objects: ClassVar[models.Manager["Run"]] = ShownRuns()
    stored: ClassVar[models.Manager["Run"]] = models.Manager()

    def __str__(self) -> str:
        return self.name or ", ".join(filter(None, [self.variant, self.concurrency_text]))

    def get_absolute_url(self) -> str:
        return reverse("run", args=[self.pk])

    @property
    def concurrency_text(self) -> str:
        return concurrency_text(self.concurrency, self.tool)

    @property
    def colour(self) -> int:
        return int(self.experiment.colours.get(self.variant, 0))

    def configuration(self) -> dict[str, str]:
        by_path = dict(self.files.filter(settings__isnull=False).values_list("path", "settings"))
        merged = {
            name: value
            for path in self.configuration_paths
            for name, value in (by_path.get(path) or {}).items()
        }
        return dict(sorted(merged.items()))


class Regrouping(models.Model):
    """One change to the names of an experiment's runs. Until it is undone, later uploads follow it."""

    class Action(models.TextChoices):
        PATTERN = "pattern"
        SWAP = "swap"
        RENAME_VARIANT = "rename-variant"
        RENAME_LABEL = "rename-label"

    experiment = models.ForeignKey(Experiment, on_delete=models.CASCADE, related_name="regroupings")
    action = models.CharField(max_length=16, choices=Action)
    pattern = models.TextField(default="")
    variant = models.TextField(default="")
    label = models.TextField(default="")
    name = models.TextField(default="")
    run_count = models.PositiveIntegerField(default=0, help_text="How many runs it changed when applied.")
    created_by = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)
    undone_by = models.TextField(null=True)
    undone_at = models.DateTimeField(null=True)

    # By field, the values of earlier uploads that a pattern overrode. It overrides them in later ones too.
    replaced_fields = models.JSONField(default=dict)
    # For Undo: the experiment's colours before it, and its edits to views, rules and the like.
    colours = models.JSONField(default=dict)
    edits = models.JSONField(default=list)
    # What is still to be written, for applying or undoing it; see regrouping/writing.py.
    job = models.BinaryField(null=True)
    written = models.PositiveIntegerField(default=0)

    objects = OfShownExperiments()


class RegroupedRun(models.Model):
    """What a regrouping changed in one run; see regrouping/names.py."""

    regrouping = models.ForeignKey(Regrouping, on_delete=models.CASCADE, related_name="changes")
    run = models.ForeignKey(Run, on_delete=models.CASCADE, related_name="+")
    shown = models.JSONField()
    as_read = models.JSONField()


class StoredSeries(models.Model):
    run = models.ForeignKey(Run, on_delete=models.CASCADE, related_name="series")
    # Null for the run's own series; otherwise an index into Run.clients.
    client = models.PositiveIntegerField(null=True)
    # See apps.formats.series.column_codec.RunBlobs.
    main = models.BinaryField()
    rest = models.BinaryField()


class KeptRecording(models.Model):
    """Telemetry that no retention removes: a source's samples during a run, or those of an uploaded file."""

    run = models.ForeignKey(Run, null=True, on_delete=models.CASCADE, related_name="recordings")
    source = models.BigIntegerField(null=True)  # no foreign key, since the copy outlasts its source
    file = models.ForeignKey(KeptFile, null=True, on_delete=models.CASCADE, related_name="recordings")
    about = models.JSONField()
    columns = models.BinaryField()


class HistoryFetch(models.Model):
    """A run's span that is still to be fetched from a source with a history of its own."""

    run = models.ForeignKey(Run, on_delete=models.CASCADE, related_name="fetches")
    source = models.ForeignKey(Source, on_delete=models.CASCADE, related_name="+")
    due_at = models.DateTimeField(db_index=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    error = models.TextField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "source"], name="one_fetch_a_source")]
