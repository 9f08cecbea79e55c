"""Puts the runs of one workload and concurrency on an equal footing: one window, one interval."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np

from apps.analysis import quantities as say
from apps.analysis.intervals import Intervals
from apps.analysis.model import Steady, Trace
from apps.analysis.reversals import Reversal, find_reversals
from apps.analysis.stability import Variation
from apps.formats.model import Column, Series

# Shares of the usual steady window: a run that ends before SHORT of it does not shorten the others,
# and a shared window under SENSIBLE of it says too little.
SHORT = 0.5
SENSIBLE = 0.25
MAX_REVERSAL_NOTES = 3


class StoredRun(Protocol):
    @property
    def pk(self) -> int: ...
    @property
    def series_start_s(self) -> float: ...
    @property
    def throughput(self) -> float | None: ...
    @property
    def steady(self) -> Mapping[str, Any] | None: ...


@dataclass(frozen=True)
class ComparedRun:
    id: int
    variant: str
    trace: Trace
    steady: Steady | None

    @classmethod
    def stored(cls, run: StoredRun, variant: str, series: Series | None) -> Self:
        t_s, throughput = ((series or {}).get(name, np.empty(0)) for name in ("t_s", "throughput"))
        trace = Trace(t_s, throughput, run.series_start_s, overall=run.throughput)
        return cls(run.pk, variant, trace, Steady(**run.steady) if run.steady else None)


@dataclass(frozen=True, eq=False)
class Comparison:
    """The mappings are by run id, and leave out a run that has nothing to give."""

    # None when the runs share no sensible window; each then keeps its own.
    start_s: float | None
    end_s: float | None
    interval_s: float | None
    values: Mapping[int, float]
    intervals: Mapping[int, Column]
    variation: Mapping[int, Variation]
    # The window that each run's figures cover.
    windows: Mapping[int, tuple[float, float]]
    reversals: tuple[Reversal, ...]
    notes: tuple[str, ...]


def compare(runs: Sequence[ComparedRun]) -> Comparison:
    timed = {run.id: Intervals.of(run.trace) for run in runs if run.steady and len(run.trace.t_s)}
    steadies = {run.id: run.steady for run in runs if run.steady}
    shared, sharers, notes = _shared_window({id_: steadies[id_] for id_ in timed})
    windows = {id_: (steady.start_s, steady.end_s) for id_, steady in steadies.items()}
    values = {id_: steady.throughput for id_, steady in steadies.items()}
    for id_ in sharers:
        if shared and shared != windows[id_] and (mean := timed[id_].mean(*shared)) is not None:
            windows[id_], values[id_] = shared, mean
    overall = {run.id: run.trace.overall for run in runs if not run.steady and run.trace.overall is not None}

    interval_s = max((intervals.interval_s for intervals in timed.values()), default=None)
    pooled = {id_: timed[id_].resample(*windows[id_], interval_s) for id_ in timed if interval_s}
    pooled = {id_: rates for id_, rates in pooled.items() if len(rates)}
    notes += _caveats(timed, steadies, len(overall), interval_s)

    reversals: list[Reversal] = []
    # Where every run is steady from its first interval, there is no cut to argue about.
    if shared and any(
        steadies[id_].warmup_s or steadies[id_].moved or not steadies[id_].reached for id_ in sharers
    ):
        reversals = find_reversals(
            [(run.variant, timed[run.id]) for run in runs if run.id in sharers], *shared
        )
    notes += [reversal.text for reversal in reversals[:MAX_REVERSAL_NOTES]]
    if len(reversals) > MAX_REVERSAL_NOTES:
        notes.append(f"The same holds for {say.counted(len(reversals) - MAX_REVERSAL_NOTES, 'more pair')}.")
    return Comparison(
        start_s=shared[0] if shared else None,
        end_s=shared[1] if shared else None,
        interval_s=interval_s,
        values=values | overall,
        intervals=pooled,
        variation={id_: Variation.of(rates) for id_, rates in pooled.items()},
        windows=windows,
        reversals=tuple(reversals),
        notes=tuple(notes),
    )


def _shared_window(steadies: Mapping[int, Steady]) -> tuple[tuple[float, float] | None, set[int], list[str]]:
    """The stretch in which all runs are steady, the runs that share it, and what to say about it."""
    if not steadies:
        return None, set(), []
    usual_end_s = float(np.median([steady.end_s for steady in steadies.values()]))
    sharers = {id_: steady for id_, steady in steadies.items() if steady.end_s >= SHORT * usual_end_s}
    start_s = max(steady.start_s for steady in sharers.values())
    end_s = min(steady.end_s for steady in sharers.values())
    usual_s = float(np.median([steady.end_s - steady.start_s for steady in sharers.values()]))
    if end_s - start_s < SENSIBLE * usual_s or len(sharers) == 1 < len(steadies):
        return (
            None,
            set(),
            ["The runs' steady windows overlap too little to share one, so each keeps its own."],
        )
    notes = []
    if short := len(steadies) - len(sharers):
        notes.append(
            f"{say.counted(short, 'run')} ended too early for the shared window and "
            f"{'keeps its' if short == 1 else 'keep their'} own."
        )
    return (start_s, end_s), set(sharers), notes


def _caveats(
    timed: Mapping[int, Intervals], steadies: Mapping[int, Steady], untimed: int, interval_s: float | None
) -> list[str]:
    notes = []
    if untimed and steadies:
        notes.append(
            f"For {say.counted(untimed, 'run')} with too few intervals the figure is the tool's own, "
            "which includes any warm-up."
        )
    if restless := sum(not steady.reached for steady in steadies.values()):
        notes.append(f"{say.counted(restless, 'run')} never reached a steady state, so the window matters.")
    if interval_s and any(intervals.interval_s < 0.75 * interval_s for intervals in timed.values()):
        notes.append(
            f"The runs report at different intervals; all are brought to {say.duration(interval_s)}."
        )
    return notes
