"""A source's URL and options, which are stored only encrypted."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from apps.accounts.encryption import decrypt, encrypt
from apps.collectors import registry
from apps.collectors.model import History, SourceInfo

HIDDEN = "***"


@dataclass(frozen=True, repr=False)
class Address:
    url: str
    options: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def unsealed(cls, sealed: bytes | memoryview) -> "Address":
        return cls(**json.loads(decrypt(bytes(sealed))))

    def sealed(self) -> bytes:
        return encrypt(json.dumps({"url": self.url, "options": dict(self.options)}).encode())

    def describe(self) -> SourceInfo:
        return registry.describe(self.url, self.options)

    def open_probe(self, memory: Mapping[str, Any] | None = None) -> registry.Probe:
        return registry.open_probe(self.url, self.options, memory)

    def read_history(self, start_s: float, end_s: float) -> list[History]:
        return registry.read_history(self.url, self.options, start_s, end_s)

    def shown_options(self) -> dict[str, str]:
        scheme = self.describe().kind
        (kind,) = (kind for kind in registry.KINDS if kind.scheme == scheme)
        plain = {option.name for option in kind.options if not option.secret}
        return {name: value if name in plain else HIDDEN for name, value in self.options.items()}
