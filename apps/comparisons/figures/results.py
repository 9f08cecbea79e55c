"""The figure of whole runs: any measure by any dimensions."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import median

from apps.analysis.quantities import counted
from apps.comparisons.boxes import summarise
from apps.comparisons.comparability import listed
from apps.comparisons.dimensions import CONCURRENCY, MEASURE, NONE, VARIANT, WORKLOAD
from apps.comparisons.figures import landmarks, numbers
from apps.comparisons.figures.annotations import add_cliffs, add_reach, with_unit
from apps.comparisons.figures.captions import caption_of, legend_of, title_of
from apps.comparisons.figures.crowding import hidden_at_first
from apps.comparisons.figures.drawing import Drawing
from apps.comparisons.figures.layout import Dimensions, FigureLayout, lay_out
from apps.comparisons.figures.marks import (
    Mark,
    lines_of,
    pool,
    pooled_dimensions,
    pooling_warnings,
)
from apps.comparisons.figures.model import (
    Choice,
    Figure,
    Guide,
    NothingToDrawError,
)
from apps.comparisons.figures.relative import base_of, relative
from apps.comparisons.figures.samples import (
    LATENCIES,
    OPERATIONS,
    STATEMENTS,
    AvailableMeasures,
    RunSamples,
    family_title,
    gather,
)
from apps.comparisons.figures.view import View
from apps.comparisons.grouping import grouped
from apps.comparisons.study.measures import THROUGHPUT
from apps.comparisons.study.selection import Selection
from apps.comparisons.study.study import Study

READABLE_SERIES = 12
# Across the width of the page.
READABLE_BOXES = 96
FIRST_BOXES = 8
RUNS_FOR_A_BOX = 3
READABLE_WORKLOADS = 12
READABLE_BARS = 120
MAX_SERIES = 100
MAX_CELLS = 50_000


def draw_results(study: Study, view: View, figure: Figure) -> None:
    available = AvailableMeasures(study)
    names = list(view.measure or [available.default])
    figure.choices["measure"] = available.choices
    figure.view["measure"] = names
    samples = gather(study, view, available, names)
    dimensions, layout = arrange(
        samples, view, figure, by_measure=any(name.startswith("each:") for name in names)
    )
    marks = pool(dimensions, layout)
    is_judged = names == [THROUGHPUT] and all(run.judged for mark in marks for run in mark.runs)
    unrepeated = is_judged and median(len(mark.runs) for mark in marks) < RUNS_FOR_A_BOX
    if view.over == "intervals" and not view.chart:
        view = replace(view, chart="boxes")
    if not (view.chart or view.show) and _has_many_workloads(study, marks, dimensions, layout):
        view = replace(view, chart="lines", show="ratio", y_scale=view.y_scale or "log")
    figure.chart = view.chart or _default_chart(marks, dimensions, layout, view, unrepeated)
    if figure.chart == "boxes":
        # With one or two runs a box over runs says nothing, while the intervals have a spread to show.
        figure.view["over"] = [view.over or ("intervals" if unrepeated else "runs")]
        if figure.view["over"] == ["intervals"]:
            samples = gather(study, view, available, names, "intervals")
            if not samples.found:
                raise NothingToDrawError(
                    "These runs have no intervals of that measure: choose “one value a run”."
                )
            dimensions, layout = arrange(samples, view, figure, by_measure=MEASURE in layout.placed)
            marks = pool(dimensions, layout)
    pooled = pooled_dimensions(dimensions, layout)
    figure.warnings += pooling_warnings(marks, study.dimensions_by_run, layout, pooled)

    drawing = _drawing(study, view, figure, marks, dimensions, layout, samples.selection)
    _check_size(drawing)
    figure.title = title_of(drawing)
    figure.caption += caption_of(drawing, pooled)
    figure.legend = legend_of(drawing)
    if figure.chart == "boxes" and layout.series == VARIANT:
        series = {name: own[0].runs for name, own in grouped(marks, lambda mark: mark.series).items()}
        if len(series) > READABLE_SERIES:
            room = max(_room_for_boxes(marks) // len(drawing.x_axis.labels), 2)
            figure.hidden = hidden_at_first(study, series, min(room, FIRST_BOXES))
    figure.tables += numbers.overall_means(drawing)
    _add_panels(drawing, view, figure)
    figure.tables += [numbers.every_mark(drawing), *numbers.matrix(drawing)]
    if THROUGHPUT in names:
        figure.tables += numbers.steadiness(summarise(study, samples.selection, THROUGHPUT))


def arrange(
    samples: RunSamples, view: View, figure: Figure, by_measure: bool = False, has_x: bool = True
) -> tuple[Dimensions, FigureLayout]:
    """Lays the samples out, and tells the figure what was chosen and what was left out."""
    figure.left_out = samples.left_out
    if aside := len(samples.selection.set_aside):
        figure.caption.append(
            f"These are the runs that the verdict compares, without {counted(aside, 'other')}."
        )
    figure.warnings += [note for note in samples.notes if note not in figure.warnings]
    if not samples.found:
        reasons = listed(dict.fromkeys(entry.reason for entry in samples.left_out))
        raise NothingToDrawError(f"There is nothing to draw, as every run is left out ({reasons}).")
    dimensions = Dimensions(samples.found, view.pool)
    figure.choices["dimension"] = dimensions.choices([VARIANT])
    layout = lay_out(dimensions, view, by_measure, has_x)
    figure.choices["dimension"] = dimensions.choices([VARIANT, *layout.placed])
    figure.view |= {"series": [layout.series or NONE], "facet": list(layout.facets) or [NONE]}
    figure.view |= {"x": [layout.x or NONE]} if has_x else {}
    return dimensions, layout


def _has_many_workloads(
    study: Study, marks: Sequence[Mark], dimensions: Dimensions, layout: FigureLayout
) -> bool:
    """Whether to draw ratios by default.

    Many workloads differ by orders of magnitude, so only their ratios fit one chart.
    """
    if (layout.x, layout.series) != (WORKLOAD, VARIANT) or len(
        dimensions.values(WORKLOAD)
    ) <= READABLE_WORKLOADS:
        return False
    variants = dimensions.values(VARIANT)
    has_base = study.sides[0] in variants and all(mark.value for mark in marks)
    return has_base and 1 < len(variants) <= READABLE_SERIES


def _has_cliff(marks: Sequence[Mark], positions: Mapping[str, float]) -> bool:
    return any(landmarks.cliff(line, positions) for line in lines_of(marks))


def _default_chart(
    marks: Sequence[Mark], dimensions: Dimensions, layout: FigureLayout, view: View, unrepeated: bool
) -> str:
    series = len({mark.series for mark in marks})
    crowd = max(map(len, grouped(marks, lambda mark: mark.panel).values()))
    sweep = layout.x and dimensions.numbers(layout.x) and len(dimensions.values(layout.x)) > 2
    relative_view = view.show not in ("", "value")
    has_spread = unrepeated or max(len(mark.runs) for mark in marks) >= RUNS_FOR_A_BOX
    takes_boxes = has_spread and MEASURE not in layout.placed and not relative_view
    if series > READABLE_SERIES and not (sweep and layout.series == MEASURE):
        is_of_variants = layout.series == VARIANT and layout.x == CONCURRENCY and series <= MAX_SERIES
        return "boxes" if takes_boxes and is_of_variants else "table"
    if sweep and (relative_view or view.target is not None):
        return "lines"
    # A swept label is about its curve, unless variants are compared along it and nothing falls off.
    is_curve = sweep and layout.x not in (CONCURRENCY, VARIANT)
    if is_curve and (series == 1 or _has_cliff(marks, dimensions.numbers(layout.x or "") or {})):
        return "lines"
    if takes_boxes and crowd <= _room_for_boxes(marks):
        return "boxes"
    if sweep and layout.x != VARIANT:
        return "lines"
    return "bars" if crowd <= READABLE_BARS else "table"


def _room_for_boxes(marks: Sequence[Mark]) -> int:
    """Returns how many boxes fit one chart. Up to three charts stand side by side."""
    return READABLE_BOXES // min(len({mark.panel for mark in marks}), 3)


def _drawing(
    study: Study,
    view: View,
    figure: Figure,
    marks: list[Mark],
    dimensions: Dimensions,
    layout: FigureLayout,
    selection: Selection,
) -> Drawing:
    show = view.show or "value"
    figure.view["show"] = [show]
    base: dict[str, str] = {}
    if show != "value":
        for key in layout.placed:
            if len(values := dimensions.values(key)) > 1 and (show != "efficiency" or key == layout.x):
                figure.choices[f"base:{key}"] = [Choice(value, value) for value in values]
        base = base_of(view, marks, dimensions, layout, baseline := study.sides[0])
        figure.view["base"] = [f"{key}={value}" for key, value in base.items()]
        along = (dimensions.numbers(layout.x) if layout.x else None) or {}
        is_as_judged = base == {VARIANT: baseline} and selection is study.selection
        marks, warnings = relative(marks, base, show, along, study.partners if is_as_judged else {})
        figure.warnings += warnings
        if layout.series in base:  # the baseline leads its panel
            panels = {panel: at for at, panel in enumerate(dict.fromkeys(mark.panel for mark in marks))}
            marks.sort(
                key=lambda mark: (
                    panels[mark.panel],
                    mark.at[layout.series or ""] != base[layout.series or ""],
                )
            )
    names = set(figure.view["measure"])
    of_operations = all(name.startswith(OPERATIONS) for name in names)
    latencies = all(name in (STATEMENTS, LATENCIES) or name.startswith("latency_") for name in names)
    family = "latency" if latencies else "time" if names == {"each:s"} else "value"
    if names == {STATEMENTS}:
        family = "statement latency"
    elif of_operations and len(names) == 1:
        family = family_title(*names)
    elif len(dimensions.values(MEASURE)) == 1:
        family = dimensions.values(MEASURE)[0]
    averaged = not ((latencies or of_operations) and MEASURE in layout.placed)
    return Drawing(
        figure.chart, marks, dimensions, layout, show, base, family, averaged, view.x_scale, view.y_scale
    )


def _check_size(drawing: Drawing) -> None:
    series = len({mark.series for mark in drawing.marks})
    if drawing.chart != "table" and series > MAX_SERIES:
        raise NothingToDrawError(
            f"{series:,} series are too many for a chart. Filter the runs, or choose the table."
        )
    cells = len({(mark.panel, mark.series) for mark in drawing.marks}) * len(drawing.x_axis.labels)
    if cells > MAX_CELLS:
        raise NothingToDrawError(
            f"This view has {cells:,} cells, and the limit is {MAX_CELLS:,}. Filter the runs."
        )


def _add_panels(drawing: Drawing, view: View, figure: Figure) -> None:
    sweep = drawing.numbers if drawing.chart == "lines" else None
    marked = add_reach(drawing, view.target, figure) if sweep and view.target is not None else set()
    cliffs = add_cliffs(drawing, figure) if sweep and not drawing.base else {}
    for marks in drawing.by_panel:
        panel = drawing.panel(marks, marked)
        for trace in panel.traces:
            trace.spans.extend(cliffs.get((marks[0].panel, trace.series), []))
        if sweep and view.target is not None and marks[0].scale == drawing.scales[0]:
            panel.guides.append(Guide(view.target, f"target {with_unit(view.target, drawing)}"))
        figure.panels.append(panel)
    if drawing.chart in ("lines", "boxes"):
        figure.view["y_scale"] = [figure.panels[0].y.scale]
        if view.y_scale == "log" and figure.panels[0].y.scale != "log":
            figure.warnings.append("A logarithmic axis cannot show zero, so y stays linear.")
    if sweep:
        figure.view["x_scale"] = [drawing.x_axis.scale.replace("category", "even")]
        if view.x_scale == "log" and drawing.x_axis.scale != "log":
            figure.warnings.append("A logarithmic axis cannot show zero, so x stays linear.")
