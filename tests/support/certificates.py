"""A certificate authority for one test run."""

import datetime
from dataclasses import dataclass
from functools import cache

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

SIGNS_CERTIFICATES = x509.KeyUsage(
    digital_signature=False, content_commitment=False, key_encipherment=False, data_encipherment=False,
    key_agreement=False, key_cert_sign=True, crl_sign=True, encipher_only=False, decipher_only=False,
)  # fmt: skip


@dataclass(frozen=True)
class Identity:
    name: x509.Name
    private_key: ec.EllipticCurvePrivateKey
    certificate: str

    @property
    def key(self):
        return self.private_key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode()


def authority(name="Test authority"):
    return _issue(name, None)


def identity(name):
    """Signed by `authority()`. A server's is for "localhost", so 127.0.0.1 is the wrong name."""
    return _issue(name, authority())


@cache
def _issue(common_name, issuer):
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, common_name)])
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    builder = x509.CertificateBuilder(
        issuer.name if issuer else name,
        name,
        key.public_key(),
        x509.random_serial_number(),
        now - day,
        now + day,
    ).add_extension(x509.BasicConstraints(ca=issuer is None, path_length=None), critical=True)
    signer = issuer.private_key if issuer else key
    # From Python 3.13 on, a default context demands the key identifiers and the authority's usage.
    for extension in (
        x509.SubjectKeyIdentifier.from_public_key(key.public_key()),
        x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()),
        x509.SubjectAlternativeName([x509.DNSName(common_name)]) if issuer else SIGNS_CERTIFICATES,
    ):
        builder = builder.add_extension(extension, critical=False)
    certificate = builder.sign(signer, hashes.SHA256())
    return Identity(name, key, certificate.public_bytes(Encoding.PEM).decode())
