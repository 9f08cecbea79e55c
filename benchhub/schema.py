"""Brings the database up to date, safely when several commands start at once."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

ADVISORY_LOCK = int.from_bytes(b"benchhub", "big")


def ensure_schema() -> None:
    with migration_lock():
        executor = MigrationExecutor(connection)
        loader = executor.loader
        if set(loader.applied_migrations) - set(loader.disk_migrations):
            raise ImproperlyConfigured("The database was written by a newer BenchHub. Upgrade this one.")
        if executor.migration_plan(loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


@contextmanager
def migration_lock() -> Iterator[None]:
    if connection.vendor == "sqlite":
        with (settings.BENCHHUB_HOME / "migration.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [ADVISORY_LOCK])
    try:
        yield
    finally:
        connection.close()  # which releases the lock
