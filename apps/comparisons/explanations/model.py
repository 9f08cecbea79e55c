"""An explanation and its parts, as the API returns them."""

from dataclasses import dataclass, field

from apps.analysis.causes.model import Confidence
from apps.reasons.metrics import DifferingMetric
from apps.reasons.model import LimitName, ReasonName


@dataclass(frozen=True)
class GivenReason:
    reason: ReasonName
    title: str
    confidence: Confidence
    # The share of the gap that it accounts for. Null where the telemetry cannot apportion it.
    covers: float | None
    evidence: list[str]
    metrics: list[str]


@dataclass(frozen=True)
class CellReasons:
    place: str
    workload: str | None
    setup: str
    concurrency: int | None
    # Null where the sides are not shown to differ.
    slower: str | None
    # Contender over baseline.
    ratio: float
    sentence: str
    reasons: list[GivenReason]
    has_telemetry: bool
    baseline_run_ids: tuple[int, ...]
    contender_run_ids: tuple[int, ...]


@dataclass(frozen=True)
class ReasonGroup:
    """The cells in which one side is slower for the same first reason, or for none that is known."""

    slower: str
    reason: ReasonName | None
    title: str
    where: str
    places: list[str]
    # Of the place that is typical of them.
    typical: str
    sentence: str


@dataclass(frozen=True)
class CellLimit:
    concurrency: int | None
    limit: LimitName
    evidence: str


@dataclass(frozen=True)
class LimitCurve:
    """What limits one side along the concurrency."""

    side: str
    workload: str | None
    setup: str
    sentence: str
    cells: list[CellLimit]


@dataclass(frozen=True)
class Collapse:
    side: str
    workload: str | None
    setup: str
    peak: int
    collapses_at: int
    loss: float
    sentence: str
    reasons: list[GivenReason]


@dataclass(frozen=True)
class CostPair:
    name: str
    title: str
    unit: str
    slower: float | None
    faster: float | None
    # Why it is null on a side.
    absent: str


@dataclass(frozen=True)
class CellTelemetry:
    """The costs and metrics of both sides in one cell."""

    place: str
    slower: str
    faster: str
    # A run of each side that has telemetry, for its charts.
    run_ids: list[int]
    costs: list[CostPair]
    metrics: list[DifferingMetric]


@dataclass(frozen=True)
class GapExplanation:
    sentence: str
    # Null where the sides are not shown to differ, and for one variant alone.
    slower: str | None = None
    faster: str | None = None
    reasons: list[GivenReason] = field(default_factory=list)
    # Errors and statements, as the logs and the server's statistics show them.
    observations: list[str] = field(default_factory=list)
    would_help: list[str] = field(default_factory=list)
    groups: list[ReasonGroup] = field(default_factory=list)
    cells: list[CellReasons] = field(default_factory=list)
    limits: list[LimitCurve] = field(default_factory=list)
    collapses: list[Collapse] = field(default_factory=list)
    evidence: CellTelemetry | None = None
    # What is worth saying beside the conclusion: the reason, or else what the logs show. Null if nothing is.
    summary: str | None = None
    # The same without its numbers, where there are several cells.
    brief: str | None = None
