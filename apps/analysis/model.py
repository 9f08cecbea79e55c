"""The inputs and results of the analysis. Results hold plain finite values, fit for JSON."""

import re
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from apps.analysis.findings.severity import Severity
from apps.formats.model import Column, ParsedRun
from apps.formats.tools import facts_of

Kind = Literal["warmup", "stall", "dip", "shift", "latency", "shutdown"]
Sensitivity = Literal["low", "normal", "high"]

# The latencies in which episodes are sought: the first that a run has.
LATENCY_STATISTICS = ("p95", "p99", r"p[\d.]+", "avg", "max")
# A log is an excerpt when it lacks more of its start than this, or than this share of what it has.
EXCERPT_S = 60
EXCERPT_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class RunTrace:
    """A run's intervals, with the few other facts that the analysis needs."""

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
    # A tool may not print its rate limit; the intervals without schedule lag reveal it.
    lag_ms: Column | None = None
    # Each interval's latency, and which statistic that is, such as `p95`.
    latency_ms: Column | None = None
    latency_figure: str | None = None
    failed: bool = False
    # Whether the tool was told to print intervals.
    asked_for_reports: bool = False

    @property
    def is_excerpt(self) -> bool:
        """Returns whether the log begins so late that its first intervals are not the start of the run."""
        seen_s = float(self.t_s[-1]) - self.start_s if len(self.t_s) else 0.0
        return self.start_s > min(EXCERPT_S, EXCERPT_SHARE * seen_s)

    @classmethod
    def of(cls, run: ParsedRun) -> Self:
        series = run.series or {}
        matches = (
            re.fullmatch(f"latency_({statistic})_ms", name)
            for statistic in LATENCY_STATISTICS
            for name in series
        )
        latency = next(filter(None, matches), None)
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
            latency_ms=series[latency[0]] if latency else None,
            latency_figure=latency[1] if latency else None,
            failed=bool(run.error),
            asked_for_reports=_asked_for_reports(run),
        )


def _asked_for_reports(run: ParsedRun) -> bool:
    options = {name.replace("_", "-"): value for name, value in run.options.items()}
    tool = facts_of(run.tool)
    is_stated = any(options.get(name, "0") != "0" for name in tool.report_options)
    return is_stated or tool.implies_reports(options, run.latency_ms)


@dataclass(frozen=True)
class Review:
    """A user's note or dismissal. It is matched by kind and overlap, so that it survives re-analysis."""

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
    # For a latency episode, on average: 0 unless that is beyond chance.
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
    # False for a stall or a latency episode that lasts until the run ends.
    recovered: bool = True
    # Of a latency episode: the statistic, such as `p95`, and its medians around the episode and within it.
    latency_figure: str | None = None
    usual_latency_ms: float | None = None
    raised_latency_ms: float | None = None


@dataclass(frozen=True)
class Rhythm:
    """Findings that recur as one pattern. With neither period set, they recur at irregular times."""

    kind: Kind
    count: int
    period_s: float | None
    period_rows: float | None
    duration_s: float
    text: str


@dataclass(frozen=True)
class Steady:
    """The steady window: the run without its warm-up and shutdown."""

    start_s: float
    end_s: float
    throughput: float
    warmup_s: float
    reached: bool
    moved: bool = False
    # The dismissed stalls and dips that reach into the window. No statistic includes them.
    left_out: tuple[tuple[float, float], ...] = ()

    @property
    def counted_s(self) -> float:
        """Returns the length of the window without the dismissed stalls and dips."""
        left_out_s = sum(
            min(end_s, self.end_s) - max(start_s, self.start_s) for start_s, end_s in self.left_out
        )
        return self.end_s - self.start_s - left_out_s


@dataclass(frozen=True)
class Stability:
    """Statistics of the steady window. `cv` is None when no work was done in it."""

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
    severity: Severity = "none"
    # The share of its level that the run lost for good, if that is over half.
    lasting_fall: float | None = None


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
