"""`benchhub backup` and `benchhub restore`."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import click

from benchhub.cli.failure import Failure
from benchhub.cli.installation import open_installation, started_django


@contextmanager
def _atomic_output(path: Path) -> Iterator[IO[bytes]]:
    """Opens a temporary file that replaces `path` once it is complete. `-` is standard output."""
    import tempfile

    if str(path) == "-":
        yield sys.stdout.buffer
        return
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".benchhub-backup-") as folder:
            with (draft := Path(folder) / "draft").open("wb") as output:
                draft.chmod(0o600)
                yield output
                output.flush()
                os.fsync(output.fileno())
            draft.replace(path)
    except OSError as error:
        raise Failure(f"Cannot write {path}: {error.strerror}.") from error


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
@click.option("--with-key", is_flag=True, help="Add the secret key, which opens the stored credentials.")
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
def backup(file: Path, with_key: bool, force: bool) -> None:
    """Save everything into one zip file, or with - to standard output. The server may be running."""
    if file.exists() and not (force and file.is_file()):
        raise Failure(f"{file} exists already. Choose another name, or add --force.")
    # Without migrating, so that it can be taken just before an upgrade's first start.
    with started_django(), _atomic_output(file) as output:
        from apps.backup.archive import BadBackup
        from apps.backup.saving import write_backup

        try:
            counts = write_backup(output, with_key).row_counts
        except BadBackup as error:
            raise Failure(str(error)) from error
    click.echo(f"Saved {_contents(counts)}.", err=True)
    if not with_key:
        click.echo("The secret key is not in it. Keep that too: the stored credentials need it.", err=True)


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def restore(file: Path) -> None:
    """Read a backup into an empty database, SQLite or PostgreSQL."""
    with started_django():
        from django.conf import settings

        from apps.accounts.encryption import fingerprint
        from apps.accounts.rotation import LOST
        from apps.backup.archive import BadBackup
        from apps.backup.restoring import read_manifest, restore_backup
        from apps.runs.importing.lost_key import fail_unreadable_uploads
        from benchhub.schema import migration_lock

        try:
            manifest = read_manifest(file)
            old_key = settings.BENCHHUB_OLD_SECRET_KEY = (
                manifest.secret_key or settings.BENCHHUB_OLD_SECRET_KEY
            )
            if old_key != LOST and manifest.key_fingerprint not in (fingerprint(), fingerprint(old_key)):
                raise BadBackup(
                    "The backup was made under another secret key. Give that key as BENCHHUB_OLD_SECRET_KEY, "
                    f"or the word `{LOST}` to restore everything but the stored credentials."
                )
            with migration_lock():
                restore_backup(file, manifest)
        except BadBackup as error:
            raise Failure(str(error)) from error
    open_installation()  # migrates, and moves the credentials to this installation's key
    click.echo(f"Restored {_contents(manifest.row_counts)}, as of {manifest.made_at}.")
    for upload in fail_unreadable_uploads():
        sender = f" It came from {upload.uploaded_by}." if upload.uploaded_by else ""
        click.echo(f"{upload.errors[0]['detail']}{sender}")


def _contents(counts: dict[str, int]) -> str:
    tables = {"experiments": "runs_experiment", "runs": "runs_run", "hosts": "hosts_host"}
    return (
        "the installation (" + ", ".join(f"{noun}: {counts[name]:,}" for noun, name in tables.items()) + ")"
    )


COMMANDS = (backup, restore)
