"""Checks that the steady windows of one cell's runs do not decide which variant is ahead.

A run's throughput is taken over its own window, so that no other run can move it.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import geometric_mean
from typing import Any, Protocol, Self

import numpy as np

from apps.analysis import quantities
from apps.analysis.arrays.intervals import Intervals
from apps.analysis.model import RunTrace, Steady
from apps.analysis.verdicts.reversals import LEAD, Reversal, find_reversals
from apps.formats.model import Column, Series

# Shares of the usual steady window: a run that ends before SHORT of it does not shorten the others,
# and a shared window under SENSIBLE of it says too little.
SHORT = 0.5
SENSIBLE = 0.25
MAX_REVERSAL_NOTES = 3
NO_VALUES = np.empty(0)


class WindowedRun(Protocol):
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
    trace: RunTrace
    steady: Steady | None

    @classmethod
    def stored(cls, run: WindowedRun, variant: str, series: Series | None) -> Self:
        t_s, throughput = (series or {}).get("t_s", NO_VALUES), (series or {}).get("throughput", NO_VALUES)
        trace = RunTrace(t_s, throughput, run.series_start_s, overall=run.throughput)
        return cls(run.pk, variant, trace, Steady(**run.steady) if run.steady else None)


@dataclass(frozen=True, eq=False)
class Windows:
    """How the runs' steady windows compare.

    The mappings are by run id, and leave out a run that has no value.
    """

    # The stretch in which all are steady. None when there is no sensible one.
    start_s: float | None
    end_s: float | None
    interval_s: float | None
    # A run's throughput over that stretch, as a multiple of that over its own window.
    shifts: Mapping[int, float]
    # Its own window's intervals, brought to `interval_s`.
    intervals: Mapping[int, Column]
    reversals: tuple[Reversal, ...]
    notes: tuple[str, ...]
    # Those of the notes which say that the order of two variants depends on the cut.
    cut_warnings: tuple[str, ...]


def compare_windows(runs: Sequence[ComparedRun], with_intervals: bool = False) -> Windows:
    timed = {
        run.id: Intervals.of(run.trace).without(run.steady.left_out)
        for run in runs
        if run.steady and len(run.trace.t_s)
    }
    steadies = {run.id: run.steady for run in runs if run.steady}
    shared, sharers, notes = _shared_window({id_: steadies[id_] for id_ in timed})
    windows = {id_: (steady.start_s, steady.end_s) for id_, steady in steadies.items()}
    shifts = {
        id_: mean / steadies[id_].throughput
        for id_ in sharers
        if shared
        and shared != windows[id_]
        and steadies[id_].throughput
        and (mean := timed[id_].mean(*shared))
    }
    interval_s = max((intervals.interval_s for intervals in timed.values()), default=None)
    pooled = {
        id_: timed[id_].resample(*windows[id_], interval_s) for id_ in timed if interval_s and with_intervals
    }
    untimed = sum(not run.steady and run.trace.overall is not None for run in runs)
    notes += _caveats(timed, steadies, untimed, interval_s if with_intervals else None)

    reversals: list[Reversal] = []
    # Where every run is steady from its first interval, there is no cut to argue about.
    if shared and any(
        steadies[id_].warmup_s or steadies[id_].moved or not steadies[id_].reached for id_ in sharers
    ):
        reversals = find_reversals(
            [(run.variant, timed[run.id]) for run in runs if run.id in sharers], *shared
        )
    cut_warnings = [
        *(_swaps(runs, shifts, shared) if shared and shifts else ()),
        *(one.text for one in reversals),
    ]
    if more := len(cut_warnings[MAX_REVERSAL_NOTES:]):
        cut_warnings[MAX_REVERSAL_NOTES:] = [f"The same holds for {quantities.counted(more, 'more pair')}."]
    return Windows(
        start_s=shared[0] if shared else None,
        end_s=shared[1] if shared else None,
        interval_s=interval_s,
        shifts=shifts,
        intervals={id_: rates for id_, rates in pooled.items() if len(rates)},
        reversals=tuple(reversals),
        notes=(*notes, *cut_warnings),
        cut_warnings=tuple(cut_warnings),
    )


def _swaps(
    runs: Sequence[ComparedRun], shifts: Mapping[int, float], shared: tuple[float, float]
) -> list[str]:
    """Describes the pairs of variants whose lead over their own windows is gone over the shared one."""
    throughputs = defaultdict(list)
    for run in runs:
        if run.steady and run.steady.throughput:
            throughputs[run.variant].append(
                (run.steady.throughput, run.steady.throughput * shifts.get(run.id, 1))
            )
    means = {
        variant: [*map(geometric_mean, zip(*pairs, strict=True))] for variant, pairs in throughputs.items()
    }
    swaps = []
    for ahead, behind in combinations(sorted(means, key=lambda variant: -means[variant][0]), 2):
        own, common = (one / other - 1 for one, other in zip(means[ahead], means[behind], strict=True))
        if own > LEAD and common < LEAD / 2 and own - common > 2 * LEAD:
            position = f"{quantities.percent(-common)} behind" if common < -LEAD / 2 else "level with it"
            swaps.append(
                f"Which is faster depends on the window: {ahead} is {quantities.percent(own)} ahead of "
                f"{behind} over their own steady windows, but {position} from "
                f"{quantities.number(shared[0])} to {quantities.moment(shared[1])}."
            )
    return swaps


def _shared_window(steadies: Mapping[int, Steady]) -> tuple[tuple[float, float] | None, set[int], list[str]]:
    """Returns the stretch in which all runs are steady, the runs that share it, and notes on it."""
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
            ["The runs' steady windows hardly overlap, so they may show different phases of the benchmark."],
        )
    notes = []
    if short := len(steadies) - len(sharers):
        notes.append(f"{quantities.counted(short, 'run')} ended far earlier than the others.")
    return (start_s, end_s), set(sharers), notes


def _caveats(
    timed: Mapping[int, Intervals], steadies: Mapping[int, Steady], untimed: int, interval_s: float | None
) -> list[str]:
    notes = []
    if untimed and steadies:
        notes.append(
            f"For {quantities.counted(untimed, 'run')} with too few intervals the result is the tool's own, "
            "which includes any warm-up."
        )
    if unsteady := sum(not steady.reached for steady in steadies.values()):
        notes.append(
            f"{quantities.counted(unsteady, 'run')} never reached a steady state, so the window matters."
        )
    if interval_s and any(intervals.interval_s < 0.75 * interval_s for intervals in timed.values()):
        notes.append(
            f"The runs report at different intervals; all are brought to {quantities.duration(interval_s)}."
        )
    return notes
