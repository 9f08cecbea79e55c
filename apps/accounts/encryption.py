"""Encryption with the installation's secret key."""

import hashlib
import hmac
import os

from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.utils.encoding import force_bytes

from apps.accounts.models import Installation

NONCE_BYTES = 12


def _derive(purpose: bytes) -> bytes:
    return hmac.digest(force_bytes(settings.SECRET_KEY), b"benchhub:" + purpose, hashlib.sha256)


def encrypt(plain: bytes) -> bytes:
    nonce = os.urandom(NONCE_BYTES)
    return nonce + AESGCM(_derive(b"storage")).encrypt(nonce, plain, None)


def decrypt(sealed: bytes) -> bytes:
    return AESGCM(_derive(b"storage")).decrypt(sealed[:NONCE_BYTES], sealed[NONCE_BYTES:], None)


def installation() -> Installation:
    return Installation.objects.get_or_create(
        pk=1, defaults={"key_fingerprint": _derive(b"fingerprint").hex()}
    )[0]


def check_secret_key() -> None:
    """A process with another key could not read what the others store."""
    if installation().key_fingerprint != _derive(b"fingerprint").hex():
        raise ImproperlyConfigured(
            "The secret key is not the one that this database was set up with. Set BENCHHUB_SECRET_KEY to "
            "that key, or to the content of `secret-key` in the first machine's BENCHHUB_HOME."
        )
