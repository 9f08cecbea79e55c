import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
        ("hosts", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="OpsviewServer",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200, unique=True)),
                ("url", models.CharField(max_length=500)),
                ("username", models.CharField(max_length=200)),
                ("sealed_password", models.BinaryField()),
                ("sealed_session", models.BinaryField(null=True)),
                (
                    "tag",
                    models.CharField(
                        help_text="Among several servers, it serves the hosts so tagged.", max_length=200
                    ),
                ),
                ("timeout_s", models.PositiveIntegerField(default=15)),
                (
                    "removing",
                    models.BooleanField(
                        default=False, help_text="Deleted, but still holds windows of BenchHub's."
                    ),
                ),
                ("last_error", models.TextField(default="", help_text="Empty while all is well.")),
                ("last_synced_at", models.DateTimeField(null=True)),
                ("wanted_import", models.JSONField(null=True)),
                ("last_import", models.JSONField(null=True)),
                ("due_at", models.DateTimeField(null=True)),
                ("claims", models.BigIntegerField(default=0)),
                ("claimed_until", models.DateTimeField(null=True)),
            ],
            options={
                "verbose_name": "opsview-server",
            },
        ),
        migrations.CreateModel(
            name="Recurrence",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("comment", models.TextField()),
                ("requested_by", models.TextField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("tag", models.CharField(max_length=200, null=True)),
                (
                    "repeat",
                    models.CharField(choices=[("daily", "Daily"), ("weekly", "Weekly")], max_length=8),
                ),
                ("time_zone", models.CharField(max_length=64)),
                ("local_date", models.DateField(help_text="Of the first window.")),
                ("local_time", models.TimeField()),
                ("duration_s", models.PositiveIntegerField()),
                ("until", models.DateTimeField(help_text="No window starts after this.", null=True)),
                ("windows_made", models.PositiveIntegerField(default=1)),
                ("stopped_at", models.DateTimeField(null=True)),
                ("hosts", models.ManyToManyField(related_name="+", to="hosts.host")),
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
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Target",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField()),
                ("opsview_name", models.TextField()),
                ("confirmed_until", models.DateTimeField(null=True)),
                ("refusal", models.TextField(default="")),
                ("trouble", models.TextField(default="")),
                ("removed_at", models.DateTimeField(null=True)),
                (
                    "host",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="hosts.host",
                    ),
                ),
                (
                    "server",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="targets",
                        to="downtime.opsviewserver",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Booking",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("mark", models.CharField(max_length=32, unique=True)),
                ("opsview_name", models.TextField()),
                ("start", models.DateTimeField()),
                ("end", models.DateTimeField(db_index=True)),
                ("sent_at", models.DateTimeField()),
                ("expected_by", models.DateTimeField()),
                ("listed", models.BooleanField(default=False)),
                ("missing_since", models.DateTimeField(null=True)),
                ("unwanted", models.BooleanField(default=False)),
                ("removal_sent_at", models.DateTimeField(null=True)),
                ("closed", models.BooleanField(default=False)),
                (
                    "server",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="bookings",
                        to="downtime.opsviewserver",
                    ),
                ),
                (
                    "target",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="bookings",
                        to="downtime.target",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Window",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("comment", models.TextField()),
                ("requested_by", models.TextField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "origin",
                    models.CharField(
                        choices=[("benchhub", "Benchhub"), ("opsview", "Opsview")],
                        default="benchhub",
                        max_length=8,
                    ),
                ),
                ("start", models.DateTimeField()),
                (
                    "end",
                    models.DateTimeField(
                        db_index=True, help_text="A cancelled window ends when it was cancelled."
                    ),
                ),
                ("planned_end", models.DateTimeField(db_index=True)),
                (
                    "confirmed_until",
                    models.DateTimeField(help_text="Opsview lists every host up to this time.", null=True),
                ),
                ("cancelled_at", models.DateTimeField(null=True)),
                ("withdrawing", models.BooleanField(default=False)),
                ("failed_at", models.DateTimeField(null=True)),
                (
                    "reason",
                    models.TextField(
                        default="", help_text="Why it is pending, failed or still being cancelled."
                    ),
                ),
                ("idempotency_digest", models.CharField(max_length=64, null=True, unique=True)),
                ("request_digest", models.CharField(default="", max_length=64)),
                (
                    "services",
                    models.JSONField(default=list, help_text="Services in downtime without their host."),
                ),
                (
                    "listed_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="downtime.opsviewserver",
                    ),
                ),
                (
                    "recurrence",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="windows",
                        to="downtime.recurrence",
                    ),
                ),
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
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="target",
            name="window",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="targets", to="downtime.window"
            ),
        ),
    ]
