from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0003_find_copies"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="upload",
            name="previewed_runs",
        ),
    ]
