"""Encryption with the installation's secret key. What it encrypts is kept in columns named `sealed…`."""

import hashlib
import hmac
import os
from collections.abc import Iterator
from contextlib import suppress

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from django.conf import settings
from django.utils.encoding import force_bytes

from apps.accounts.models import Installation

NONCE_BYTES = 12
KEY_BYTES = 32


class KeyLost(Exception):
    def __init__(self) -> None:
        super().__init__("Its credentials were stored under a secret key that is lost. Enter them again.")


def _derive(purpose: bytes, secret: str | None) -> bytes:
    return hmac.digest(force_bytes(secret or settings.SECRET_KEY), b"benchhub:" + purpose, hashlib.sha256)


def fingerprint(secret: str | None = None) -> str:
    return _derive(b"fingerprint", secret).hex()


def installation() -> Installation:
    return Installation.objects.get_or_create(pk=1, defaults={"key_fingerprint": fingerprint()})[0]


def encrypt(plain: bytes) -> bytes:
    nonce = os.urandom(NONCE_BYTES)
    return nonce + AESGCM(_derive(b"storage", None)).encrypt(nonce, plain, None)


def decrypt(sealed: bytes) -> bytes:
    for key in storage_keys():
        with suppress(InvalidTag):
            return _decrypt_with(key, sealed)
    raise KeyLost


def storage_keys(secret: str | None = None) -> Iterator[bytes]:
    """Yields the storage key of `secret`, then the keys that it replaced.

    A process that started before a rotation may still write with an old one.
    """
    yield (present := _derive(b"storage", secret))
    if sealed := bytes(installation().retired_keys):
        with suppress(InvalidTag):
            retired = _decrypt_with(present, sealed)
            yield from (retired[start : start + KEY_BYTES] for start in range(0, len(retired), KEY_BYTES))


def _decrypt_with(key: bytes, sealed: bytes) -> bytes:
    return AESGCM(key).decrypt(sealed[:NONCE_BYTES], sealed[NONCE_BYTES:], None)
