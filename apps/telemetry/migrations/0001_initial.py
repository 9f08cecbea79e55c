import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("hosts", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Lease",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("worker", models.CharField(max_length=200)),
                ("until", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Hurry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("begun_at", models.DateTimeField()),
                ("until", models.DateTimeField()),
                (
                    "host",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="hosts.host"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Source",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(max_length=32)),
                ("display_url", models.TextField()),
                ("shown_options", models.JSONField(default=dict)),
                ("sealed", models.BinaryField(default=b"")),
                ("instance", models.CharField(max_length=200, null=True)),
                ("interval_s", models.FloatField(default=10)),
                ("slow_interval_s", models.FloatField(null=True)),
                ("is_local", models.BooleanField(default=False)),
                ("worker", models.CharField(max_length=200, null=True)),
                ("revision", models.PositiveIntegerField(default=0)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("lease", models.UUIDField(db_index=True, null=True)),
                ("memory", models.JSONField(null=True)),
                ("slow_claimed_until", models.DateTimeField(null=True)),
                ("variables_read_at", models.DateTimeField(null=True)),
                ("failing_since", models.DateTimeField(null=True)),
                ("last_error", models.TextField(null=True)),
                ("last_error_at", models.DateTimeField(null=True)),
                ("remedy", models.TextField(null=True)),
                ("warnings", models.JSONField(default=list)),
                ("slow_warnings", models.JSONField(default=list)),
                (
                    "host",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="sources", to="hosts.host"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="LateSamples",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("first_ms", models.BigIntegerField()),
                ("last_ms", models.BigIntegerField()),
                (
                    "source",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="telemetry.source"),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Stream",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("slow", models.BooleanField()),
                ("names", models.JSONField(default=dict)),
                ("latest_ms", models.BigIntegerField(null=True)),
                ("latest", models.BinaryField(default=b"")),
                ("version", models.PositiveBigIntegerField(default=0)),
                (
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="streams",
                        to="telemetry.source",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RecentSample",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("t_ms", models.BigIntegerField()),
                ("interval_s", models.FloatField()),
                ("metrics", models.BinaryField()),
                (
                    "stream",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, to="telemetry.stream"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Chunk",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("step_s", models.PositiveIntegerField()),
                ("period_ms", models.BigIntegerField()),
                ("rolled_up", models.BooleanField(default=False)),
                ("first_ms", models.BigIntegerField()),
                ("last_ms", models.BigIntegerField()),
                ("rows", models.PositiveIntegerField()),
                ("columns", models.BinaryField()),
                (
                    "stream",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, to="telemetry.stream"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Trial",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("sealed", models.BinaryField(default=b"")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("started", models.BooleanField(default=False)),
                ("result", models.JSONField(null=True)),
                (
                    "source",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, to="telemetry.source"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="UnansweredPoll",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("asked_ms", models.BigIntegerField()),
                ("until_ms", models.BigIntegerField()),
                (
                    "source",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, to="telemetry.source"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="VariableSet",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField()),
                ("values", models.JSONField()),
                (
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="variable_sets",
                        to="telemetry.source",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="source",
            constraint=models.UniqueConstraint(
                condition=models.Q(("kind", "agent")), fields=("host",), name="one_agent_a_host"
            ),
        ),
        migrations.AddConstraint(
            model_name="stream",
            constraint=models.UniqueConstraint(fields=("source", "slow"), name="one_stream_a_clock"),
        ),
        migrations.AddConstraint(
            model_name="recentsample",
            constraint=models.UniqueConstraint(fields=("stream", "t_ms"), name="one_sample_a_moment"),
        ),
        migrations.AddIndex(
            model_name="chunk",
            index=models.Index(fields=["stream", "step_s", "last_ms"], name="telemetry_c_stream__7a9316_idx"),
        ),
        migrations.AddIndex(
            model_name="chunk",
            index=models.Index(
                fields=["step_s", "rolled_up", "period_ms"], name="telemetry_c_step_s_fcff5b_idx"
            ),
        ),
        migrations.AddConstraint(
            model_name="unansweredpoll",
            constraint=models.UniqueConstraint(fields=("source", "asked_ms"), name="one_poll_a_moment"),
        ),
    ]
