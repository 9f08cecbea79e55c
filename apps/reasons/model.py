"""The reasons for a gap, and the limits of a cell. docs/reasons.md explains each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from apps.analysis.causes.model import Confidence
from apps.analysis.causes.suspect import Grade

ReasonName = Literal["cpu-per-transaction", "io-per-transaction", "slower-storage", "contention", "stalls"]
LimitName = Literal["cpu", "storage", "waiting", "client", "rate", "unknown"]

CONFIDENCES: tuple[Confidence, ...] = ("low", "medium", "high")
TITLES: dict[ReasonName, str] = {
    "cpu-per-transaction": "More CPU per transaction",
    "io-per-transaction": "More I/O per transaction",
    "slower-storage": "Slower storage",
    "contention": "Contention",
    "stalls": "Stalls",
}
LIMITS: dict[LimitName, str] = {
    "cpu": "CPU-bound",
    "storage": "storage-bound",
    "waiting": "limited by contention",
    "client": "limited by its clients",
    "rate": "held to the benchmark's rate",
    "unknown": "unknown",
}


@dataclass(frozen=True)
class Reason:
    reason: ReasonName
    confidence: Confidence
    # The share of the gap that it accounts for. Null where the telemetry cannot apportion it.
    covers: float | None
    # To follow "because".
    clause: str
    evidence: tuple[str, ...] = ()
    # Whose charts show it.
    metrics: tuple[str, ...] = ()
    # No sign of another reason was found, though the disks were watched.
    stands_alone: bool = False


@dataclass(frozen=True)
class Bottleneck:
    limit: LimitName
    evidence: str = ""


@dataclass(frozen=True)
class ReasonSign:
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
