"""Checks the secret key against the database, and moves the database from an old key to a new one."""

from collections.abc import Iterator
from contextlib import suppress

from django.apps import apps
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import models, transaction

from apps.accounts.audit import record
from apps.accounts.encryption import KeyLost, decrypt, encrypt, fingerprint, installation, storage_keys
from apps.accounts.models import Installation

LOST = "lost"


def check_secret_key() -> None:
    """Check the secret key against the database's, and rotate from the old key if they differ.

    A process with another key could not read what the others store.
    """
    if installation().key_fingerprint != fingerprint():
        replace_key(settings.BENCHHUB_OLD_SECRET_KEY)


@transaction.atomic
def replace_key(old_secret: str) -> None:
    """Encrypt every stored credential again with the present key. Raises if `old_secret` is wrong."""
    stored = Installation.objects.select_for_update().get()
    if stored.key_fingerprint == fingerprint():
        return  # another process was first
    if old_secret != LOST and stored.key_fingerprint != fingerprint(old_secret):
        raise ImproperlyConfigured(
            "The secret key is not the one that this database was set up with. Set BENCHHUB_SECRET_KEY to "
            "that key, or to the content of `secret-key` in the first machine's BENCHHUB_HOME. "
            "To move to a new key, give the old one as BENCHHUB_OLD_SECRET_KEY."
        )
    stored.retired_keys = b"" if old_secret == LOST else encrypt(b"".join(storage_keys(old_secret)))
    stored.key_fingerprint = fingerprint()
    stored.save()
    for rows, column in _sealed_columns():
        for row_id, sealed in list(rows.values_list("pk", column)):
            if sealed:
                with suppress(KeyLost):
                    rows.filter(pk=row_id).update(**{column: encrypt(decrypt(bytes(sealed)))})
    record("BenchHub", "secret.replaced", "The secret key", credentials_kept=old_secret != LOST)


def _sealed_columns() -> Iterator[tuple[models.QuerySet, str]]:
    for model in apps.get_models():
        for field in model._meta.fields:
            if isinstance(field, models.BinaryField) and field.name.startswith("sealed"):
                yield model._base_manager.select_for_update(), field.name
