"""The one cause that stands for a finding in a table, an export or a page's opening."""

from collections.abc import Mapping
from typing import Any


def headline_cause(finding: Mapping[str, Any]) -> dict[str, Any] | None:
    """Returns a stored finding's first cause, or None if its causes rest on a guessed clock."""
    is_guessed = (finding.get("explanation") or {}).get("guessed")
    return None if is_guessed else next(iter(finding.get("causes", ())), None)
