"""Sorts names as people expect, with their numbers by value."""

import re


def natural_key(name: str | None) -> tuple[str, str]:
    """Sorts `8.0.9` before `8.0.10`, whatever the case."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), (name or "").casefold()), name or ""
