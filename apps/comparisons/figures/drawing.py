"""Lines, bars, boxes and heat-mapped tables: the same marks, drawn four ways."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from apps.analysis.arrays.boxes import Box, box
from apps.comparisons.dimensions import CONCURRENCY, MEASURE, VARIANT, WORKLOAD, dimension_title, named
from apps.comparisons.figures.layout import Dimensions, FigureLayout
from apps.comparisons.figures.marks import Mark, Scale, panel_title
from apps.comparisons.figures.model import Axis, ChartPoint, ChartTrace, Guide, Panel
from apps.comparisons.figures.relative import geometric_means, heats
from apps.comparisons.grouping import grouped

GEOMETRIC_MEAN = "geometric mean"
IDEAL = "ideal"
DRAWN_OUTLIERS = 200
# From this ratio of the largest x to the smallest, a linear axis crowds most points at its start.
LOG_FROM = 16
SHOWN = {"ratio": "ratio", "speedup": "speed-up", "efficiency": "efficiency"}


@dataclass(frozen=True)
class Drawing:
    """Marks, with every choice about them made."""

    chart: str
    marks: Sequence[Mark]
    dimensions: Dimensions
    layout: FigureLayout
    show: str
    base: Mapping[str, str]
    # What the measures are, where several share an axis; and whether a mean of them says anything.
    family: str
    averaged: bool
    x_scale: str
    y_scale: str
    _boxes: dict[Mark, Box] = field(default_factory=dict)

    @cached_property
    def numbers(self) -> dict[str, float] | None:
        numbers = self.dimensions.numbers(self.layout.x) if self.layout.x else None
        return numbers if numbers and len(numbers) > 1 else None

    @cached_property
    def scales(self) -> list[Scale]:
        return list(dict.fromkeys(mark.scale for mark in self.marks))

    @property
    def style(self) -> Literal["number", "ratio", "percent"]:
        return "number" if self.show == "value" else "percent" if self.show == "efficiency" else "ratio"

    @cached_property
    def x_axis(self) -> Axis:
        key = self.layout.x
        title = dimension_title(key) if key and key not in (MEASURE, VARIANT, WORKLOAD) else ""
        labels = self.dimensions.values(key) if key else [""]
        if self.chart != "lines" or not self.numbers or self.x_scale == "even":
            return Axis(title, "category", labels=labels)
        places = [self.numbers[label] for label in labels]
        wide = self.x_scale == "log" or (not self.x_scale and places[-1] >= LOG_FROM * places[0])
        # Linear scaling is a straight line only on a linear axis.
        wide &= places[0] > 0 and bool(self.x_scale or not self.has_ideal)
        return Axis(title, "log" if wide else "linear", labels=labels, positions=places)

    @property
    def has_ideal(self) -> bool:
        scaling = self.chart == "lines" and self.show == "speedup" and list(self.base) == [self.layout.x]
        return scaling and self.numbers is not None and min(self.numbers.values()) > 0

    def lower_is_better(self, scale: Scale) -> bool:
        return scale.lower_is_better and self.show in ("value", "ratio")

    def measure_title(self, scale: Scale) -> str:
        return scale.measure or self.family

    def y_title(self, scale: Scale) -> str:
        name = self.measure_title(scale)
        if self.show != "value":
            return f"{SHOWN[self.show]} of {name}" if len(self.scales) > 1 else SHOWN[self.show]
        return f"{name} ({scale.unit})" if scale.unit not in ("", "count", name) else name

    def box_of(self, mark: Mark) -> Box:
        if mark not in self._boxes:
            has_intervals = mark.intervals is not None and len(mark.intervals)
            self._boxes[mark] = box(mark.intervals if has_intervals else mark.values)  # type: ignore[arg-type]
        return self._boxes[mark]

    def is_load(self, key: str) -> bool:
        """Whether the dimension is a load.

        A mean is taken over loads, and not over alternatives of which one would choose the best.
        """
        return key in (CONCURRENCY, WORKLOAD, MEASURE) or (
            key != VARIANT and bool(self.dimensions.numbers(key))
        )

    @cached_property
    def mean_over(self) -> str | None:
        """The dimension over which each panel gets a geometric mean."""
        x, series = self.layout.x, self.layout.series
        if not self.averaged or self.chart == "boxes":
            return None
        tasks = [key for key in (x, series) if key in (MEASURE, WORKLOAD) and key not in self.base]
        if not tasks and self.base and x and x not in self.base and self.is_load(x):
            tasks = [x]
        over = next((key for key in tasks if key and len(self.dimensions.values(key)) > 1), None)
        return None if over == x and self.chart == "lines" else over

    def means(self, marks: Sequence[Mark]) -> list[Mark]:
        """Returns one panel's geometric means, as marks without runs."""
        over = self.mean_over
        if over is None or any(mark.setup for mark in marks):
            return []
        by = (self.layout.series if over == self.layout.x else self.layout.x) or ""
        means = geometric_means(marks, by, [over], are_ratios=by in self.base)
        firsts = {mark.at.get(by, ""): mark for mark in marks}
        found = [
            replace(firsts[name], value=mean, values=[], runs=[], intervals=None)
            for name, (mean, count) in means.items()
            if count > 1
        ]
        if over == self.layout.x:
            return [replace(mark, x=GEOMETRIC_MEAN) for mark in found]
        order = self.x_axis.labels
        return [
            replace(mark, series=GEOMETRIC_MEAN) for mark in sorted(found, key=lambda one: order.index(one.x))
        ]

    @cached_property
    def by_panel(self) -> list[list[Mark]]:
        return [
            [*marks, *self.means(marks)] for marks in grouped(self.marks, lambda mark: mark.panel).values()
        ]

    @cached_property
    def heat(self) -> dict[Mark, float]:
        found: dict[Mark, float] = {}
        every = [mark for marks in self.by_panel for mark in marks] if self.chart == "table" else []
        for scale, marks in grouped(every, lambda mark: mark.scale).items():
            values = [mark.value for mark in marks]
            found |= zip(marks, heats(values, self.lower_is_better(scale), bool(self.base)), strict=True)
        return found

    def line_name(self, mark: Mark) -> str:
        """Returns a name that tells the mark's line from all others in the figure."""
        measure = [mark.scale.measure] if len({scale.measure for scale in self.scales}) > 1 else []
        return ", ".join(filter(None, [mark.series, panel_title(mark, self.scales), *measure]))

    def panel(self, marks: Sequence[Mark], marked: set[Mark]) -> Panel:
        scale = marks[0].scale
        traces = [
            ChartTrace(name, [self._point(mark, mark in marked) for mark in members])
            for name, members in grouped(marks, lambda mark: mark.series).items()
        ]
        x_axis = self.x_axis
        if x_axis.scale == "category":
            here = {mark.x for mark in marks}
            x_axis = replace(x_axis, labels=[x for x in [*x_axis.labels, GEOMETRIC_MEAN] if x in here])
        if self.has_ideal and self.numbers:
            start = self.numbers[self.base[self.layout.x or CONCURRENCY]]
            traces.append(
                ChartTrace(
                    IDEAL, [ChartPoint(x, self.numbers[x] / start, self.numbers[x]) for x in x_axis.labels]
                )
            )
        logarithmic = self.y_scale == "log" and self.chart in ("lines", "boxes")
        logarithmic &= all(min(mark.values) > 0 for mark in self.marks) if logarithmic else False
        # Workloads differ by orders of magnitude, so only their ratios share a scale.
        own = marks[0].at[WORKLOAD] if WORKLOAD in self.layout.facets and not self.base else ""
        y_axis = Axis(
            self.y_title(scale),
            "log" if logarithmic else "linear",
            self.style,
            shared=f"{self.scales.index(scale)} {named(WORKLOAD, own)}".strip(),
        )
        guides = [Guide(1)] if self.base and not self.has_ideal else []
        return Panel(panel_title(marks[0], self.scales), x_axis, y_axis, traces, guides)

    def _point(self, mark: Mark, marked: bool) -> ChartPoint:
        repeated = len(mark.values) > 1
        by_variant = self.layout.x == VARIANT and not self.layout.series and not mark.setup
        return ChartPoint(
            label=mark.x,
            y=mark.value,
            x=(self.numbers or {}).get(mark.x),
            low=min(mark.values) if repeated else None,
            high=max(mark.values) if repeated else None,
            absolute=mark.absolute if self.base and mark.runs else None,
            run_ids=[run.pk for run in mark.runs],
            values=list(mark.values) if mark.intervals is None else [],
            box=_thinned(self.box_of(mark)) if self.chart == "boxes" else None,
            heat=self.heat.get(mark),
            colour=mark.runs[0].colour if by_variant and mark.runs else None,
            marked=marked,
        )


def _thinned(whole: Box) -> Box:
    step = len(whole.outliers) // DRAWN_OUTLIERS + 1
    return replace(whole, outliers=tuple(sorted({*whole.outliers[::step], *whole.outliers[-1:]})))
