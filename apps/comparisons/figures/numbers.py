"""The tables that go with a figure of whole runs."""

from collections.abc import Sequence

from apps.comparisons.boxes import BoxSummary
from apps.comparisons.dimensions import VARIANT, WORKLOAD, dimension_title, named
from apps.comparisons.figures.drawing import GEOMETRIC_MEAN, SHOWN, Drawing
from apps.comparisons.figures.marks import Mark, panel_title
from apps.comparisons.figures.relative import base_title, geometric_means
from apps.comparisons.grouping import grouped
from apps.comparisons.tables import Heading, ReportTable, Value, numbers, texts

MAX_MATRIX_COLUMNS = 40


def every_mark(drawing: Drawing) -> ReportTable:
    """Returns a table with a row for each point, bar, box or cell."""
    marks, placed = drawing.marks, drawing.layout.placed
    optional = {
        "set-up": [mark.setup for mark in marks],
        "tool": [
            mark.scale.tool if len({scale.tool for scale in drawing.scales}) > 1 else "" for mark in marks
        ],
        "measure": [mark.scale.measure for mark in marks],
        "unit": [mark.scale.unit for mark in marks],
    }
    extra = {title: values for title, values in optional.items() if any(values)}
    columns = [*texts(*map(dimension_title, placed), *extra), *numbers("n")]
    names = ("min", "q1", "median", "q3", "max") if drawing.chart == "boxes" else ("min", "max")
    # Only the mean is then in the row's unit, so the other columns say what they hold.
    relative = [SHOWN[drawing.show]] if drawing.base else []
    columns += numbers("mean")
    columns += [Heading(title, drawing.style) for title in relative]
    columns += [Heading(" ".join([name, *relative]), drawing.style) for name in names]

    def row(at: int, mark: Mark) -> list[Value]:
        if drawing.chart == "boxes":
            count, bounds = drawing.box_of(mark).n, [getattr(drawing.box_of(mark), name) for name in names]
        else:
            count, bounds = len(mark.values), [min(mark.values), max(mark.values)]
        return [
            *mark.at.values(),
            *(values[at] for values in extra.values()),
            count,
            mark.absolute,
            *([mark.value] if drawing.base else []),
            *bounds,
        ]

    rows = [row(at, mark) for at, mark in enumerate(marks)]
    return ReportTable("numbers", "The numbers", columns, rows, series=[mark.series for mark in marks])


def matrix(drawing: Drawing) -> list[ReportTable]:
    """Returns a table with the series down and x across, as the heat map has them."""
    every = [mark for marks in drawing.by_panel for mark in marks]
    drawn = {mark.x for mark in every}
    across = [x for x in [*drawing.x_axis.labels, GEOMETRIC_MEAN] if x in drawn]
    if len(across) > MAX_MATRIX_COLUMNS and drawing.chart != "table":
        return []
    rows: list[Sequence[Value]] = []
    lines = grouped(every, lambda mark: (mark.panel, mark.series))
    for line in lines.values():
        values = {mark.x: mark.value for mark in line}
        name = " · ".join(filter(None, [panel_title(line[0], drawing.scales), line[0].series]))
        rows.append([name, drawing.y_title(line[0].scale), *map(values.get, across)])
    columns = [*texts("series", "measure"), *(Heading(x or "all", drawing.style) for x in across)]
    by = f", by {dimension_title(drawing.layout.x)}" if drawing.layout.x else ""
    return [ReportTable("matrix", f"As a matrix{by}", columns, rows, series=[name for _, name in lines])]


def overall_means(drawing: Drawing) -> list[ReportTable]:
    """Returns a table of the means against one baseline: one for each workload, and one over everything."""
    if len(drawing.base) != 1 or not drawing.averaged:
        return []
    (by,) = drawing.base
    over = [key for key in drawing.layout.placed if key != by]
    if by == drawing.layout.x and drawing.numbers:  # scaling, where each series is its own story
        return []
    if not all(drawing.is_load(key) or len(drawing.dimensions.values(key)) == 1 for key in over):
        return []
    if drawing.mean_over and len(drawing.by_panel) == 1:  # the chart has them
        return []
    parts = drawing.dimensions.values(WORKLOAD) if WORKLOAD in drawing.layout.facets else []
    rows: list[Sequence[Value]] = []
    for scale, marks in grouped(drawing.marks, lambda mark: mark.scale).items():
        by_part = grouped(marks, lambda mark: mark.at.get(WORKLOAD))
        means = [geometric_means(by_part[part], by, over, True) if part in by_part else {} for part in parts]
        overall = geometric_means(marks, by, over, True)
        rows += [
            [
                name,
                drawing.measure_title(scale),
                *(part.get(name, [None])[0] for part in means),
                *overall[name],
            ]
            for name in drawing.dimensions.values(by)
            if name in overall and overall[name][1] > 1
        ]
    columns = [
        *texts(dimension_title(by), "measure"),
        *(Heading(title, drawing.style) for title in [*parts, "overall"]),
        *numbers("results in common"),
    ]
    title = f"Geometric means of the {SHOWN[drawing.show]}, against {base_title(drawing.base)}"
    series = [named(by, str(row[0])) for row in rows] if by == drawing.layout.series else []
    is_news = bool(parts) or by != VARIANT  # the ranking gives each variant's overall ratio
    return [ReportTable("means", title, columns, rows, prominent=is_news, series=series)] if rows else []


def steadiness(summary: BoxSummary) -> list[ReportTable]:
    rows: list[Sequence[Value]] = [
        [
            *(
                box.workload,
                str(box.concurrency or ""),
                f"{box.variant} ({box.setup})" if box.setup else box.variant,
            ),
            *(box.unit, box.result, steady.p5, steady.cv, steady.stalled_share, steady.longest_stall_s),
            *(steady.longest_warmup_s, group.window.start_s, group.window.end_s, steady.stalls),
        ]
        for group in summary.groups
        for box in group.boxes
        if (steady := box.steadiness)
    ]
    columns = [
        *texts("workload", "concurrency", "variant", "unit"),
        *numbers("mean", "worst 5%"),
        Heading("CV", "percent"),
        Heading("stalled", "percent"),
        *numbers("longest stall (s)", "warm-up (s)", "all steady from (s)", "all steady to (s)", "stalls"),
    ]
    series = [box.variant for group in summary.groups for box in group.boxes if box.steadiness]
    return [ReportTable("steadiness", "Steadiness", columns, rows, series=series)] if rows else []
