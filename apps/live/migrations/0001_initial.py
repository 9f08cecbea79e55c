import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
        ("runs", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="LiveRun",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key_hash", models.CharField(max_length=64, unique=True)),
                ("fields", models.JSONField()),
                ("command_line", models.TextField()),
                ("tool_version", models.TextField(null=True)),
                ("machine", models.JSONField(default=dict)),
                ("started_by", models.CharField(max_length=150)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("began_s", models.FloatField(null=True)),
                ("clock_offset_s", models.FloatField()),
                ("started_at", models.DateTimeField(null=True)),
                ("lines", models.BigIntegerField(default=0)),
                ("size", models.BigIntegerField(default=0)),
                ("is_cut", models.BooleanField(default=False)),
                ("reader", models.JSONField(default=dict)),
                ("variable_sets", models.JSONField(default=dict)),
                ("heard_at", models.DateTimeField()),
                ("missed_at", models.DateTimeField(null=True)),
                (
                    "ending",
                    models.CharField(
                        choices=[
                            ("exited", "Exited"),
                            ("interrupted", "Interrupted"),
                            ("vanished", "Vanished"),
                        ],
                        max_length=16,
                        null=True,
                    ),
                ),
                ("exit_code", models.IntegerField(null=True)),
                ("due_at", models.DateTimeField(db_index=True, null=True)),
                ("is_handed_over", models.BooleanField(default=False)),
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
                    "upload",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="runs.upload",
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
        migrations.CreateModel(
            name="Piece",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("version", models.PositiveSmallIntegerField(default=1)),
                ("text", models.TextField(default="")),
                ("reports", models.BinaryField(default=b"")),
                (
                    "live_run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="pieces", to="live.liverun"
                    ),
                ),
            ],
        ),
    ]
