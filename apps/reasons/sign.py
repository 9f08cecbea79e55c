"""What the telemetry shows for one reason, before it is weighed against the others."""

from collections.abc import Sequence
from dataclasses import dataclass

from apps.analysis.causes.suspect import Grade
from apps.reasons.model import ReasonName


@dataclass(frozen=True)
class Sign:
    """What the telemetry shows for one reason, before it is weighed against the others."""

    reason: ReasonName
    grade: Grade
    clause: str
    evidence: Sequence[str]
    metrics: Sequence[str]
    # None of the other reasons can bring it about.
    is_root: bool = False
    # Where it was measured by itself, and not as what the others leave.
    covers: float | None = None
    # The lower throughput alone could give it, so it is never sure.
    may_be_effect: bool = False
