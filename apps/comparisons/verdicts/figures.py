"""The figures by which a cell's runs are judged."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from apps.analysis.comparison import ComparedRun, compare
from apps.analysis.verdicts.model import Tally
from apps.comparisons.cells import is_rate_limited
from apps.comparisons.measures import THROUGHPUT, measures_of
from apps.comparisons.verdicts.results import Result
from apps.formats.model import Series

STALL_TIME = "stall_time"
FAILED = "failed_transactions"
AVERAGE_LATENCY = "latency_avg_ms"
TAILS = ("p99", "p95", "p99.9", "p90")
# sysbench reads percentiles from 1,024 buckets that span 0.001 to 100,000 ms, and prints two decimals.
SYSBENCH_BUCKET = math.log(1e8) / 1023
PRINTED_MS = {"sysbench": 0.01, "pgbench": 0.001}
# Zero has no logarithm, so it counts as this share of the cell's largest figure.
FOR_ZERO = 0.01


@dataclass(frozen=True)
class Gauge:
    measure: str
    unit: str
    lower_is_better: bool

    @classmethod
    def of(cls, measure: str, runs: Iterable[Result]) -> "Gauge | None":
        for run in runs:
            if figure := measures_of(run.as_run).get(measure):
                return cls(measure, figure.unit, figure.lower_is_better)
        return None

    @cached_property
    def _latency(self) -> str:
        is_latency = self.measure.startswith("latency_") and self.measure.endswith("_ms")
        return self.measure.removeprefix("latency_").removesuffix("_ms") if is_latency else ""

    def read(self, run: Result) -> float | None:
        """Faster than `measures_of`, which matters over a long history."""
        value: float | None
        if self.measure == THROUGHPUT:
            value = run.throughput if run.steady_throughput is None else run.steady_throughput
        elif (value := run.latency_ms.get(self._latency)) is None:
            figure = run.measures.get(self.measure)
            value = figure["value"] if figure and figure["unit"] == self.unit else None
        return value if value is not None and value >= 0 else None

    def resolution(self, tool: str, typical: float) -> float:
        if not self.measure.startswith("latency_"):
            return 0.0
        is_bucketed = tool == "sysbench" and self.measure.startswith("latency_p")
        return min(max(PRINTED_MS.get(tool, 0.0) / typical, SYSBENCH_BUCKET if is_bucketed else 0.0), 1.0)


def usual_measures(*sides: Sequence[Result]) -> tuple[str | None, str | None]:
    """The main measure, and the tail latency beside it. Under a rate limit, latency is the main one."""
    shared = set.intersection(*({name for run in side for name in run.latency_ms} for side in sides))
    higher = sorted(name for name in shared if name.startswith("p9"))
    tail = next((f"latency_{name}_ms" for name in (*TAILS, *higher) if name in shared), None)
    if any(is_rate_limited(run.as_run) for side in sides for run in side):
        return tail or (AVERAGE_LATENCY if "avg" in shared else None), None
    main = sides[-1][-1].main_measure or tail or (AVERAGE_LATENCY if "avg" in shared else None)
    return main, None if tail == main else tail


def over_shared_window(
    sides: Sequence[Sequence[Result]], names: Sequence[str], series: dict[int, Series]
) -> tuple[dict[int, float], tuple[str, ...]]:
    """Each run's throughput as the boxes have it, and what there is to say about the window."""
    named = [(run, name) for side, name in zip(sides, names, strict=True) for run in side]
    shared = compare([ComparedRun.stored(run, name, series.get(run.pk)) for run, name in named])
    return dict(shared.values), shared.notes


def stall_tally(run: Result) -> Tally | None:
    if not (run.stability and run.steady):
        return None
    window_s = run.steady["end_s"] - run.steady["start_s"]
    return Tally(run.stability["stalled_share"] * window_s, window_s, run.stability["longest_stall_s"])


def failed(run: Result) -> float | None:
    """pgbench's failed transactions, or the errors after which sysbench began one again."""
    figure = run.measures.get("failed") or run.measures.get("errors")
    return figure["value"] if figure and figure["value"] >= 0 else None


def failure_tally(run: Result) -> Tally | None:
    count, stated = failed(run), run.measures.get("transactions")
    done = stated["value"] if stated else (run.throughput or 0) * (run.duration_s or 0)
    # One conflict often fails several transactions.
    return Tally(count, count + done, lump=3.0) if count is not None and done > 0 else None
