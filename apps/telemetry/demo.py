"""The example hosts of `--demo`."""

from django.db import transaction

from apps.accounts.encryption import installation
from apps.hosts.models import Host
from apps.telemetry.addresses import Address
from apps.telemetry.sources import add_source


@transaction.atomic
def add_example_hosts() -> None:
    """Adds the example hosts once, and only to an installation without hosts."""
    if not installation().examples_offered and not Host.objects.exists():
        add_source(Host.objects.create(name="this-machine"), Address("proc://"), interval_s=2)
        recorded = Host.objects.create(name="example-db-recording", tags=["recording"])
        add_source(recorded, Address("recording://"), interval_s=2)
