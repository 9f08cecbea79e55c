import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="experiment",
            name="trashed",
            field=models.BooleanField(db_index=True, default=False),
        ),
        migrations.AddField(
            model_name="run",
            name="origin",
            field=models.TextField(null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="renewed_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="upload_warnings",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="upload",
            name="is_large",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="upload",
            name="preview",
            field=models.BinaryField(null=True),
        ),
        migrations.AddField(
            model_name="upload",
            name="warnings",
            field=models.JSONField(default=list),
        ),
        migrations.AlterField(
            model_name="run",
            name="identity",
            field=models.CharField(max_length=64),
        ),
        migrations.CreateModel(
            name="TrashEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("slug", models.CharField(max_length=100)),
                ("whole_experiment", models.BooleanField(default=False)),
                ("description", models.TextField()),
                ("run_count", models.PositiveIntegerField()),
                ("deleted_by", models.TextField()),
                ("deleted_at", models.DateTimeField(auto_now_add=True)),
                ("emptied", models.BooleanField(default=False)),
                (
                    "experiment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="trash_entries",
                        to="runs.experiment",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="run",
            name="trash_entry",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="runs.trashentry"
            ),
        ),
    ]
