"""Parses and checks a source's URL and options."""

import ipaddress
import re
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import SplitResult, quote, unquote, urlsplit

from apps.collectors.model import BadSource, SourceKind

DEFAULT_TIMEOUT_S = 5
# Sizes take minutes on a server with very many tables.
SLOW_TIMEOUT_FACTOR = 24
MAX_OPTION_LENGTH = 64 * 1024
HOST_NAME = re.compile(r"(?=.{1,253}$)[a-z0-9_][a-z0-9_-]{0,62}(\.[a-z0-9_][a-z0-9_-]{0,62})*\.?")
ESCAPING = "In a password, write / as %2F, ? as %3F, # as %23, [ as %5B and ] as %5D."


@dataclass(frozen=True, repr=False)
class SourceTarget:
    kind: SourceKind
    user: str
    password: str
    host: str
    port: int
    path: str
    options: Mapping[str, str]
    timeout_s: float

    def __repr__(self) -> str:
        return f"Target({self.display_url})"

    @property
    def socket(self) -> str:
        return self.options.get("socket", "")

    @property
    def culprits_timeout_s(self) -> float:
        """The time limit for finding culprits, which must not hold up the next poll."""
        return max(self.timeout_s / 5, 1)

    @property
    def slow_timeout_s(self) -> float:
        return self.timeout_s * SLOW_TIMEOUT_FACTOR

    @property
    def address(self) -> str:
        return self.socket or self._host_and_port

    @property
    def display_url(self) -> str:
        if self.kind.default_port is None:
            return f"{self.kind.scheme}://"
        user = f"{quote(self.user, safe='')}@" if self.user and not self.kind.user_is_secret else ""
        place = "localhost" if self.socket else self._host_and_port
        query = f"?socket={quote(self.socket)}" if self.socket else ""
        return f"{self.kind.scheme}://{user}{place}{quote(self.path)}{query}"

    @property
    def secrets(self) -> tuple[str, ...]:
        held = [self.options.get(option.name, "") for option in self.kind.options if option.secret]
        return tuple(filter(None, [self.password, self.user if self.kind.user_is_secret else "", *held]))

    @property
    def _host_and_port(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def parse_target(kind: SourceKind, url: str, given: Mapping[str, str]) -> SourceTarget:
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        # Python's own message would quote part of the URL.
        raise BadSource(f"The URL's host or port is not valid. {ESCAPING}") from None
    if "#" in url or "@" in parts.path or port == 0:
        raise BadSource(f"The URL is not of the form {kind.example_url}. {ESCAPING}")
    options = _options(kind, parts.query, given)
    user, password, path = (unquote(part or "") for part in (parts.username, parts.password, parts.path))
    if "\0" in "".join([user, password, path, *options.values()]):
        raise BadSource("Neither the URL nor an option may hold a NUL character.")
    host = _host(kind, parts, options)
    return SourceTarget(
        kind,
        user,
        password,
        host,
        port or kind.default_port or 0,
        path.rstrip("/"),
        options,
        _timeout_s(options),
    )


def _host(kind: SourceKind, parts: SplitResult, options: Mapping[str, str]) -> str:
    host = parts.hostname or ""
    if kind.default_port is None:
        if parts.netloc or parts.path.strip("/"):
            raise BadSource(f"{kind.example_url} takes no host or path. For another machine, use ssh://.")
    elif "socket" in options:
        if host not in ("", "localhost") or not options["socket"].startswith("/"):
            raise BadSource("With a socket, the host is localhost and the socket's path begins with /.")
    elif not HOST_NAME.fullmatch(host):
        try:
            ipaddress.IPv6Address(host)
        except ValueError:
            raise BadSource(f"The URL needs a host name or address, as in {kind.example_url}.") from None
    return host


def _options(kind: SourceKind, query: str, given: Mapping[str, str]) -> dict[str, str]:
    # Not parse_qsl, which would turn the + in a fingerprint or a key into a space.
    pairs = (pair.partition("=") for pair in query.split("&") if pair)
    options = {unquote(name): unquote(value) for name, _, value in pairs}
    options |= {name: value for name, value in given.items() if value != ""}
    declared = {option.name: option for option in kind.options}
    for name, value in options.items():
        if name not in declared:
            known = f"only the options {', '.join(declared)}" if declared else "no options"
            raise BadSource(f"{kind.scheme}:// takes {known}.")
        if not isinstance(value, str) or len(value) > MAX_OPTION_LENGTH:
            raise BadSource(f"The option {name} must be text of at most {MAX_OPTION_LENGTH} characters.")
        if (choices := declared[name].choices) and value and value not in choices:
            raise BadSource(f"The option {name} is one of {', '.join(choices)}.")
    return {name: value for name, value in options.items() if value}


def _timeout_s(options: Mapping[str, str]) -> float:
    text = options.get("timeout_s", str(DEFAULT_TIMEOUT_S))
    if not re.fullmatch(r"[0-9]{1,2}(\.[0-9]+)?", text) or not 1 <= float(text) <= 60:
        raise BadSource("The option timeout_s is a number from 1 to 60.")
    return float(text)
