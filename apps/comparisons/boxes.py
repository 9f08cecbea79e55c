"""A box for each side in each cell. The API and the page both show what `summarise` returns."""

from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from apps.analysis.arrays.boxes import Box, box
from apps.analysis.arrays.intervals import ends_within
from apps.analysis.model import Steady
from apps.analysis.verdicts.window_check import ComparedRun, Windows, compare_windows
from apps.comparisons.comparability import incomplete_note, listed
from apps.comparisons.grouping import grouped
from apps.comparisons.study.cells import Cell, differing_options, sort_into_cells
from apps.comparisons.study.measures import STALL_TIME, THROUGHPUT, is_rate_limited, measure_of, title_of
from apps.comparisons.study.results import StudyRun
from apps.comparisons.study.selection import Selection
from apps.comparisons.study.study import Study
from apps.comparisons.study.usable import LeftOut
from apps.comparisons.study.values import Gauge, mean_of
from apps.formats.model import Column, Series
from apps.formats.ordering import natural_key
from apps.runs.storage.series import load_series


@dataclass(frozen=True)
class Steadiness:
    """How steady a box's runs were. `cv` and `stalled_share` are shares, not percentages."""

    cv: float | None
    p1: float | None
    p5: float | None
    stalls: int
    stalled_share: float
    longest_stall_s: float
    longest_warmup_s: float
    missed_rate_targets: int


@dataclass(frozen=True)
class CellBox(Box):
    variant: str
    # What sets it apart from the variant's other boxes at this concurrency, such as "nodes=4".
    setup: str
    workload: str | None
    concurrency: int | None
    tool: str
    measure: str
    unit: str
    lower_is_better: bool
    run_ids: tuple[int, ...]
    # One for each of `run_ids`, whatever the box is drawn over.
    run_values: tuple[float, ...]
    # Their geometric mean: the value that verdicts and ratios use.
    result: float
    steadiness: Steadiness | None
    # `result` over that of the group's best box, less 1. None for the best.
    from_best: float | None = None


@dataclass(frozen=True)
class SharedWindow:
    """The stretch in which all the runs of a group of boxes are steady."""

    workload: str | None
    tool: str
    unit: str
    lower_is_better: bool
    concurrency: int | None
    setup: str
    start_s: float | None
    end_s: float | None
    interval_s: float | None
    sign_depends_on_cut: bool
    comparable: bool
    notes: tuple[str, ...]


@dataclass(frozen=True)
class BoxGroup:
    """The boxes that are compared with each other."""

    cell: Cell
    window: SharedWindow
    boxes: tuple[CellBox, ...]
    # The window's notes, but for that on unlike set-ups; and those of them that are about the cut.
    notes: tuple[str, ...]
    cut_warnings: tuple[str, ...]


@dataclass(frozen=True)
class BoxSummary:
    groups: list[BoxGroup]
    left_out: list[LeftOut]
    # Over intervals: each run's, within its own steady window.
    pools: dict[int, Column]


def summarise(
    study: Study, selection: Selection, measure: str, over: str = "runs", pooled: Collection[str] = ()
) -> BoxSummary:
    """Returns the boxes of a measure, with a value for each run or, `over` intervals, for each interval."""
    if (key := (BoxSummary, id(selection), measure, over, *pooled)) in study.memo:
        known: BoxSummary = study.memo[key]
        return known
    summary = study.memo[key] = BoxSummary([], list(selection.left_out), {})
    runs = [run for run in selection.runs if measure_of(run, measure)]
    summary.left_out.extend(
        LeftOut(run.pk, f"no {title_of(measure)}") for run in selection.runs if not measure_of(run, measure)
    )
    series = study.throughputs(runs)
    if over == "intervals" and measure != THROUGHPUT:
        series = load_series([run.pk for run in runs if run.intervals], {"t_s", THROUGHPUT, measure})
    # Cells that differ only in an option are still set beside each other, with a warning.
    groups: dict[tuple[Cell, Gauge | None], dict[tuple[str, Cell], list[StudyRun]]] = {}
    for cell, members in sort_into_cells(runs, grouped(runs, lambda run: run.side).values(), pooled).items():
        for alike in grouped(members, partial(_box_key, cell, measure)).values():
            run = alike[0]
            labels = cell._replace(traits=tuple(trait for trait in cell.traits if trait[0] in run.labels))
            groups.setdefault((labels, Gauge.of(measure, alike)), {})[run.side, cell] = alike
    for (cell, gauge), sides in groups.items():
        if gauge and (group := _group(cell, gauge, sides, series, over, summary)).boxes:
            summary.groups.append(group)
    return summary


def _box_key(cell: Cell, measure: str, run: StudyRun) -> Hashable:
    """Returns a key that is equal for those of a cell's runs that share a box."""
    measured = measure_of(run, measure)
    stated = tuple(name for name, _ in cell.traits if name in run.labels) if cell.traits else ()
    return run.side, stated, measured and (measured.unit, measured.lower_is_better)


def _group(
    cell: Cell,
    gauge: Gauge,
    sides: Mapping[tuple[str, Cell], list[StudyRun]],
    series: Mapping[int, Series],
    over: str,
    summary: BoxSummary,
) -> BoxGroup:
    runs, measure = [run for repeats in sides.values() for run in repeats], gauge.measure
    compared = [
        ComparedRun.stored(run, side if own == cell else f"{side} ({own.setup})", series.get(run.pk))
        for (side, own), repeats in sides.items()
        for run in repeats
    ]
    windows = compare_windows(compared, with_intervals=over == "intervals" and measure == THROUGHPUT)
    values = {run.pk: measured.value for run in runs if (measured := measure_of(run, measure))}
    pools = {run_id: np.array([value]) for run_id, value in values.items()}
    if over == "intervals":
        pools = dict(windows.intervals) if measure == THROUGHPUT else dict(_intervals(runs, series, measure))
        summary.pools.update(pools)
        reason = f"too few intervals of {title_of(measure)}"
        summary.left_out.extend(LeftOut(run.pk, reason) for run in runs if run.pk not in pools)
    boxes = [
        CellBox(
            **vars(box(np.concatenate([pools[run.pk] for run in drawn]))),
            **vars(gauge),
            variant=drawn[0].variant,
            setup=", ".join(filter(None, ["" if side == drawn[0].variant else side, own.setup])),
            workload=cell.workload,
            concurrency=cell.concurrency,
            tool=cell.tool,
            run_ids=tuple(run.pk for run in drawn),
            run_values=tuple(values[run.pk] for run in drawn),
            result=mean_of(((run.occasion, values[run.pk]) for run in drawn), measure),
            steadiness=_steadiness(drawn),
        )
        for (side, own), repeats in sorted(
            sides.items(), key=lambda pair: (natural_key(pair[0][0]), pair[0][1].order)
        )
        if (drawn := [run for run in repeats if run.pk in pools])
    ]
    notes = (*(windows.notes if measure == THROUGHPUT else ()), *_caveats(runs, measure, over))
    window, cut_warnings = _window(cell, gauge, windows, runs, notes, over), windows.cut_warnings
    return BoxGroup(cell, window, _with_distance_from_best(boxes), notes, cut_warnings)


def _window(
    cell: Cell, gauge: Gauge, windows: Windows, runs: Sequence[StudyRun], notes: Sequence[str], over: str
) -> SharedWindow:
    # The tool's own result for any other measure covers the whole run, so no window applies.
    is_windowed, unlike = gauge.measure == THROUGHPUT or over == "intervals", differing_options(runs)
    warning = [f"These runs differ in {listed(unlike)}, so they may not be comparable."] if unlike else []
    return SharedWindow(
        *(cell.workload, cell.tool, gauge.unit, gauge.lower_is_better, cell.concurrency, cell.setup),
        start_s=windows.start_s if is_windowed else None,
        end_s=windows.end_s if is_windowed else None,
        interval_s=windows.interval_s,
        sign_depends_on_cut=gauge.measure == THROUGHPUT and bool(windows.cut_warnings),
        comparable=not unlike,
        notes=(*notes, *warning),
    )


def _intervals(
    runs: Sequence[StudyRun], series: Mapping[int, Series], measure: str
) -> Iterator[tuple[int, Column]]:
    for run in runs:
        if run.steady and measure in (own := series.get(run.pk, {})):
            steady = Steady(**run.steady)
            counted = ends_within(own["t_s"], [(steady.start_s, steady.end_s)])
            values = own[measure][counted & ~ends_within(own["t_s"], steady.left_out)]
            if len(values := values[np.isfinite(values)]):
                yield run.pk, values


def _steadiness(runs: Sequence[StudyRun]) -> Steadiness | None:
    if not (judged := [run for run in runs if run.stability and run.steady]):
        return None

    def mean(measure: str, factor: float = 1) -> float | None:
        value = gauge.mean(judged) if (gauge := Gauge.of(measure, judged)) else None
        return None if value is None else factor * value

    return Steadiness(
        cv=mean("cv", 0.01),
        p1=mean("worst_1pct"),
        p5=mean("worst_5pct"),
        stalls=sum(run.stability["stalls"] for run in judged),
        stalled_share=mean(STALL_TIME, 0.01) or 0.0,
        longest_stall_s=max(run.stability["longest_stall_s"] for run in judged),
        longest_warmup_s=max(run.steady["warmup_s"] for run in judged),
        missed_rate_targets=sum(run.stability["rate_met"] is False for run in judged),
    )


def _with_distance_from_best(boxes: Sequence[CellBox]) -> tuple[CellBox, ...]:
    leader = min(boxes, key=lambda one: one.result * (1 if one.lower_is_better else -1), default=None)
    if leader is None or not leader.result:
        return tuple(boxes)
    return tuple(
        one if one is leader else replace(one, from_best=one.result / leader.result - 1) for one in boxes
    )


def _caveats(runs: Sequence[StudyRun], measure: str, over: str) -> Iterator[str]:
    yield from incomplete_note(runs)
    if measure == THROUGHPUT and any(map(is_rate_limited, runs)):
        yield "A rate limit set the throughput here: compare latency instead."
    steps_s = [run.stability["interval_s"] for run in runs if run.stability]
    if measure != THROUGHPUT and over == "intervals" and steps_s and min(steps_s) < 0.75 * max(steps_s):
        yield "The runs report at different intervals, and longer ones look steadier."
