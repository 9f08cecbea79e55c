"""Where Celery's messages go: to Redis, or else to a folder."""

import ssl
from typing import Any
from urllib.parse import parse_qs, urlencode, urlsplit

from django.conf import settings
from kombu import Connection
from kombu.exceptions import OperationalError

REDIS_OPTIONS = {"socket_connect_timeout": 2, "socket_timeout": 10}
VERIFIED = {"ssl_cert_reqs": "required", "ssl_check_hostname": "true"}
UNREADABLE = (FileNotFoundError, PermissionError, IsADirectoryError)


def broker_settings() -> dict[str, Any]:
    if settings.BENCHHUB_REDIS_URL:
        return {
            "broker_url": ";".join(_redis_urls()),
            "broker_transport_options": REDIS_OPTIONS,
            "worker_prefetch_multiplier": 1,
        }
    return {
        "broker_url": "filesystem://localhost//",
        "broker_transport": "benchhub.file_transport:Transport",
        "broker_transport_options": {
            "folder": str(settings.BENCHHUB_HOME / "queue"),
            "polling_interval": 0.05,
        },
        # Without an event loop, Celery acknowledges only between its waits, so a limit would add that delay.
        "worker_prefetch_multiplier": 0,
    }


def _redis_urls() -> list[str]:
    """Returns the Redis URLs. Celery takes what follows a semicolon as a server to fail over to."""
    return [_verified(url) for url in settings.BENCHHUB_REDIS_URL.split(";")]


def _verified(url: str) -> str:
    """Adds certificate checks to a rediss:// URL that does not set them.

    Celery checks none by default, and a URL's options replace `broker_use_ssl`.
    """
    address, _, query = url.partition("?")
    given = parse_qs(query)
    if not url.startswith("rediss://") or "ssl_cert_reqs" in given:
        return url
    defaults = urlencode({name: value for name, value in VERIFIED.items() if name not in given})
    return f"{address}?{defaults}&{query}".removesuffix("&")


def tls_problem() -> str | None:
    """Returns why TLS with Redis cannot work, or None. A Redis that is down is fine: Celery waits for it."""
    problems = (_tls_problem(url) for url in _redis_urls() if url.startswith("rediss://"))
    return next(filter(None, problems), None)


def _tls_problem(url: str) -> str | None:
    try:
        with Connection(url, transport_options=REDIS_OPTIONS) as connection:
            connection.ensure_connection(max_retries=0)
    except (KeyError, TypeError, ValueError):  # their messages may quote the password
        return (
            "BENCHHUB_REDIS_URL is not valid. Percent-encode special characters in the password, "
            "and check the options' names. ssl_cert_reqs is required, optional or none."
        )
    except OperationalError as error:
        cause: BaseException | None = error
        while cause and not isinstance(cause, OSError):
            cause = cause.__context__
        return _explained(cause, urlsplit(url).netloc.rpartition("@")[2])
    return None


def _explained(cause: BaseException | None, address: str) -> str | None:
    if isinstance(cause, ssl.SSLCertVerificationError):
        return (
            f"The certificate of Redis at {address} is not trusted: {cause.verify_message.rstrip('.')}. "
            "The host in BENCHHUB_REDIS_URL must be a name in that certificate. "
            "For a private authority, add ?ssl_ca_certs=/path/to/ca.pem to the URL."
        )
    if isinstance(cause, UNREADABLE):
        return f"A certificate or key that BENCHHUB_REDIS_URL names cannot be read: {cause.strerror}."
    if type(cause) is ssl.SSLError:  # its other subclasses say only that the connection broke off
        reason = (cause.reason or "a certificate or key is not in PEM form").replace("_", " ").lower()
        return f"TLS with Redis at {address} failed: {reason}. Check BENCHHUB_REDIS_URL."
    return None
