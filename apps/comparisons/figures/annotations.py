"""Adds to a sweep's figure its cliffs, and how far each line meets a target."""

from collections.abc import Sequence

from apps.comparisons.dimensions import CONCURRENCY, dimension_title
from apps.comparisons.figures import landmarks
from apps.comparisons.figures.drawing import Drawing
from apps.comparisons.figures.marks import (
    ALL_RUNS,
    Mark,
    lines_of,
)
from apps.comparisons.figures.model import (
    Figure,
    ShadedSpan,
)
from apps.comparisons.tables import Heading, ReportTable, Value, texts, written

MAX_FINDINGS = 8


def with_unit(value: float, drawing: Drawing) -> str:
    return (
        f"{value:,.10g} {drawing.scales[0].unit}".strip()
        if not drawing.base
        else written(value, drawing.style)
    )


def add_cliffs(drawing: Drawing, figure: Figure) -> dict[object, list[ShadedSpan]]:
    spans: dict[object, list[ShadedSpan]] = {}
    sentences = []
    positions = drawing.numbers or {}
    for line in lines_of(drawing.marks):
        # Latency must grow with the queue once a server is saturated, which is no cliff.
        queueing = drawing.layout.x == CONCURRENCY and line[0].scale.lower_is_better
        if not queueing and (step := landmarks.cliff(line, positions)):
            spans[line[0].panel, line[0].series] = [
                ShadedSpan("cliff", *(positions[mark.x] for mark in step))
            ]
            name = drawing.line_name(line[0])
            subject = "There is" if name == ALL_RUNS else f"“{name}” has"
            titles = dimension_title(drawing.layout.x or ""), drawing.measure_title(line[0].scale)
            sentences.append(f"{subject} {landmarks.cliff_text(*step, *titles)}.")
    figure.findings += sentences[:MAX_FINDINGS]
    if more := len(sentences[MAX_FINDINGS:]):
        figure.findings.append(f"{more} more are marked in the chart.")
    return spans


def add_reach(drawing: Drawing, target: float, figure: Figure) -> set[Mark]:
    """Adds a table of the largest x that meets the first measure's target, and returns those marks."""
    scale = drawing.scales[0]
    lower = drawing.lower_is_better(scale)
    marked = set()
    rows: list[Sequence[Value]] = []
    for line in lines_of(drawing.marks):
        if line[0].scale == scale:
            last, missed = landmarks.reach(line, target, lower)
            marked |= {last} if last else set()
            remark = (
                f"misses it at {missed}"
                if missed
                else "no larger one was measured"
                if last is line[-1]
                else ""
            )
            found: list[Value] = [last.x, last.value, remark] if last else [None, None, "never meets it"]
            rows.append([drawing.line_name(line[0]), *found])
    x_title = dimension_title(drawing.layout.x or "")
    columns = [
        *texts("series"),
        Heading(f"largest {x_title}"),
        Heading(drawing.y_title(scale), drawing.style),
        *texts("remark"),
    ]
    title = f"The largest {x_title} with {'at most' if lower else 'at least'} {with_unit(target, drawing)}"
    kept = slice(None if any(row[-1] for row in rows) else -1)
    series = [line[0].series for line in lines_of(drawing.marks) if line[0].scale == scale]
    rows = [row[kept] for row in rows]
    figure.tables.append(ReportTable("target", title, columns[kept], rows, prominent=True, series=series))
    return marked
