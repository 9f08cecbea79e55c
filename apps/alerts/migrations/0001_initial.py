import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("hosts", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Alert",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("rule_name", models.TextField()),
                ("key", models.TextField()),
                ("subject", models.TextField()),
                ("detail", models.TextField()),
                ("path", models.TextField(help_text="The page that shows more.")),
                (
                    "hosts",
                    models.JSONField(default=list, help_text="While any is in downtime, nothing is sent."),
                ),
                ("fired_at", models.DateTimeField()),
                ("cleared_at", models.DateTimeField(db_index=True, null=True)),
                ("cleared_detail", models.TextField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Channel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200, unique=True)),
                ("service", models.CharField(max_length=100)),
                ("sealed_url", models.BinaryField()),
                ("last_sent_at", models.DateTimeField(null=True)),
                (
                    "last_error",
                    models.TextField(help_text="Null once a notification has gone through.", null=True),
                ),
                ("claimed_until", models.DateTimeField(null=True)),
            ],
            options={
                "verbose_name": "alert-channel",
            },
        ),
        migrations.CreateModel(
            name="Notification",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "event",
                    models.CharField(
                        choices=[("fired", "Fired"), ("cleared", "Cleared"), ("test", "Test")], max_length=8
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("held", "Held"),
                            ("sent", "Sent"),
                            ("abandoned", "Abandoned"),
                        ],
                        db_index=True,
                        default="waiting",
                        max_length=16,
                    ),
                ),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("due_at", models.DateTimeField()),
                (
                    "alert",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="notifications",
                        to="alerts.alert",
                    ),
                ),
                (
                    "channel",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="notifications",
                        to="alerts.channel",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Rule",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("metric", "Metric"),
                            ("unreachable", "Unreachable"),
                            ("stall", "Stall"),
                            ("failed-window", "Failed Window"),
                            ("change-point", "Change Point"),
                        ],
                        max_length=32,
                    ),
                ),
                ("enabled", models.BooleanField(default=True)),
                ("tag", models.CharField(max_length=200, null=True)),
                ("experiment", models.CharField(max_length=100, null=True)),
                ("metric", models.CharField(max_length=500, null=True)),
                ("above", models.FloatField(null=True)),
                ("below", models.FloatField(null=True)),
                ("duration_s", models.PositiveIntegerField(default=0)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("evaluated_at", models.DateTimeField(null=True)),
                ("problem", models.TextField(help_text="Why the rule has nothing to watch.", null=True)),
                (
                    "channel",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="rules",
                        to="alerts.channel",
                    ),
                ),
                (
                    "host",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="hosts.host",
                    ),
                ),
            ],
            options={
                "verbose_name": "alert-rule",
            },
        ),
        migrations.AddField(
            model_name="alert",
            name="rule",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="alerts",
                to="alerts.rule",
            ),
        ),
        migrations.AddConstraint(
            model_name="alert",
            constraint=models.UniqueConstraint(
                condition=models.Q(("cleared_at", None)), fields=("rule", "key"), name="fires_once"
            ),
        ),
    ]
