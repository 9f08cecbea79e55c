"""Brings the database up to date, safely when several commands start at once."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager

from django.apps import apps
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
        if not loader.applied_migrations:
            _create_schema(executor)
        elif executor.migration_plan(loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def _create_schema(executor: MigrationExecutor) -> None:
    """Creates an empty database's tables from the models, and records every migration as applied.

    With no rows to convert, the migrations would take ten times as long to arrive at the same tables.
    """
    recorder = executor.recorder
    recorder.ensure_schema()
    with connection.schema_editor() as editor:  # one transaction
        for model in apps.get_models():
            editor.create_model(model)
        for app, name in sorted(executor.loader.disk_migrations):
            recorder.record_applied(app, name)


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
