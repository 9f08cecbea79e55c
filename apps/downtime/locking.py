"""The lock that serialises all changes to downtime."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction

LOCK_ID = int.from_bytes(b"downtime", signed=True)


@contextmanager
def downtime_lock() -> Iterator[None]:
    """Opens a transaction that no other change to downtime overlaps. SQLite's transactions never overlap."""
    with transaction.atomic():
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_xact_lock(%s)", [LOCK_ID])
        yield
