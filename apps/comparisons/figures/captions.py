"""The title, caption and legend of a figure of whole runs."""

import re
from collections.abc import Sequence

from apps.comparisons.comparability import listed
from apps.comparisons.dimensions import MEASURE, dimension_title
from apps.comparisons.figures.drawing import GEOMETRIC_MEAN, IDEAL, SHOWN, Drawing
from apps.comparisons.figures.marks import (
    legend,
    lines_of,
)
from apps.comparisons.figures.model import (
    LegendEntry,
    capitalised,
)
from apps.comparisons.figures.relative import base_title


def title_of(drawing: Drawing) -> str:
    subject = listed(map(drawing.measure_title, drawing.scales))
    layout = drawing.layout
    if MEASURE in layout.placed and len(drawing.dimensions.values(MEASURE)) > 1 and drawing.averaged:
        subject += (
            " of each query"
            if all(re.match(r"q(uery)? ?\d", name, re.I) for name in drawing.dimensions.values(MEASURE))
            else "s"
        )
    across = [layout.series, layout.x] if drawing.chart == "table" else [layout.x]
    keys = [key for key in across if key and key != MEASURE and len(drawing.dimensions.values(key)) > 1]
    by = f" by {listed(map(dimension_title, keys))}" if keys else ""
    if drawing.show == "ratio":
        return capitalised(f"{subject}{by}, relative to {base_title(drawing.base)}")
    if drawing.base:
        return capitalised(f"{SHOWN[drawing.show]} in {subject}{by}, against {base_title(drawing.base)}")
    return capitalised(f"{subject}{by}")


def caption_of(drawing: Drawing, pooled: Sequence[str]) -> list[str]:
    directions = {drawing.lower_is_better(scale) for scale in drawing.scales}
    caption = [f"{'Lower' if True in directions else 'Higher'} is better."] if len(directions) == 1 else []
    counts = sorted({len(mark.runs) for mark in drawing.marks})
    runs = f"{counts[0]:,} to {counts[-1]:,} runs" if counts[1:] else f"{counts[0]:,} runs"
    if drawing.marks[0].intervals is not None:
        caption.append("Each box holds the steady intervals of its runs.")
    elif counts != [1]:
        caption.append(
            {
                "boxes": f"Each box holds {runs}, shown as points. The diamond is their geometric mean.",
                "lines": f"Each point is the geometric mean of {runs}, in a band from lowest to highest.",
                "bars": f"Each bar is the geometric mean of {runs}, with a line from lowest to highest.",
                "table": f"Each cell is the geometric mean of {runs}.",
            }[drawing.chart]
        )
    if pooled:
        caption.append(f"Those runs differ in {listed(map(dimension_title, pooled))}.")
    if drawing.chart == "table":
        caption.append(
            "Blue is better than the baseline, orange worse."
            if drawing.base
            else "A stronger colour is better."
        )
    if drawing.show == "efficiency":
        caption.append(f"100% is a speed-up in proportion to {dimension_title(drawing.layout.x or '')}.")
    if drawing.mean_over and len({len(line) for line in lines_of(drawing.marks)}) > 1:
        shared = "that it shares with the baseline" if drawing.base else "that all sides have"
        caption.append(f"A side's geometric mean covers only the results {shared}.")
    return caption


def legend_of(drawing: Drawing) -> list[LegendEntry]:
    keys = legend(drawing.marks, drawing.dimensions, drawing.layout)
    if drawing.layout.series in drawing.base:
        keys.sort(key=lambda key: key.name != drawing.marks[0].series)
    if any(mark.series == GEOMETRIC_MEAN for marks in drawing.by_panel for mark in marks):
        keys.append(LegendEntry(GEOMETRIC_MEAN, None))
    return [*keys, LegendEntry(IDEAL, None, dash=1)] if drawing.has_ideal else keys
