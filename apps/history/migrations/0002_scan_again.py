"""Has the change points found again, since copies now count once and stored sentences hide more."""

from typing import Any

from django.db import migrations


def forget_scans(apps: Any, _: Any) -> None:
    apps.get_model("history", "Scan").objects.all().delete()


class Migration(migrations.Migration):
    dependencies = [("history", "0001_initial")]
    operations = [migrations.RunPython(forget_scans)]
