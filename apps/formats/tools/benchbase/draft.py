"""One BenchBase run: what its files and its console say, and how that becomes a `ParsedRun`."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from datetime import datetime

import numpy as np

from apps.formats.model import Column, Measure, Operation, ParsedRun
from apps.formats.scanning import mixes
from apps.formats.scanning.intervals import without_empty_columns
from apps.formats.scanning.tool import ParserDraft
from apps.formats.series.operations import operation_measure
from apps.formats.tools.benchbase import FACTS

UNIT = "requests/s"
# The sample configurations set a rate that few servers reach, and that is then no limit.
LIMITING_SHARE = 0.9
COMPLETED, RETRIED, FAILED = "Completed", "Rejected", "Unexpected"
# Outcomes are counted during the warm-up too. Without one, they are within this share of the requests.
WITHOUT_WARM_UP = 1.02


@dataclass
class BenchbaseSummary:
    """A run's totals and settings, of which the summary, the configuration and the console each give part."""

    throughput: float | None = None
    goodput: float | None = None
    duration_s: float | None = None
    started_at: datetime | None = None
    benchmark: str | None = None
    terminals: int | None = None
    rate: float | None = None
    options: dict[str, str] = field(default_factory=dict)
    latency_ms: dict[str, float] = field(default_factory=dict)

    def fill_from(self, other: "BenchbaseSummary") -> None:
        for name, value in vars(other).items():
            own = getattr(self, name)
            setattr(self, name, value | own if isinstance(own, dict) else value if own is None else own)


class BenchbaseDraft(ParserDraft):
    def __init__(self, first_line: int, is_console: bool = False) -> None:
        super().__init__(first_line)
        self.is_console = is_console
        self.stem: str | None = None  # of its files' names
        self.summary = BenchbaseSummary()
        self.series: dict[str, Column] | None = None
        self.operations: tuple[Operation, ...] = ()
        self.histogram: tuple[tuple[float, int], ...] = ()
        # The console's counts, by outcome and transaction type.
        self.outcomes: dict[str, Counter[str]] = defaultdict(Counter)
        self.is_whole = False

    def absorb(self, console: "BenchbaseDraft") -> None:
        self.paths = list(dict.fromkeys([*self.paths, *console.paths]))
        self.notes.absorb(console.notes, console.paths[0])
        self.summary.fill_from(console.summary)
        self.series, self.outcomes = self.series or console.series, console.outcomes
        self.clock = self.clock if self.summary.started_at else console.clock

    def add_type(self, name: str, windows: dict[str, Column]) -> None:
        """Adds a transaction type from its own windows, which may be longer than the run's."""
        counts = np.diff(windows["t_s"], prepend=0) * windows["throughput"]
        if not (total := float(counts.sum())):
            return
        latency_ms = {}
        if not np.isnan(means := windows.get("latency_avg_ms", np.full(1, np.nan))).all():
            latency_ms["avg"] = round(float(np.nansum(means * counts)) / total, 3)
        if not np.isnan(highest := windows.get("latency_max_ms", np.full(1, np.nan))).all():
            latency_ms["max"] = float(np.nanmax(highest))
        rate = round(total / (self.summary.duration_s or float(windows["t_s"][-1])), 6)
        self.operations += (Operation(name, round(total), rate, UNIT, latency_ms),)
        self.add_columns(name, windows)

    def add_columns(self, name: str, windows: dict[str, Column]) -> None:
        if self.series:
            at = np.searchsorted(windows["t_s"], self.series["t_s"])
            for stat in ("throughput", "latency_avg_ms", "latency_p95_ms", "latency_p99_ms"):
                if stat in windows:
                    beyond = 0 if stat == "throughput" else np.nan
                    self.series[operation_measure(name, stat)] = np.append(windows[stat], beyond)[at]

    def build(self) -> ParsedRun:
        summary, series = self.summary, self.series and without_empty_columns(self.series)
        throughput = summary.throughput
        if throughput is None:
            throughput = mixes.throughput_without_summary(self.notes, series)
        self._leave_out_warm_up()
        operations, measures = self._with_outcomes(), {}
        if self.outcomes:
            measures = mixes.counted(operations, "transactions", self.notes, "the throughput counts them too")
            measures["retries"] = Measure(self.outcomes[RETRIED].total(), "count", lower_is_better=True)
        if throughput and (summary.goodput or 0) > WITHOUT_WARM_UP * throughput:
            self.notes.warn("The goodput exceeds the throughput, as after a warm-up, and is left out.")
        elif summary.goodput is not None:
            measures["goodput"] = Measure(summary.goodput, UNIT)
            if throughput and summary.goodput < LIMITING_SHARE * throughput:
                share = summary.goodput / throughput
                self.notes.warn(f"Only {share:.0%} of the requests succeeded, and the throughput counts all.")
        is_limited = summary.rate and throughput and throughput >= LIMITING_SHARE * summary.rate
        return ParsedRun(
            tool=FACTS.name,
            workload=summary.benchmark,
            concurrency=summary.terminals,
            options=summary.options,
            started_at=summary.started_at or self.clock.started_at(self.notes),
            duration_s=summary.duration_s or (float(series["t_s"][-1]) if series else None),
            target_rate=summary.rate if is_limited else None,
            complete=self.is_whole and not self.notes.errors,
            error=self.notes.error,
            throughput=throughput,
            throughput_unit=None if throughput is None else UNIT,
            latency_ms=summary.latency_ms,
            measures=measures,
            series=series,
            histogram=self.histogram,
            operations=operations,
            warnings=self.notes.warnings,
        )

    def _leave_out_warm_up(self) -> None:
        measured = (self.summary.throughput or 0) * (self.summary.duration_s or 0)
        ended = sum(counts.total() for outcome, counts in self.outcomes.items() if outcome != RETRIED)
        if measured and ended > WITHOUT_WARM_UP * measured + (self.summary.terminals or 0):
            self.notes.warn(
                f"The console counts {ended:,} outcomes, with the warm-up's, for {measured:,.0f} measured "
                "requests. Each transaction type's counts are scaled down to match."
            )
            for counts in self.outcomes.values():
                for name in counts:
                    counts[name] = round(counts[name] * measured / ended)

    def _with_outcomes(self) -> tuple[Operation, ...]:
        if not self.outcomes:
            return self.operations
        done, failed, duration_s = self.outcomes[COMPLETED], self.outcomes[FAILED], self.summary.duration_s
        known = {one.name: one for one in self.operations}
        return tuple(
            replace(
                known.get(name, Operation(name, throughput_unit=UNIT)),
                count=done[name],
                throughput=round(done[name] / duration_s, 6) if duration_s else None,
                errors=failed[name],
            )
            for name in dict.fromkeys([*known, *done, *failed])
        )
