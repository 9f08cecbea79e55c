"""Restores a backup into an empty database, with the schema that it was made with. Migrations follow."""

import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, models, transaction
from django.db.migrations.executor import MigrationExecutor

from apps.backup.archive import (
    FORMAT_VERSION,
    MANIFEST,
    BadBackup,
    Manifest,
    member_of,
    read_row,
    tables_after,
)

BATCH_BYTES = 4_000_000
NEWER = "The backup was written by a newer BenchHub. Upgrade this one."


@contextmanager
def _reading(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        KeyError,
        TypeError,
        ValueError,
        ValidationError,
    ) as error:
        raise BadBackup(f"{path} is not a BenchHub backup, or is damaged. Nothing was restored.") from error
    except (DataError, IntegrityError) as error:
        cause = str(error).splitlines()[0]
        raise BadBackup(f"The database refuses a row of {path}: {cause}. Nothing was restored.") from error


def read_manifest(path: Path) -> Manifest:
    with _reading(path) as archive:
        fields = json.loads(archive.read(MANIFEST))
        if fields["format_version"] > FORMAT_VERSION:
            raise BadBackup(NEWER)
        return Manifest(**{**fields, "migrations": [tuple(pair) for pair in fields["migrations"]]})


def restore_backup(path: Path, manifest: Manifest) -> None:
    executor = MigrationExecutor(connection)
    if set(manifest.migrations) - set(executor.loader.disk_migrations):
        raise BadBackup(NEWER)
    if set(executor.loader.applied_migrations) - set(manifest.migrations) or _holds_rows():
        raise BadBackup(
            "The database is in use already, and is left as it is. Restore into a new BENCHHUB_HOME, "
            "or into an empty PostgreSQL database, before BenchHub has started on it."
        )
    last_of_each_app = dict(sorted(manifest.migrations))
    executor.migrate(list(last_of_each_app.items()))
    tables = tables_after(executor.loader, manifest.migrations)
    # Foreign keys are checked at the commit, so the order of the tables does not matter.
    with _reading(path) as archive, transaction.atomic(), connection.cursor() as cursor:
        for name, model in tables.items():
            if _fill(cursor, archive, model, manifest.columns[name]) != manifest.row_counts[name]:
                raise BadBackup(f"{path} lacks rows of {name}. Nothing was restored.")
        for statement in connection.ops.sequence_reset_sql(no_style(), list(tables.values())):
            cursor.execute(statement)


def _holds_rows() -> bool:
    with connection.cursor() as cursor:
        for table in set(connection.introspection.table_names()) - {"django_migrations"}:
            cursor.execute(f"SELECT 1 FROM {connection.ops.quote_name(table)} LIMIT 1")
            if cursor.fetchone():
                return True
    return False


def _fill(cursor: Any, archive: zipfile.ZipFile, model: type[models.Model], columns: list[str]) -> int:
    """Inserts a table's rows and returns their number.

    It uses plain INSERTs, since saving a model would stamp it with the present time.
    """
    by_name = {field.attname: field for field in model._meta.fields}
    fields, quote = [by_name[name] for name in columns], connection.ops.quote_name
    names = ", ".join(quote(str(field.column)) for field in fields)
    insert = f"INSERT INTO {quote(model._meta.db_table)} ({names}) VALUES ({', '.join(['%s'] * len(fields))})"
    count = 0
    with archive.open(member_of(model._meta.db_table)) as member:
        while lines := member.readlines(BATCH_BYTES):
            rows = (zip(fields, read_row(line, fields), strict=True) for line in lines)
            cursor.executemany(
                insert, [[field.get_db_prep_save(value, connection) for field, value in row] for row in rows]
            )
            count += len(lines)
    return count
