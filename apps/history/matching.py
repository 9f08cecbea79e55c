"""Matches runs against an expiry rule's pattern: `pr=*`, `variant=pr-*` or `branch!=main,os=linux`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Self


@dataclass(frozen=True)
class ExpiryMatch:
    # Each a label's name or `variant`, whether it must fit, and a pattern.
    terms: tuple[tuple[str, bool, str], ...]

    @classmethod
    def parse(cls, text: str) -> Self:
        terms = []
        for part in text.split(","):
            found = re.fullmatch(r"([^=!]+)(!?=)(.+)", part.strip())
            if not found:
                raise ValueError("Write key=pattern or key!=pattern, such as pr=* or branch!=main.")
            terms.append((found[1].strip(), found[2] == "=", found[3].strip()))
        return cls(tuple(terms))

    def covers(self, variant: str, labels: Mapping[str, str]) -> bool:
        """Returns whether a run matches every term. A run without the label never does, not even for `!=`."""
        values = {**labels, "variant": variant}
        return all(
            key in values and fnmatchcase(values[key], pattern) == fits for key, fits, pattern in self.terms
        )
