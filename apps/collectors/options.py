"""The settings that a source takes beside its URL. Keys and certificates are text, never paths."""

from apps.collectors.model import Option

TIMEOUT = Option("timeout_s", "Seconds that one poll may take, from 1 to 60. Default: 5.")
TLS_CA = Option("tls_ca", "The certificate of the authority to trust, as PEM text.", multiline=True)
TLS_CERT = Option("tls_cert", "A client certificate, as PEM text.", multiline=True)
TLS_KEY = Option("tls_key", "The client certificate's key, as PEM text.", secret=True, multiline=True)

DATABASE = (
    Option("socket", "The path of a Unix socket, used in place of the host."),
    Option(
        "tls",
        "Default: verify-full with tls_ca, require with tls_cert, otherwise prefer. "
        "Only the verify modes check who answers.",
        choices=("disable", "prefer", "require", "verify-ca", "verify-full"),
    ),
    TLS_CA,
    TLS_CERT,
    TLS_KEY,
    TIMEOUT,
)
SSH = (
    Option("private_key", "The key to log in with, as text.", secret=True, multiline=True),
    Option("passphrase", "The private key's passphrase, if it has one.", secret=True),
    Option("host_key", "The host's SHA256: fingerprint or public key. A test without it shows it."),
    TIMEOUT,
)
SNMP = (
    Option(
        "oids",
        "Your own values, as NAME=OID, separated by commas. Add :counter32 or :counter64 for a rate.",
        multiline=True,
    ),
    TIMEOUT,
)
SNMP3 = (
    Option("auth_protocol", "Default: sha.", choices=("md5", "sha", "sha224", "sha256", "sha384", "sha512")),
    Option("auth_passphrase", "At least 8 characters. Default: the password in the URL.", secret=True),
    Option("priv_protocol", "Default: aes, with 128 bits.", choices=("des", "aes")),
    Option("priv_passphrase", "At least 8 characters. Without it nothing is encrypted.", secret=True),
    *SNMP,
)
HTTP = (TIMEOUT,)
HTTPS = (TLS_CA, TLS_CERT, TLS_KEY, TIMEOUT)
PROMETHEUS = (
    Option(
        "target",
        "This host's `instance` label, with or without its port; or several, separated by commas. "
        "Needed unless Prometheus has only one machine.",
    ),
)
