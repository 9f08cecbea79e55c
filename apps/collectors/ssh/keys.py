"""Parses the private key that BenchHub logs in with, and the host keys that are pinned."""

import base64
import hashlib
import io
import re

import paramiko
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

from apps.collectors.model import BadSource

FINGERPRINT = re.compile(r"SHA256:[A-Za-z0-9+/]{43}")
PUBLIC_KEY = re.compile(r"(ssh-ed25519|ssh-rsa|ecdsa-sha2-nistp\d+) +([A-Za-z0-9+/]+=*)")


def load_private_key(text: str, passphrase: str | None) -> paramiko.PKey:
    data = text.strip().replace("\r\n", "\n").encode() + b"\n"
    load = serialization.load_ssh_private_key if b"OPENSSH" in data else serialization.load_pem_private_key
    try:
        key = load(data, passphrase.encode() if passphrase else None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        raise BadSource(
            "private_key must be the text of a private key, not a path; passphrase must fit it, or be empty."
        ) from None
    for family, wrapper in (
        (ed25519.Ed25519PrivateKey, paramiko.Ed25519Key),
        (ec.EllipticCurvePrivateKey, paramiko.ECDSAKey),
        (rsa.RSAPrivateKey, paramiko.RSAKey),
    ):
        if isinstance(key, family):
            # Paramiko reads fewer formats, and cannot tell which kind of key it is given.
            form = serialization.PrivateFormat
            plain = key.private_bytes(
                serialization.Encoding.PEM,
                form.OpenSSH if wrapper is paramiko.Ed25519Key else form.TraditionalOpenSSL,
                serialization.NoEncryption(),
            )
            return wrapper.from_private_key(io.StringIO(plain.decode()))
    raise BadSource("private_key must be an Ed25519, ECDSA or RSA key.")


def fingerprint(public_key: bytes) -> str:
    return "SHA256:" + base64.b64encode(hashlib.sha256(public_key).digest()).decode().rstrip("=")


def pinned_keys(text: str) -> dict[str, str]:
    """Returns the fingerprints that ssh-keyscan or ssh-keygen -l printed, with their key types if known."""
    pinned = dict.fromkeys(FINGERPRINT.findall(text), "")
    try:
        pinned |= {fingerprint(base64.b64decode(key)): kind for kind, key in PUBLIC_KEY.findall(text)}
    except ValueError:
        pinned = {}
    if text and not pinned:
        raise BadSource("host_key must be a fingerprint that begins with SHA256:, or the host's public key.")
    return pinned
