"""Writes a backup from one snapshot of the database, while the server goes on writing."""

import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from importlib.metadata import version
from typing import IO

from django.conf import settings
from django.db import connection, models, transaction
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from apps.accounts.encryption import fingerprint
from apps.backup.archive import (
    FORMAT_VERSION,
    MANIFEST,
    BadBackup,
    Manifest,
    member_of,
    tables_after,
    write_row,
)

ROWS_AT_ONCE = 1000
BLOB_ROWS_AT_ONCE = 16  # of up to 4 MB each


def write_backup(output: IO[bytes], with_key: bool) -> Manifest:
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive, _snapshot():
        loader = MigrationLoader(connection)
        if set(loader.applied_migrations) - set(loader.disk_migrations):
            raise BadBackup("The database was written by a newer BenchHub. Upgrade this one.")
        tables = tables_after(loader, loader.applied_migrations)
        key_fingerprint = _stored_fingerprint(tables)
        if with_key and key_fingerprint != fingerprint():
            raise BadBackup("The secret key is not the one that this database was set up with.")
        columns = {name: [field.attname for field in model._meta.fields] for name, model in tables.items()}
        manifest = Manifest(
            format_version=FORMAT_VERSION,
            benchhub_version=version("benchhub"),
            made_at=timezone.now().isoformat(timespec="seconds"),
            migrations=sorted(loader.applied_migrations),
            columns=columns,
            row_counts={name: _write_table(archive, model, columns[name]) for name, model in tables.items()},
            key_fingerprint=key_fingerprint,
            secret_key=settings.SECRET_KEY if with_key else None,
        )
        archive.writestr(MANIFEST, json.dumps(asdict(manifest), indent=1))
    return manifest


def _stored_fingerprint(tables: dict[str, type[models.Model]]) -> str:
    model = tables.get("accounts_installation")
    stored = model._base_manager.values_list("key_fingerprint", flat=True).first() if model else None
    if stored is None:
        raise BadBackup("There is no installation to save. Check BENCHHUB_HOME and BENCHHUB_DATABASE_URL.")
    return str(stored)


def _write_table(archive: zipfile.ZipFile, model: type[models.Model], columns: list[str]) -> int:
    has_blobs = any(isinstance(field, models.BinaryField) for field in model._meta.fields)
    rows = model._base_manager.order_by("pk").values_list(*columns)
    count = 0
    with archive.open(member_of(model._meta.db_table), "w", force_zip64=True) as member:
        for row in rows.iterator(BLOB_ROWS_AT_ONCE if has_blobs else ROWS_AT_ONCE):
            member.write(write_row(row))
            count += 1
    return count


@contextmanager
def _snapshot() -> Iterator[None]:
    if connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield
        return
    # Not atomic(), which is set to take SQLite's write lock.
    with connection.cursor() as cursor:
        cursor.execute("BEGIN DEFERRED")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")
