import django.core.validators
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
        ("telemetry", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Experiment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "slug",
                    models.CharField(
                        max_length=100,
                        unique=True,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[A-Za-z0-9][A-Za-z0-9._-]{0,99}\\Z",
                                "Use up to 100 letters, digits, dots, dashes and underscores, starting with a letter or digit.",
                            )
                        ],
                    ),
                ),
                ("title", models.CharField(blank=True, max_length=200)),
                ("description", models.TextField(blank=True, max_length=10000)),
                (
                    "sensitivity",
                    models.CharField(
                        choices=[("low", "Low"), ("normal", "Normal"), ("high", "High")],
                        default="normal",
                        max_length=8,
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("updated_at", models.DateTimeField(auto_now=True, db_index=True)),
                ("run_count", models.PositiveIntegerField(default=0)),
                ("stalled_run_count", models.PositiveIntegerField(default=0)),
                ("tools", models.JSONField(default=list)),
                ("colours", models.JSONField(default=dict, help_text="Each variant's place in the palette.")),
                ("keywords", models.TextField(default="")),
            ],
        ),
        migrations.CreateModel(
            name="KeptFile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("path", models.TextField()),
                ("size", models.BigIntegerField()),
                ("sha256", models.CharField(max_length=64)),
                ("settings", models.JSONField(help_text="What a configuration file sets.", null=True)),
                ("committed", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="KeptChunk",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("data", models.BinaryField()),
                (
                    "file",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="chunks", to="runs.keptfile"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("name", models.CharField(blank=True, max_length=200)),
                ("variant", models.TextField()),
                ("workload", models.TextField(null=True)),
                ("concurrency", models.BigIntegerField(null=True)),
                ("labels", models.JSONField(default=dict)),
                ("hosts", models.JSONField(default=list)),
                ("batch", models.TextField(null=True)),
                ("started_at", models.DateTimeField(null=True)),
                (
                    "steady_start_s",
                    models.FloatField(help_text="Your cut; null leaves it to the analysis.", null=True),
                ),
                (
                    "steady_end_s",
                    models.FloatField(help_text="Your cut; null leaves it to the analysis.", null=True),
                ),
                (
                    "excluded",
                    models.TextField(
                        help_text="Why comparisons leave it out; null when they do not.", null=True
                    ),
                ),
                (
                    "clock_offsets",
                    models.JSONField(default=dict, help_text="Your offsets in seconds, by clock."),
                ),
                ("reviews", models.JSONField(default=list)),
                ("as_read", models.JSONField()),
                ("digest", models.CharField(db_index=True, max_length=64)),
                ("identity", models.CharField(max_length=64, unique=True)),
                ("parser_version", models.PositiveSmallIntegerField()),
                ("tool", models.TextField()),
                ("tool_version", models.TextField(null=True)),
                ("paths", models.JSONField(default=list)),
                ("position", models.PositiveIntegerField(default=0)),
                ("command_line", models.TextField(null=True)),
                ("options", models.JSONField(default=dict)),
                ("configuration_paths", models.JSONField(default=list)),
                ("duration_s", models.FloatField(null=True)),
                ("planned_duration_s", models.FloatField(null=True)),
                ("target_rate", models.FloatField(null=True)),
                ("complete", models.BooleanField()),
                ("error", models.TextField(null=True)),
                ("throughput", models.FloatField(null=True)),
                ("throughput_unit", models.TextField(null=True)),
                ("intervals", models.PositiveIntegerField(default=0)),
                ("series_start_s", models.FloatField(default=0)),
                ("series_end_s", models.FloatField(null=True)),
                ("latency_ms", models.JSONField(default=dict)),
                ("measures", models.JSONField(default=dict)),
                ("main_measure", models.TextField(null=True)),
                ("clients", models.JSONField(default=list)),
                ("histogram", models.JSONField(default=list)),
                ("statements", models.JSONField(default=list)),
                ("warnings", models.JSONField(default=list)),
                ("analysis_version", models.PositiveSmallIntegerField(db_index=True)),
                ("revision", models.PositiveIntegerField(default=0)),
                ("summary", models.TextField()),
                ("judged", models.BooleanField()),
                ("stalled", models.BooleanField(default=False)),
                ("stall_spans", models.JSONField(default=list)),
                ("steady_throughput", models.FloatField(null=True)),
                ("steady", models.JSONField(null=True)),
                ("stability", models.JSONField(null=True)),
                ("findings", models.JSONField(default=list)),
                ("rhythms", models.JSONField(default=list)),
                ("notes", models.JSONField(default=list)),
                ("causes_version", models.PositiveSmallIntegerField(db_index=True, default=0)),
                ("telemetry", models.JSONField(default=dict)),
                ("telemetry_due_at", models.DateTimeField(db_index=True, null=True)),
                (
                    "experiment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="runs", to="runs.experiment"
                    ),
                ),
                ("files", models.ManyToManyField(related_name="runs", to="runs.keptfile")),
            ],
        ),
        migrations.CreateModel(
            name="KeptRecording",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("source", models.BigIntegerField(null=True)),
                ("about", models.JSONField()),
                ("columns", models.BinaryField()),
                (
                    "file",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="recordings",
                        to="runs.keptfile",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="recordings",
                        to="runs.run",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="StoredSeries",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("client", models.PositiveIntegerField(null=True)),
                ("main", models.BinaryField()),
                ("rest", models.BinaryField()),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="series", to="runs.run"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("receiving", "Receiving"),
                            ("queued", "Queued"),
                            ("importing", "Importing"),
                            ("imported", "Imported"),
                            ("duplicate", "Duplicate"),
                            ("previewed", "Previewed"),
                            ("failed", "Failed"),
                        ],
                        db_index=True,
                        default="receiving",
                        max_length=16,
                    ),
                ),
                ("fields", models.JSONField(default=dict)),
                ("uploaded_by", models.CharField(default="", max_length=150)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("finished_at", models.DateTimeField(null=True)),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("due_at", models.DateTimeField(null=True)),
                ("entries", models.JSONField(default=list)),
                ("errors", models.JSONField(default=list)),
                ("coverage", models.JSONField(null=True)),
                ("tables", models.JSONField(default=list)),
                ("previewed_runs", models.JSONField(default=list)),
                (
                    "token",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="accounts.token",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="run",
            name="upload",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="runs", to="runs.upload"
            ),
        ),
        migrations.AddField(
            model_name="keptfile",
            name="upload",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="files", to="runs.upload"
            ),
        ),
        migrations.CreateModel(
            name="IncomingChunk",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("file_number", models.PositiveIntegerField()),
                ("sealed_path", models.BinaryField()),
                ("data", models.BinaryField()),
                (
                    "upload",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="incoming", to="runs.upload"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="HistoryFetch",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("due_at", models.DateTimeField(db_index=True)),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("error", models.TextField(null=True)),
                (
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="telemetry.source"
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="fetches", to="runs.run"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("run", "source"), name="one_fetch_a_source")],
            },
        ),
    ]
