"""Runs on one axis of seconds or rows: overlaid or side by side, with repeats as a band."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from apps.comparisons.comparability import listed, unlike_runs, unlike_setups
from apps.comparisons.figures.crowding import hidden_at_first
from apps.comparisons.figures.curves import RATIO_STRETCHES, IntervalCurve, band, ratio, thinned, trend
from apps.comparisons.figures.lines import MAX_INTERVALS, READABLE_LINES, OverlayLine, chosen_runs, lines_of
from apps.comparisons.figures.model import (
    Axis,
    ChartTrace,
    Choice,
    Figure,
    Guide,
    NothingToDrawError,
    Panel,
    ShadedSpan,
    capitalised,
)
from apps.comparisons.figures.view import View
from apps.comparisons.grouping import grouped
from apps.comparisons.study.measures import THROUGHPUT, title_of
from apps.comparisons.study.results import StudyRun
from apps.comparisons.study.study import Study
from apps.comparisons.study.usable import LeftOut
from apps.formats.model import Series
from apps.runs.models import Run
from apps.runs.storage.series import load_with_names

X_TITLES = {"time": "seconds since the start", "rows": "rows inserted"}
# Shared among the lines, so that a figure of many stays light.
MAX_POINTS = 200_000
FIRST_LINES = 4
DENSE_FROM = 400  # intervals, as in static/charts/time-chart.js


def draw_timeline(study: Study, view: View, figure: Figure) -> None:
    runs = chosen_runs(study, view, figure)
    measure = view.measure[0] if view.measure else THROUGHPUT
    series, names = load_with_names([run.pk for run in runs], ["t_s", "rows", measure])
    columns = dict.fromkeys(name for found in names.values() for name in found if name not in ("t_s", "rows"))
    figure.choices["measure"] = [Choice(name, title_of(name)) for name in columns]
    counts_rows = [np.isfinite(found.get("rows", np.nan)).all() for found in series.values()]
    figure.choices["x"] = [
        Choice(*pair) for pair in X_TITLES.items() if pair[0] == "time" or any(counts_rows)
    ]
    x = view.x or ("rows" if counts_rows and all(counts_rows) else "time")
    figure.view |= {"measure": [measure], "x": [x]}
    if x not in X_TITLES:
        raise NothingToDrawError("Over time, x is “time” or “rows”.")

    curves = {}
    for run in runs:
        if curve := _curve(run, series.get(run.pk, {}), x, measure):
            curves[run.pk] = curve
        else:
            lack = (
                "intervals"
                if run.pk not in series
                else title_of(measure)
                if measure not in series[run.pk]
                else "count of rows"
            )
            figure.left_out.append(LeftOut(run.pk, f"no {lack}"))
    if not curves:
        reasons = listed(entry.reason for entry in figure.left_out)
        raise NothingToDrawError(f"There is nothing to draw, as every chosen run is left out ({reasons}).")
    runs = [run for run in runs if run.pk in curves]
    lines = lines_of(runs, view, figure)
    figure.title = capitalised(
        f"{title_of(measure)} {'over time' if x == 'time' else 'against rows inserted'}"
    )
    if len({run.concurrency for run in runs}) == 1 and runs[0].concurrency:
        figure.title += f", at {runs[0].concurrency_text}"
    if len({run.workload for run in runs}) == 1 and runs[0].workload:
        figure.caption.insert(0, f"Workload: {runs[0].workload}.")
    if view.runs is not None:  # the experiment's own runs are warned of above its first figure
        figure.warnings += unlike_runs(runs) + unlike_setups([runs])

    end = max(float(curve.ends[-1]) for curve in curves.values())
    plot = _Plot(
        {id_: curve.between(view.start, view.end) for id_, curve in curves.items()},
        series,
        dict(Run.objects.filter(pk__in=curves).values_list("id", "stall_spans")),
        Axis(X_TITLES[x], positions=[0, end]),
        measure,
        min(view.points, max(MAX_POINTS // len(lines), 200)) if view.points else MAX_INTERVALS,
    )
    if any(len(curve.ends) > plot.points for curve in plot.curves.values()):
        figure.remarks.append(
            "Long lines are thinned to their highs and lows. Zoom in to see every interval."
        )
    panels = grouped(lines, lambda line: (line.facet, _unit(line.runs[0], measure)))
    figure.panels = [plot.values(title, unit, members) for (title, unit), members in panels.items()]
    if max(map(len, panels.values())) > READABLE_LINES:
        series_runs = {name: own[0].runs for name, own in grouped(lines, lambda line: line.name).items()}
        figure.hidden = hidden_at_first(study, series_runs, FIRST_LINES, stalls_first=True)
    paired = x == "rows" and len(panels) == 1 and len(lines) > 1
    figure.view["show"] = ["ratio" if (view.show != "value" if view.show else paired) else "value"]
    if figure.view["show"] == ["ratio"]:
        base = _base_line(study, view, lines, figure)
        figure.panels += [plot.ratios(title, base, members, figure) for (title, _), members in panels.items()]
    _explain(lines, figure)


def _explain(lines: Sequence[OverlayLine], figure: Figure) -> None:
    traces = [trace for panel in figure.panels for trace in panel.traces]
    if any(line.runs[1:] for line in lines):
        figure.caption.append(
            "A line is the median of its repeats, in a band from the lowest to the highest."
        )
    if any(trace.trend for trace in traces):
        figure.caption.append("Bold lines are means over stretches, with the intervals behind them.")
    if any(trace.spans for trace in traces):
        figure.caption.append("Stalls are marked in their line's colour.")


def _curve(run: StudyRun, series: Series, x: str, measure: str) -> IntervalCurve | None:
    if measure not in series or not len(series["t_s"]):
        return None
    if x == "time":
        return IntervalCurve(run.series_start_s, series["t_s"], series[measure])
    if not np.isfinite(series.get("rows", np.nan)).all():
        return None
    rows = np.maximum.accumulate(series["rows"])
    seconds = np.diff(series["t_s"], prepend=run.series_start_s)
    # A log whose start is missing does not begin at zero rows.
    return IntervalCurve(float(rows[0]) if run.series_start_s else 0.0, rows, series[measure], seconds)


def _unit(run: StudyRun, measure: str) -> str:
    return run.throughput_unit or "" if measure == THROUGHPUT else "ms" if measure.endswith("_ms") else ""


def _base_line(study: Study, view: View, lines: Sequence[OverlayLine], figure: Figure) -> str:
    names = list(dict.fromkeys(line.name for line in lines))
    figure.choices["base:line"] = [Choice(name, name) for name in names]
    if len(names) < 2:
        raise NothingToDrawError("A ratio needs two lines in one chart. Choose more runs, or fewer facets.")
    base = dict(view.base).get("line", "")
    if base not in names:
        base = next((line.name for line in lines if line.runs[0].side == study.sides[0]), names[0])
    figure.view["base"] = [f"line={base}"]
    return base


@dataclass(frozen=True)
class _Plot:
    curves: Mapping[int, IntervalCurve]
    series: Mapping[int, Series]
    stall_spans: Mapping[int, list[list[float]]]
    x: Axis
    measure: str
    points: int

    def values(self, title: str, unit: str, lines: Sequence[OverlayLine]) -> Panel:
        traces = []
        for line in lines:
            curve = band(self._of(line))
            stalls = [span for run in line.runs for span in self._stalls(run)]
            ids = [run.pk for run in line.runs]
            means = trend(curve) if lines[1:] and len(curve.ends) > DENSE_FROM else None
            traces.append(
                ChartTrace(line.name, [], thinned(curve, self.points), ids, stalls, curve.start, means)
            )
        name = title_of(self.measure)
        return Panel(title, self.x, Axis(f"{name} ({unit})" if unit else name, shared=unit or name), traces)

    def ratios(self, title: str, base: str, lines: Sequence[OverlayLine], figure: Figure) -> Panel:
        reference = next((self._of(line) for line in lines if line.name == base), [])
        is_rate = self.measure in (THROUGHPUT, "qps") or self.measure.endswith("_per_s")
        traces = []
        for line in (line for line in lines if line.name != base):
            if curve := ratio(self._of(line), reference, is_rate):
                traces.append(
                    ChartTrace(line.name, [], {"x": curve.ends, "y": curve.values}, start=curve.start)
                )
                if len(curve.ends) == RATIO_STRETCHES:
                    figure.caption.append(f"The ratio is taken over {RATIO_STRETCHES} equal stretches.")
            else:
                where = f" in “{title}”" if title else ""
                figure.warnings.append(f"“{line.name}” has no stretch in common with “{base}”{where}.")
        heading = " · ".join(filter(None, [title, f"relative to {base}"]))
        return Panel(heading, self.x, Axis("ratio", style="ratio", shared="ratio"), traces, [Guide(1)])

    def _of(self, line: OverlayLine) -> list[IntervalCurve]:
        return [self.curves[run.pk] for run in line.runs]

    def _stalls(self, run: StudyRun) -> list[ShadedSpan]:
        edges = np.array(self.stall_spans.get(run.pk, []))
        if len(edges) and self.x.title == X_TITLES["rows"]:
            edges = np.interp(edges, self.series[run.pk]["t_s"], self.series[run.pk]["rows"])
        return [ShadedSpan("stall", start, end) for start, end in edges.tolist()]
