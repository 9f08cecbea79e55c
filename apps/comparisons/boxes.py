"""A box for each cell. The API and the page both show what `summarise` returns."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import median

import numpy as np

from apps.analysis import quantities as say
from apps.analysis.boxes import Box, box
from apps.analysis.comparison import ComparedRun, Comparison, compare
from apps.comparisons.cells import Cell, LeftOut, Setting, differing_options, is_rate_limited, sort_into_cells
from apps.comparisons.measures import THROUGHPUT, measure_of, title_of
from apps.formats.model import Column, Series
from apps.runs.models import Run
from apps.runs.storage.series import load_series

UNLIKE_SETUPS = "These runs differ in"


@dataclass(frozen=True)
class Steadiness:
    """Of a cell's runs: the median cv, p1 and p5 over the shared window, and the mean share stalled."""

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
    # Their median, by which boxes are ranked.
    result: float
    steadiness: Steadiness | None
    # `result` over that of the group's best box, less 1. None for the best.
    from_best: float | None = None


@dataclass(frozen=True)
class Group:
    """The boxes that are compared with each other, and the window that their runs share."""

    setting: Setting
    boxes: tuple[CellBox, ...]
    start_s: float | None
    end_s: float | None
    interval_s: float | None
    sign_depends_on_cut: bool
    comparable: bool
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Summary:
    groups: tuple[Group, ...]
    left_out: tuple[LeftOut, ...]
    # Each run's intervals within its group's window.
    pools: Mapping[int, Column] = field(default_factory=dict)


def summarise(runs: Sequence[Run], measure: str, over: str) -> Summary:
    cells, left_out = sort_into_cells(runs, measure)
    timed = [run.pk for group in cells.values() for cell in group for run in cell.runs if run.intervals]
    series = load_series(timed, {"t_s", THROUGHPUT, measure})
    pools: dict[int, Column] = {}
    groups = [
        _group(setting, members, series, measure, over, left_out, pools) for setting, members in cells.items()
    ]
    return Summary(tuple(group for group in groups if group.boxes), tuple(left_out), pools)


def _group(
    setting: Setting,
    cells: Sequence[Cell],
    series: Mapping[int, Series],
    measure: str,
    over: str,
    left_out: list[LeftOut],
    all_pools: dict[int, Column],
) -> Group:
    runs = [run for cell in cells for run in cell.runs]
    shared = compare(
        [ComparedRun.stored(run, _name(cell), series.get(run.pk)) for cell in cells for run in cell.runs]
    )
    values = {run.pk: figure.value for run in runs if (figure := measure_of(run, measure))}
    pools: Mapping[int, Column]
    if measure == THROUGHPUT:
        values |= shared.values
        pools = shared.intervals
    else:
        pools = {id_: _within(series[id_], measure, *window) for id_, window in shared.windows.items()}
    all_pools |= pools
    if over == "runs":
        pools = {id_: np.array([value]) for id_, value in values.items()}

    boxes = []
    for cell in cells:
        usable = [run for run in cell.runs if len(pools.get(run.pk, ()))]
        reason = f"too few intervals of {title_of(measure)}"
        left_out += [LeftOut(run.pk, reason) for run in cell.runs if not len(pools.get(run.pk, ()))]
        if usable:
            boxes.append(
                CellBox(
                    **vars(box(np.concatenate([pools[run.pk] for run in usable]))),
                    **vars(setting),
                    variant=cell.variant,
                    setup=cell.setup,
                    measure=measure,
                    run_ids=tuple(run.pk for run in usable),
                    run_values=tuple(values[run.pk] for run in usable),
                    result=median(values[run.pk] for run in usable),
                    steadiness=_steadiness(usable, shared),
                )
            )
    # The tool's own figure for any other measure covers the whole run, so no window applies.
    windowed = measure == THROUGHPUT or over == "intervals"
    return Group(
        setting=setting,
        boxes=_with_distance_from_best(boxes),
        start_s=shared.start_s if windowed else None,
        end_s=shared.end_s if windowed else None,
        interval_s=shared.interval_s,
        sign_depends_on_cut=measure == THROUGHPUT and bool(shared.reversals),
        comparable=not differing_options(runs),
        notes=(*(shared.notes if measure == THROUGHPUT else ()), *_caveats(runs, measure, over)),
    )


def _name(cell: Cell) -> str:
    return f"{cell.variant} ({cell.setup})" if cell.setup else cell.variant


def _within(series: Series, measure: str, start_s: float, end_s: float) -> Column:
    if measure not in series:
        return np.empty(0)
    values = series[measure][(series["t_s"] > start_s) & (series["t_s"] <= end_s)]
    return values[np.isfinite(values)]


def _median(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return median(known) if known else None


def _steadiness(runs: Sequence[Run], shared: Comparison) -> Steadiness | None:
    judged = [run for run in runs if run.stability and run.steady]
    if not judged:
        return None
    variations = [shared.variation[run.pk] for run in judged if run.pk in shared.variation]
    stabilities = [run.stability or {} for run in judged]
    return Steadiness(
        cv=_median(variation.cv for variation in variations),
        p1=_median(variation.p1 for variation in variations),
        p5=_median(variation.p5 for variation in variations),
        stalls=sum(stability["stalls"] for stability in stabilities),
        stalled_share=sum(stability["stalled_share"] for stability in stabilities) / len(stabilities),
        longest_stall_s=max(stability["longest_stall_s"] for stability in stabilities),
        longest_warmup_s=max((run.steady or {})["warmup_s"] for run in judged),
        missed_rate_targets=sum(stability["rate_met"] is False for stability in stabilities),
    )


def ranked(boxes: Sequence[CellBox]) -> list[CellBox]:
    """The best first."""
    return sorted(boxes, key=lambda one: one.result * (1 if one.lower_is_better else -1))


def _with_distance_from_best(boxes: Sequence[CellBox]) -> tuple[CellBox, ...]:
    if not boxes or not (best := (leader := ranked(boxes)[0]).result):
        return tuple(boxes)
    return tuple(one if one is leader else replace(one, from_best=one.result / best - 1) for one in boxes)


def _caveats(runs: Sequence[Run], measure: str, over: str) -> list[str]:
    notes = []
    if names := differing_options(runs):
        notes.append(f"{UNLIKE_SETUPS} {' and '.join(names)}, so they may not be comparable.")
    if unfinished := sum(not run.complete for run in runs):
        notes.append(
            f"For want of a complete one, {say.counted(unfinished, 'run')} with no visible end counted."
        )
    if measure == THROUGHPUT and any(map(is_rate_limited, runs)):
        notes.append("A rate limit set the throughput here: compare latency instead.")
    intervals_s = [run.stability["interval_s"] for run in runs if run.stability]
    if (
        measure != THROUGHPUT
        and over == "intervals"
        and intervals_s
        and min(intervals_s) < 0.75 * max(intervals_s)
    ):
        notes.append("The runs report at different intervals, and longer ones look steadier.")
    return notes
