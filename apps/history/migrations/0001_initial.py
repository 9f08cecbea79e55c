import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("runs", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="ChangePoint",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "line",
                    models.TextField(help_text="The variant, and its branch if the runs have that label."),
                ),
                (
                    "step",
                    models.TextField(
                        help_text="The first commit after the change; without commits, a batch or a day."
                    ),
                ),
                ("previous_step", models.TextField(help_text="The last one before it.")),
                ("commit", models.TextField(null=True)),
                ("at", models.DateTimeField(help_text="When `step` was first run.")),
                ("worse", models.BooleanField()),
                ("summary", models.TextField()),
                ("cells", models.JSONField()),
                ("run_ids", models.JSONField(help_text="The runs of `step`.")),
                ("found_at", models.DateTimeField(auto_now_add=True)),
                (
                    "state",
                    models.CharField(
                        choices=[("new", "New"), ("confirmed", "Confirmed"), ("dismissed", "Dismissed")],
                        default="new",
                        max_length=16,
                    ),
                ),
                ("reason", models.TextField(default="")),
                ("reviewed_by", models.TextField(null=True)),
                ("reviewed_at", models.DateTimeField(null=True)),
                (
                    "experiment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="change_points",
                        to="runs.experiment",
                    ),
                ),
            ],
            options={
                "verbose_name": "change-point",
            },
        ),
        migrations.CreateModel(
            name="ExpiryRule",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("match", models.TextField()),
                ("keep_days", models.PositiveIntegerField()),
                ("applied_at", models.DateTimeField(null=True)),
                ("deleted_runs", models.PositiveIntegerField(default=0)),
                (
                    "experiment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="expiry_rules",
                        to="runs.experiment",
                    ),
                ),
            ],
            options={
                "verbose_name": "expiry-rule",
            },
        ),
        migrations.CreateModel(
            name="Scan",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("updated_at", models.DateTimeField()),
                (
                    "experiment",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="scan", to="runs.experiment"
                    ),
                ),
            ],
        ),
    ]
