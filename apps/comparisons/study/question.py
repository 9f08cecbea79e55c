"""The parameters of a comparison: which two sides, in which measure, and at which threshold."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

DEFAULT_THRESHOLD = 0.02


@dataclass(frozen=True)
class Question:
    # A variant, or labels such as `branch=main,os=linux`. None for the default; a gate then has only limits.
    baseline: str | None = None
    contender: str | None = None
    baseline_commit: str | None = None
    contender_commit: str | None = None
    batch: str | None = None
    measure: str | None = None
    threshold: float = DEFAULT_THRESHOLD
    must_detect: float | None = None
    noise: float | None = None
    # A gate takes only the latest build even without commits, and no log that is cut off.
    for_gate: bool = False

    @classmethod
    def of(cls, query: Mapping[str, Any]) -> Self:
        given = {field.name: query.get(field.name) for field in fields(cls)}
        return cls(**{name: value for name, value in given.items() if value not in (None, "")})


class Unanswerable(Exception):
    """A parameter names something that no run has. `field` is that parameter."""

    def __init__(self, field: str, reason: str) -> None:
        super().__init__(f"{field.capitalize()}: {reason}")
        self.field, self.reason = field, reason
