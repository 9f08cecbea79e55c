"""A source's URL and options, which are stored only encrypted."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from apps.accounts.encryption import decrypt, encrypt
from apps.collectors import registry
from apps.collectors.model import BadSource, ExporterHistory, SourceInfo, SourceKind

HIDDEN = "***"
URL_PARTS = re.compile(r"(?P<scheme>[^:/]*)://(?:(?P<user>[^:/?#]*)[^/?#]*@)?(?P<rest>.*)", re.DOTALL)


def password_label(kind: SourceKind) -> str | None:
    """Returns what the secret in this kind's URL is called, or None if the URL holds none."""
    if kind.user_is_secret:
        return "Community"
    return None if kind.default_port is None or kind.scheme in ("ssh", "snmp3") else "Password"


@dataclass(frozen=True, repr=False)
class Address:
    url: str
    options: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def unsealed(cls, sealed: bytes | memoryview) -> "Address":
        return cls(**json.loads(decrypt(bytes(sealed))))

    def with_password(self, password: str) -> "Address":
        """Returns the address with this password, escaped, in place of any in the URL. Raises BadSource."""
        parts = URL_PARTS.fullmatch(self.url.strip())
        kind = parts and _kind(parts["scheme"].lower())
        if not (parts and kind):
            return self  # describing it says what is wrong
        if not password_label(kind):
            raise BadSource(f"{kind.scheme}:// takes no password. Any secrets are among its options.")
        if not (parts["user"] or kind.user_is_secret):
            raise BadSource(f"It needs a user in the URL, as in {kind.scheme}://USER@HOST.")
        user = "" if kind.user_is_secret else f"{parts['user']}:"
        return Address(f"{parts['scheme']}://{user}{quote(password, safe='')}@{parts['rest']}", self.options)

    def sealed(self) -> bytes:
        return encrypt(json.dumps({"url": self.url, "options": dict(self.options)}).encode())

    def describe(self) -> SourceInfo:
        return registry.describe(self.url, self.options)

    def open_probe(self, memory: Mapping[str, Any] | None = None) -> registry.Probe:
        return registry.open_probe(self.url, self.options, memory)

    def read_history(self, start_s: float, end_s: float) -> list[ExporterHistory]:
        return registry.read_history(self.url, self.options, start_s, end_s)

    def shown_options(self) -> dict[str, str]:
        kind = _kind(self.describe().kind)
        assert kind
        plain = {option.name for option in kind.options if not option.secret}
        return {name: value if name in plain else HIDDEN for name, value in self.options.items()}


def _kind(scheme: str) -> SourceKind | None:
    return next((kind for kind in registry.KINDS if scheme in (kind.scheme, *kind.aliases)), None)
