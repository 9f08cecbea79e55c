"""Builds TLS settings from a source's options, which hold certificates as text."""

import ssl
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from apps.collectors.model import BadSource, PollFailed
from apps.collectors.target import SourceTarget

PEM_OPTIONS = ("tls_ca", "tls_cert", "tls_key")


def database_tls_mode(target: SourceTarget) -> str:
    options = target.options
    default = "verify-full" if "tls_ca" in options else "require" if "tls_cert" in options else "prefer"
    mode = options.get("tls", default)
    if "tls_ca" in options and not mode.startswith("verify"):
        raise BadSource("tls_ca is used only with tls=verify-ca or tls=verify-full.")
    if mode == "verify-ca" and "tls_ca" not in options:
        raise BadSource("tls=verify-ca needs the authority's certificate in tls_ca.")
    if mode in ("disable", "prefer"):
        if "tls_cert" in options or "tls_key" in options:
            raise BadSource("A client certificate needs tls=require or one of the verify modes.")
        return "disable" if target.socket else mode
    if target.socket:
        raise BadSource("TLS is not used on a Unix socket.")
    return mode


def tls_context(target: SourceTarget, mode: str) -> ssl.SSLContext | None:
    """Returns a context, or None unless the mode demands TLS. Raises BadSource for a bad certificate."""
    if mode in ("disable", "prefer"):
        return None
    options = target.options
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = mode == "verify-full"
    if mode == "require":
        context.verify_mode = ssl.CERT_NONE
    elif "tls_ca" not in options:
        context.load_default_certs()
    else:
        try:
            context.load_verify_locations(cadata=options["tls_ca"])
        except (ssl.SSLError, TypeError, ValueError):
            raise BadSource("tls_ca must be a certificate's PEM text, not the path of a file.") from None
    if "tls_cert" in options or "tls_key" in options:
        try:
            with pem_files(target) as paths:
                # With no password given, OpenSSL would ask the terminal for one.
                context.load_cert_chain(paths["tls_cert"], paths["tls_key"], password="")
        except OSError:
            raise BadSource(
                "tls_cert and tls_key must be the PEM text of a certificate and of its unencrypted key."
            ) from None
    return context


@contextmanager
def pem_files(target: SourceTarget) -> Iterator[dict[str, str]]:
    """Writes the PEM options to private temporary files, for libraries that take only paths.

    An option that is not given has a path but no file.
    """
    with tempfile.TemporaryDirectory(prefix="benchhub-tls-") as folder:
        paths = {name: Path(folder, name) for name in PEM_OPTIONS}
        for name, path in paths.items():
            if name in target.options:
                path.touch(0o600)
                path.write_text(target.options[name])
        yield {name: str(path) for name, path in paths.items()}


def tls_failure(target: SourceTarget, reason: str | ssl.SSLError) -> PollFailed:
    if isinstance(reason, ssl.SSLError):
        reason = getattr(reason, "verify_message", None) or reason.reason or "the handshake broke off"
    return PollFailed(
        "tls",
        f"TLS with {target.address} failed: {reason.rstrip('.')}.",
        "Check the TLS options: tls_ca is the authority that signed the server's certificate, "
        "and the URL's host is a name in that certificate.",
    )
