from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("telemetry", "0005_source_corrected_at")]

    operations = [migrations.RenameModel("Hurry", "FastPolling")]
