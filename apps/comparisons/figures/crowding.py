"""What keeps a crowded figure readable: a handful of series at first, and an axis for each chart."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest

import numpy as np

from apps.analysis.findings.severity import severity_of
from apps.comparisons.figures.model import Figure, Panel
from apps.comparisons.grouping import grouped
from apps.comparisons.study.results import StudyRun
from apps.comparisons.study.study import Study

# Where one chart's highest value is this many times another's, a common axis flattens the lower.
OWN_AXES_FROM = 2.5
FIRST_PANELS = 6  # as in static/comparisons/figure.js


def hidden_at_first(
    study: Study, series: Mapping[str, Sequence[StudyRun]], room: int, stalls_first: bool = False
) -> list[str]:
    """Returns the series to hide at first.

    The two sides stay, where they meet; then the best and the newest.
    """
    if len(series) <= room:
        return []
    ranks = {one.question.contender: at for at, one in enumerate(study.rivals)}
    steps = {run.step: at for at, run in enumerate(study.in_time)}
    judged = [run.pk for runs in series.values() for run in runs if run.side == study.sides[1]]
    paired = {pk for own in judged for other in study.partners.get(own, ()) for pk in (own, other.pk)}

    def precedence(name: str) -> tuple[bool, bool, bool, float, int]:
        runs = series[name]
        stalls = stalls_first and any(severity_of(run.stability) == "serious" for run in runs)
        return (
            runs[0].side not in study.sides,
            paired.isdisjoint(run.pk for run in runs),
            not stalls,
            ranks.get(runs[0].variant, math.inf),
            -max(steps.get(run.step, 0) for run in runs),
        )

    # Each variant has a turn before any has a second, since its lines share a colour.
    by_side = grouped(sorted(series, key=precedence), lambda name: series[name][0].side)
    by_side = {side: names for side, names in by_side.items() if side not in study.copied}
    shown = [name for turn in zip_longest(*by_side.values()) for name in turn if name is not None][:room]
    return [name for name in series if name not in shown]


def spanning_panels(study: Study, panels: Sequence[Panel]) -> list[int]:
    """Returns which of many charts to open with, from the contender's lowest ratio to its highest.

    The first by name could all say the opposite of the conclusion.
    """
    if len(panels) <= FIRST_PANELS or len({panel.y.title for panel in panels}) > 1:
        return []
    gaps = {}
    for at, panel in enumerate(panels):
        lines = {one.series: {point.label: point.y for point in one.points} for one in panel.traces}
        theirs, own = (lines.get(side or "", {}) for side in study.sides)
        if logs := [math.log(y / theirs[x]) for x, y in own.items() if min(y, theirs.get(x, 0)) > 0]:
            gaps[at] = sum(logs) / len(logs)
    if len(gaps) < FIRST_PANELS or len(set(gaps.values())) == 1:
        return []
    ranked = sorted(gaps, key=gaps.__getitem__)
    return sorted(ranked[round(at)] for at in np.linspace(0, len(ranked) - 1, FIRST_PANELS))


def choose_y_axes(figure: Figure, asked: str) -> None:
    """Gives a measure's charts one y axis, unless that would flatten some or `asked` says otherwise."""
    sharing = [
        panels
        for name, panels in grouped(figure.panels, lambda panel: panel.y.shared).items()
        if name and panels[1:]
    ]
    if not sharing or figure.chart not in ("lines", "bars", "boxes", "time"):
        return
    figure.view["y_axes"] = [asked or ("own" if any(map(_are_far_apart, sharing)) else "shared")]
    if figure.view["y_axes"] == ["own"]:
        figure.panels = [
            replace(panel, y=replace(panel.y, shared=f"{panel.y.shared} {at}"))
            for at, panel in enumerate(figure.panels)
        ]
        figure.caption.append("Each chart has its own y axis.")


def _are_far_apart(panels: Sequence[Panel]) -> bool:
    tops = [max(_tops(panel), default=0) for panel in panels]
    return panels[0].y.style == "number" and max(tops) > OWN_AXES_FROM * min(tops)


def _tops(panel: Panel) -> Iterator[float]:
    for trace in panel.traces:
        yield from (point.y for point in trace.points)
        values = np.asarray(trace.columns.get("y", ()), dtype=float)
        # The median, so that a zoom does not change the choice by one spike.
        if (known := values[np.isfinite(values)]).size:
            yield float(np.median(known))
