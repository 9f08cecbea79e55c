"""Reads the BENCHHUB_* variables, and refuses bad values by name."""

import os
import re
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Any

import environ
from django.core.exceptions import ImproperlyConfigured


def text(name: str) -> str:
    return os.environ.get(name, "").strip()


def flag(name: str) -> bool:
    value = text(name).lower()
    if value in ("", "0", "false", "no", "off"):
        return False
    if value in ("1", "true", "yes", "on"):
        return True
    raise ImproperlyConfigured(f"{name} must be 1 or 0, not {value!r}.")


def count(name: str, default: int, least: int = 1) -> int:
    value = text(name) or str(default)
    if not value.isdecimal() or int(value) < least:
        raise ImproperlyConfigured(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def names(name: str, default: str = "") -> list[str]:
    return [part.strip() for part in (text(name) or default).split(",") if part.strip()]


def choice(name: str, *choices: str) -> str:
    """Returns the variable's value, which must be one of `choices`. The first is the default."""
    value = text(name) or choices[0]
    if value not in choices:
        raise ImproperlyConfigured(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
    return value


def networks(name: str) -> list[IPv4Network | IPv6Network]:
    try:
        return [ip_network(part, strict=False) for part in names(name)]
    except ValueError as error:
        raise ImproperlyConfigured(f"{name} must list addresses or networks: {error}.") from error


def sso_header() -> str:
    header = text("BENCHHUB_SSO_HEADER")
    # gunicorn drops headers with an underscore, which a client could use to pass for the proxy's.
    if not re.fullmatch("[A-Za-z0-9-]*", header):
        raise ImproperlyConfigured("BENCHHUB_SSO_HEADER must be a header's name, such as X-Forwarded-User.")
    if header and not text("BENCHHUB_TRUSTED_PROXIES"):
        raise ImproperlyConfigured(
            "BENCHHUB_SSO_HEADER needs the proxy's address in BENCHHUB_TRUSTED_PROXIES."
        )
    return header


def home_folder() -> Path:
    data = Path(text("XDG_DATA_HOME") or "~/.local/share")
    home = Path(text("BENCHHUB_HOME") or data / "benchhub").expanduser().absolute()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(f"Cannot create BENCHHUB_HOME at {home}: {error.strerror}.") from error
    if not os.access(home, os.W_OK):
        raise ImproperlyConfigured(f"BENCHHUB_HOME at {home} is not writable by this user.")
    return home


def database(home: Path) -> dict[str, Any]:
    url = text("BENCHHUB_DATABASE_URL")
    if not url:
        return {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": home / "benchhub.sqlite3",
            "OPTIONS": {
                # A deferred transaction that starts to write fails at once if another writer is active.
                "transaction_mode": "IMMEDIATE",
                "timeout": 30,
                # FULL, because an upload that was answered 2xx must survive a power cut.
                "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
            },
        }
    if not url.startswith(("postgresql://", "postgres://")):
        raise ImproperlyConfigured("BENCHHUB_DATABASE_URL must begin with postgresql://.")
    try:
        config: dict[str, Any] = environ.Env.db_url_config(url)
    except ValueError:
        # The parser's own message may quote the password.
        raise ImproperlyConfigured(
            "BENCHHUB_DATABASE_URL is not a valid URL. Percent-encode special characters in the password."
        ) from None
    return {**config, "OPTIONS": {"connect_timeout": 10, **config.get("OPTIONS", {})}}


def redis_url() -> str:
    url = text("BENCHHUB_REDIS_URL")
    if url and not url.startswith(("redis://", "rediss://", "redis+socket://")):
        raise ImproperlyConfigured(
            "BENCHHUB_REDIS_URL must begin with redis://, rediss:// or redis+socket://."
        )
    return url
