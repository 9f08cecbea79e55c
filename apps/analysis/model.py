"""What the analysis takes and what it gives. Results hold plain finite values, fit for JSON."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from apps.formats.model import Column, ParsedRun

Kind = Literal["warmup", "stall", "dip", "shift", "shutdown"]
Sensitivity = Literal["low", "normal", "high"]


@dataclass(frozen=True, eq=False)
class Trace:
    """A run's intervals, and the little else about it that the analysis needs."""

    t_s: Column
    throughput: Column
    start_s: float = 0.0
    threads: Column | None = None
    rows: Column | None = None
    unit: str | None = None
    tool: str = ""
    concurrency: int | None = None
    target_rate: float | None = None
    planned_duration_s: float | None = None
    complete: bool = True
    # The tool's own throughput for the whole run.
    overall: float | None = None
    # pgbench does not print its `--rate`; the intervals without schedule lag reveal it.
    lag_ms: Column | None = None

    @classmethod
    def of(cls, run: ParsedRun) -> Self:
        series = run.series or {}
        return cls(
            t_s=series.get("t_s", np.empty(0)),
            throughput=series.get("throughput", np.empty(0)),
            start_s=run.series_start_s,
            threads=series.get("threads"),
            rows=series.get("rows"),
            unit=run.throughput_unit,
            tool=run.tool,
            concurrency=run.concurrency,
            target_rate=run.target_rate,
            planned_duration_s=run.planned_duration_s,
            complete=run.complete,
            overall=run.throughput,
            lag_ms=series.get("lag_ms"),
        )


@dataclass(frozen=True)
class Review:
    """The user's word on a finding, matched by kind and overlap so that it survives re-analysis."""

    kind: str
    start_s: float
    end_s: float
    dismissed: bool = False
    note: str = ""


@dataclass(frozen=True)
class Adjustments:
    sensitivity: Sensitivity = "normal"
    steady_start_s: float | None = None
    steady_end_s: float | None = None
    reviews: tuple[Review, ...] = ()


@dataclass(frozen=True)
class Finding:
    kind: Kind
    start_s: float
    end_s: float
    # The share of the level lost in the deepest interval. For a shift, between its two levels: 0 for a rise.
    depth: float
    # In the run's own unit of work, such as transactions. Always 0 for a shift.
    lost_work: float
    # The throughput that it is measured against; for a shift, the one before it.
    level: float
    # An index into `Analysis.rhythms`.
    rhythm: int | None = None
    dismissed: bool = False
    note: str = ""
    level_after: float | None = None
    # False for a stall that lasts until the run ends.
    recovered: bool = True


@dataclass(frozen=True)
class Rhythm:
    """Findings that read as one pattern. With neither period, they are many and alike but irregular."""

    kind: Kind
    count: int
    period_s: float | None
    period_rows: float | None
    duration_s: float
    text: str


@dataclass(frozen=True)
class Steady:
    start_s: float
    end_s: float
    throughput: float
    warmup_s: float
    reached: bool
    moved: bool = False


@dataclass(frozen=True)
class Stability:
    """Figures of the steady window. `cv` is None when no work was done in it."""

    stalls: int
    stalled_share: float
    longest_stall_s: float
    cv: float | None
    p1: float
    p5: float
    rate_met: bool | None
    interval_s: float
    shortest_visible_stall_s: float
    # The standard error of the steady throughput, as a share of it, from the variation within the run.
    wobble: float | None = None


@dataclass(frozen=True)
class Analysis:
    version: int
    judged: bool
    sentence: str
    findings: tuple[Finding, ...] = ()
    rhythms: tuple[Rhythm, ...] = ()
    steady: Steady | None = None
    stability: Stability | None = None
    notes: tuple[str, ...] = ()
