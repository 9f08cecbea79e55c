"""Throughput against tail latency, and the best throughput under a latency limit."""

from collections.abc import Sequence

from apps.comparisons.comparability import listed
from apps.comparisons.dimensions import MEASURE, dimension_title
from apps.comparisons.figures.crowding import OWN_AXES_FROM
from apps.comparisons.figures.marks import (
    legend,
    panel_title,
    pool,
    pooled_dimensions,
    pooling_warnings,
)
from apps.comparisons.figures.model import (
    Axis,
    ChartPoint,
    ChartTrace,
    Figure,
    Guide,
    NothingToDrawError,
    Panel,
)
from apps.comparisons.figures.results import arrange
from apps.comparisons.figures.samples import AvailableMeasures, gather
from apps.comparisons.figures.view import View
from apps.comparisons.grouping import grouped
from apps.comparisons.study.measures import THROUGHPUT, tail_latency, title_of
from apps.comparisons.study.study import Study
from apps.comparisons.study.values import mean_of
from apps.comparisons.tables import Heading, ReportTable, Value, numbers, texts

# From this ratio of the highest latency to the lowest, a linear axis flattens the useful part.
LOG_FROM = 10


def draw_tradeoff(study: Study, view: View, figure: Figure) -> None:
    available = AvailableMeasures(study)
    figure.choices["measure"] = [
        choice for choice in available.choices if choice.value.startswith("latency_")
    ]
    latency = next((name for name in view.measure if name.startswith("latency_")), None) or tail_latency(
        study.counted
    )
    if latency is None or THROUGHPUT not in available.single:
        raise NothingToDrawError("This view needs runs that report both a throughput and a latency.")
    if MEASURE in (view.x, view.series):
        raise NothingToDrawError("The two measures are this view's axes. Choose another x or series.")
    figure.view["measure"] = [latency]
    samples = gather(study, view, available, [THROUGHPUT, latency])
    # Both values of a point must come from the same runs.
    by_run = grouped(samples.found, lambda sample: sample.run.pk)
    latency_ms = {id_: pair[1].measured.value for id_, pair in by_run.items() if len(pair) == 2}
    samples.found = [by_run[id_][0] for id_ in latency_ms]
    dimensions, layout = arrange(samples, view, figure)
    marks = pool(dimensions, layout)
    pooled = pooled_dimensions(dimensions, layout)
    figure.warnings += pooling_warnings(marks, study.dimensions_by_run, layout, pooled)
    latencies_ms = {mark: mean_of((run.occasion, latency_ms[run.pk]) for run in mark.runs) for mark in marks}

    name, along = title_of(latency), dimension_title(layout.x or "")
    figure.title = f"Throughput against {name}"
    figure.caption.append("Further right and lower is better.")
    figure.caption += [f"Each point is labelled with its {along}."] if layout.x else []
    figure.caption += (
        ["Repeats count with their geometric mean."] if any(mark.runs[1:] for mark in marks) else []
    )
    figure.caption += [f"Those runs differ in {listed(map(dimension_title, pooled))}."] if pooled else []
    figure.legend = legend(marks, dimensions, layout)
    lowest, highest = min(latencies_ms.values()), max(latencies_ms.values())
    logarithmic = lowest > 0 and (
        view.y_scale == "log" or (not view.y_scale and highest >= LOG_FROM * lowest)
    )
    figure.view["y_scale"] = ["log" if logarithmic else "linear"]

    scales = list(dict.fromkeys(mark.scale for mark in marks))
    limit_ms = view.limit_ms
    every: list[Sequence[Value]] = []
    bests: list[Sequence[Value]] = []
    of_every, of_bests = list[str](), list[str]()
    panels = grouped(marks, lambda mark: mark.panel).values()
    tops = [max(mark.value for mark in members) for members in panels]
    has_own_axes = max(tops) > OWN_AXES_FROM * min(tops)
    figure.caption += ["Each chart has its own x axis."] if has_own_axes else []
    for at, members in enumerate(panels):
        title, unit = panel_title(members[0], scales), members[0].scale.unit
        traces = []
        for series, line in grouped(members, lambda mark: mark.series).items():
            within = [mark for mark in line if limit_ms is not None and latencies_ms[mark] <= limit_ms]
            best = max(within, key=lambda mark: mark.value, default=None)
            points = [
                ChartPoint(
                    mark.x,
                    latencies_ms[mark],
                    mark.value,
                    run_ids=[run.pk for run in mark.runs],
                    marked=mark is best,
                )
                for mark in line
            ]
            traces.append(ChartTrace(series, points))
            row = " · ".join(filter(None, [title, series]))
            every += [[row, mark.x, mark.value, unit, latencies_ms[mark], len(mark.runs)] for mark in line]
            of_every += [series] * len(line)
            of_bests.append(series)
            bests.append(
                [row, best.x, best.value, unit, latencies_ms[best]]
                if best
                else [row, "none", None, unit, None]
            )
        shared = f"throughput {at if has_own_axes else unit}"
        x_axis = Axis(f"throughput ({unit})" if unit else "throughput", shared=shared)
        y_axis = Axis(f"{name} (ms)", "log" if logarithmic else "linear", shared="latency")
        guides = [] if limit_ms is None else [Guide(limit_ms, f"limit {limit_ms:,.10g} ms")]
        figure.panels.append(Panel(title, x_axis, y_axis, traces, guides))

    columns = [
        *texts("series"),
        Heading(along or "at"),
        *numbers("throughput"),
        *texts("unit"),
        *numbers(f"{name} (ms)"),
    ]
    if limit_ms is not None:
        title = f"The best throughput with a {name} of at most {limit_ms:,.10g} ms"
        figure.tables.append(ReportTable("limit", title, columns, bests, prominent=True, series=of_bests))
    figure.tables.append(
        ReportTable("numbers", "The numbers", [*columns, *numbers("n")], every, series=of_every)
    )
