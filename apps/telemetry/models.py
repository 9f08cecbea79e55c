"""The tables of sources, their samples and the state of polling."""

from django.db import models

from apps.hosts.models import Host

AGENT = "agent"


class Source(models.Model):
    """One way of reading a host. Its secrets are in `sealed` and in no other field."""

    host = models.ForeignKey(Host, on_delete=models.CASCADE, related_name="sources")
    kind = models.CharField(max_length=32)
    display_url = models.TextField()
    shown_options = models.JSONField(default=dict)
    sealed = models.BinaryField(default=b"")
    instance = models.CharField(max_length=200, null=True)
    interval_s = models.FloatField(default=10)
    slow_interval_s = models.FloatField(null=True)  # null where the kind has no sizes or variables
    is_local = models.BooleanField(default=False)
    worker = models.CharField(max_length=200, null=True)  # the machine that a local source reads
    revision = models.PositiveIntegerField(default=0)  # tells the poller to start afresh
    created_at = models.DateTimeField(auto_now_add=True)
    corrected_at = models.DateTimeField(null=True)  # when its address or its worker last changed

    # A Lease's id, and not a foreign key, so that a lease can lapse without touching its sources.
    lease = models.UUIDField(null=True, db_index=True)
    memory = models.JSONField(null=True)  # the last counters, from one lease for the next
    slow_claimed_until = models.DateTimeField(null=True)
    variables_read_at = models.DateTimeField(null=True)

    failing_since = models.DateTimeField(null=True)
    last_error = models.TextField(null=True)
    last_error_at = models.DateTimeField(null=True)
    remedy = models.TextField(null=True)
    warnings = models.JSONField(default=list)
    slow_warnings = models.JSONField(default=list)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["host"], condition=models.Q(kind=AGENT), name="one_agent_a_host")
        ]

    def __str__(self) -> str:
        return f"{self.host} {self.display_url}"

    @property
    def is_polled(self) -> bool:
        return self.kind != AGENT


class Lease(models.Model):
    """A worker's hold on its group of sources."""

    id = models.UUIDField(primary_key=True)
    worker = models.CharField(max_length=200)
    until = models.DateTimeField()


class FastPolling(models.Model):
    """A host that is polled as often as its collectors allow."""

    host = models.OneToOneField(Host, on_delete=models.CASCADE, related_name="+")
    begun_at = models.DateTimeField()
    until = models.DateTimeField()


class Trial(models.Model):
    """A poll that someone waits for: of a source, or of an address that is not saved yet."""

    source = models.ForeignKey(Source, null=True, on_delete=models.CASCADE)
    sealed = models.BinaryField(default=b"")
    created_at = models.DateTimeField(auto_now_add=True)
    started = models.BooleanField(default=False)
    result = models.JSONField(null=True)


class VariableSet(models.Model):
    """A server's variables, from the poll that found them changed."""

    source = models.ForeignKey(Source, on_delete=models.CASCADE, related_name="variable_sets")
    at = models.DateTimeField()
    values = models.JSONField()


class Stream(models.Model):
    """The samples of a source that share a clock: its counters, or its sizes."""

    source = models.ForeignKey(Source, on_delete=models.CASCADE, related_name="streams")
    slow = models.BooleanField()
    names = models.JSONField(default=dict)  # each metric, with the day since 1970 on which it was last read
    latest_ms = models.BigIntegerField(null=True)
    latest = models.BinaryField(default=b"")
    version = models.PositiveBigIntegerField(default=0)  # lets only one of two compactions commit
    forecasts = models.JSONField(default=list)  # each a Forecast, or only its metric if that was not read
    forecast_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "slow"], name="one_stream_a_clock")]


class RecentSample(models.Model):
    stream = models.ForeignKey(Stream, on_delete=models.CASCADE, db_index=False)
    t_ms = models.BigIntegerField()
    interval_s = models.FloatField()
    metrics = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["stream", "t_ms"], name="one_sample_a_moment")]


class Chunk(models.Model):
    """Columns of samples (`step_s` is 0) or of roll-ups, all within one period."""

    stream = models.ForeignKey(Stream, on_delete=models.CASCADE, db_index=False)
    step_s = models.PositiveIntegerField()
    period_ms = models.BigIntegerField()  # its start
    rolled_up = models.BooleanField(default=False)
    first_ms = models.BigIntegerField()
    last_ms = models.BigIntegerField()
    rows = models.PositiveIntegerField()
    columns = models.BinaryField()

    class Meta:
        indexes = [
            models.Index(fields=["stream", "step_s", "last_ms"]),
            models.Index(fields=["step_s", "rolled_up", "period_ms"]),
        ]


class UnansweredPoll(models.Model):
    """A poll that the server left waiting or did not take. During a stall, that is evidence."""

    source = models.ForeignKey(Source, on_delete=models.CASCADE, db_index=False)
    asked_ms = models.BigIntegerField()
    until_ms = models.BigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "asked_ms"], name="one_poll_a_moment")]


class SessionSighting(models.Model):
    """A session that blocked others or ran long during a run. The fields are those of `CulpritSighting`."""

    source = models.ForeignKey(Source, on_delete=models.CASCADE, db_index=False)
    kind = models.CharField(max_length=32)
    session = models.BigIntegerField()
    user = models.TextField()
    statement = models.TextField()  # without its literals
    start_s = models.FloatField()
    end_s = models.FloatField()
    waiters = models.PositiveIntegerField()
    is_idle = models.BooleanField()
    is_inferred = models.BooleanField()

    class Meta:
        indexes = [models.Index(fields=["source", "end_s"])]


class StatementCount(models.Model):
    """A server's statement statistics over one live run, until that run takes them over."""

    class State(models.TextChoices):
        STARTING = "starting"
        OFF = "off"
        COUNTING = "counting"
        ENDING = "ending"
        LOST = "lost"
        DONE = "done"

    ASKED = (State.STARTING, State.ENDING)

    source = models.ForeignKey(Source, on_delete=models.CASCADE, related_name="+")
    live_run = models.BigIntegerField(db_index=True)  # no foreign key, since its app lies above this one
    state = models.CharField(max_length=16, choices=State, default=State.STARTING)
    began_s = models.FloatField(null=True)
    before = models.JSONField(default=dict)  # a Counts
    statements = models.JSONField(default=list)
    hint = models.TextField(null=True)


class LateSamples(models.Model):
    """A notice that samples were stored long after they were taken, for the runs of that time."""

    source = models.ForeignKey(Source, on_delete=models.CASCADE)
    first_ms = models.BigIntegerField()
    last_ms = models.BigIntegerField()
