import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("comparisons", "0001_initial"),
        ("runs", "0005_experiment_baseline"),
    ]

    operations = [
        migrations.CreateModel(
            name="KeptConclusion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("updated_at", models.DateTimeField()),
                ("version", models.PositiveSmallIntegerField()),
                ("sentence", models.TextField()),
                (
                    "experiment",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="conclusion",
                        to="runs.experiment",
                    ),
                ),
            ],
        ),
    ]
