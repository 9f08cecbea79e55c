"""Pools samples into marks: one point, bar, box or cell each."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from apps.comparisons.comparability import listed, unlike_setups
from apps.comparisons.dimensions import CONCURRENCY, MEASURE, TOOL, VARIANT, WORKLOAD, dimension_title, named
from apps.comparisons.figures.layout import Dimensions, FigureLayout
from apps.comparisons.figures.model import LegendEntry
from apps.comparisons.figures.samples import RunSample
from apps.comparisons.grouping import grouped
from apps.comparisons.study.cells import differing_options, setup_of
from apps.comparisons.study.results import StudyRun
from apps.comparisons.study.values import mean_of
from apps.formats.model import Column
from apps.formats.ordering import natural_key

PALETTE_SIZE = 12  # as in static/common/theme.css
ALL_RUNS = "all runs"


class Scale(NamedTuple):
    """What a y axis measures. Marks share an axis only when this is equal."""

    measure: str  # empty where the measures lie along x or are the series
    unit: str
    lower_is_better: bool
    tool: str


@dataclass(frozen=True, eq=False)
class Mark:
    """One point, bar, box or table cell, with the runs that it pools."""

    scale: Scale
    at: Mapping[str, str]
    # Sets apart runs that would pool but for their set-up, such as "scale=10".
    setup: str
    facet: tuple[str, ...]
    series: str
    x: str
    runs: Sequence[StudyRun]
    measure: str  # its name
    # The runs' mean, in the measure's unit.
    absolute: float
    # These three are as shown, and so perhaps relative.
    value: float
    values: Sequence[float]
    intervals: Column | None

    @property
    def panel(self) -> tuple[Scale, tuple[str, ...]]:
        return self.scale, self.facet


def pool(dimensions: Dimensions, layout: FigureLayout) -> list[Mark]:
    """Pools the samples into marks, in the order of panels, then series, then x."""
    placed = layout.placed

    def cell(sample: RunSample) -> tuple[Scale, tuple[str, ...]]:
        measure = "" if MEASURE in placed else sample.measure
        tool = "" if TOOL in placed else sample.run.tool
        scale = Scale(measure, sample.measured.unit, sample.measured.lower_is_better, tool)
        return scale, tuple(map(sample.at, placed))

    cells = grouped(dimensions.samples, cell)
    pooled = {tuple(sample.run for sample in members) for members in cells.values() if len(members) > 1}
    unlike = sorted({name for runs in pooled for name in differing_options(runs)})

    def setup(sample: RunSample) -> str:
        stated = setup_of(sample.run) if unlike else {}
        return ", ".join(f"{name}={stated.get(name, 'unknown')}" for name in unlike)

    marks = [
        _mark(scale, dict(zip(placed, values, strict=True)), name, repeats, layout)
        for (scale, values), members in cells.items()
        for name, repeats in grouped(members, setup).items()
    ]
    ranks = {
        key: {value: at for at, value in enumerate(dimensions.values(key))} for key in (*placed, MEASURE)
    }
    return sorted(
        marks,
        key=lambda mark: (
            ranks[MEASURE].get(mark.scale.measure, 0),
            mark.scale,
            [ranks[key][mark.at[key]] for key in placed if key != layout.x],
            natural_key(mark.setup),
            ranks[layout.x][mark.x] if layout.x else 0,
        ),
    )


def _mark(
    scale: Scale, at: dict[str, str], setup: str, samples: Sequence[RunSample], layout: FigureLayout
) -> Mark:
    values = [sample.measured.value for sample in samples]
    pools = [sample.intervals for sample in samples if sample.intervals is not None]
    mean = mean_of(((sample.run.occasion, sample.measured.value) for sample in samples), samples[0].name)
    series = named(layout.series, at[layout.series]) if layout.series else ALL_RUNS
    return Mark(
        scale=scale,
        at=at,
        setup=setup,
        facet=tuple(named(key, at[key]) for key in layout.facets),
        series=f"{series} ({setup})" if setup and layout.series else setup or series,
        x=at[layout.x] if layout.x else "",
        runs=[sample.run for sample in samples],
        measure=samples[0].name,
        absolute=mean,
        value=mean,
        values=values,
        intervals=np.concatenate(pools) if pools else None,
    )


def lines_of(marks: Sequence[Mark]) -> list[list[Mark]]:
    """Groups the marks into lines: one for each series in each panel."""
    return list(grouped(marks, lambda mark: (mark.panel, mark.series)).values())


def legend(marks: Sequence[Mark], dimensions: Dimensions, layout: FigureLayout) -> list[LegendEntry]:
    """Returns the legend.

    A variant keeps its colour everywhere. Series of one colour differ by their dashes.
    """
    firsts = {name: members[0] for name, members in grouped(marks, lambda mark: mark.series).items()}
    values = dimensions.values(layout.series) if layout.series else []
    ranks = {value: at for at, value in enumerate(values)}
    used: Counter[int] = Counter()
    keys: list[LegendEntry] = []
    for name, mark in sorted(
        firsts.items(), key=lambda pair: ranks.get(pair[1].at.get(layout.series or "", ""), 0)
    ):
        colour = mark.runs[0].colour if layout.series == VARIANT and not mark.setup else len(keys)
        is_named = bool(layout.series or mark.setup)
        keys.append(LegendEntry(name, colour, used[colour % PALETTE_SIZE], is_named))
        used[colour % PALETTE_SIZE] += 1
    return keys


def panel_title(mark: Mark, scales: Sequence[Scale]) -> str:
    tool = [mark.scale.tool] if len({scale.tool for scale in scales}) > 1 else []
    return " · ".join([*mark.facet, *tool])


def pooled_dimensions(dimensions: Dimensions, layout: FigureLayout) -> list[str]:
    """Returns the dimensions in which the runs of one mark differ, so that they are not plain repeats."""
    given = [*layout.placed, MEASURE]
    pooled: list[str] = []
    for key in (WORKLOAD, CONCURRENCY, *dimensions.labels, VARIANT):
        if dimensions.splits(key, [*given, *pooled]):
            pooled.append(key)
    return pooled


def pooling_warnings(
    marks: Sequence[Mark],
    dimensions_by_run: Mapping[int, Mapping[str, str]],
    layout: FigureLayout,
    pooled: Sequence[str],
) -> list[str]:
    across = VARIANT if layout.x == VARIANT else layout.series
    sides = grouped(
        marks,
        lambda mark: (mark.panel, mark.x if across == layout.series else mark.at.get(layout.series or "")),
    )
    expected = [key.removeprefix("option.") for key in layout.placed]
    groups = {tuple(run for mark in members for run in mark.runs) for members in sides.values()}
    warnings = unlike_setups(groups, expected)

    def mix(mark: Mark, key: str) -> frozenset[str | None]:
        return frozenset(dimensions_by_run[run.pk].get(key) for run in mark.runs)

    if uneven := [
        key
        for key in pooled
        if key != VARIANT and any(len({mix(mark, key) for mark in members}) > 1 for members in sides.values())
    ]:
        warnings.append(
            f"The results side by side pool different values of {listed(map(dimension_title, uneven))}, "
            "so a gap between them may come from that alone."
        )
    return warnings
