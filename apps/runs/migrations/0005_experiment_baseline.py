from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0004_drop_unpacked_previews"),
    ]

    operations = [
        migrations.AddField(
            model_name="experiment",
            name="baseline",
            field=models.CharField(
                blank=True,
                help_text="The variant that the others are set against, unless empty.",
                max_length=200,
            ),
        ),
    ]
