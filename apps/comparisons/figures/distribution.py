"""Latency histograms side by side. Repeats add their counts, so no percentile is ever averaged."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from apps.comparisons.comparability import listed
from apps.comparisons.dimensions import dimension_title
from apps.comparisons.figures.marks import (
    legend,
    panel_title,
    pool,
    pooled_dimensions,
    pooling_warnings,
)
from apps.comparisons.figures.model import Axis, ChartPoint, ChartTrace, Figure, NothingToDrawError, Panel
from apps.comparisons.figures.results import arrange
from apps.comparisons.figures.samples import RunSample, RunSamples, no_samples
from apps.comparisons.figures.view import View
from apps.comparisons.grouping import grouped
from apps.comparisons.study.study import Study
from apps.comparisons.study.usable import LeftOut
from apps.comparisons.tables import Heading, ReportTable, Value, numbers, texts
from apps.formats.model import Column, Measure
from apps.formats.series.buckets import LOG_STEP, LOWEST_MS, bucket_numbers
from apps.formats.tools import advice, facts_of

PERMILLES = {"p50": 500, "p90": 900, "p95": 950, "p99": 990, "p99.9": 999, "max": 1000}
BINS = 70


def draw_distribution(study: Study, view: View, figure: Figure) -> None:
    dimensions, layout = arrange(_with_histograms(study, view), view, figure, has_x=False)
    marks = pool(dimensions, layout)
    pooled = pooled_dimensions(dimensions, layout)
    figure.warnings += pooling_warnings(marks, study.dimensions_by_run, layout, pooled)
    figure.title = "Latency distribution"
    figure.caption.append("The share of events in each bin. Repeats add their counts.")
    figure.caption += [f"Those runs differ in {listed(map(dimension_title, pooled))}."] if pooled else []
    figure.legend = legend(marks, dimensions, layout)

    stored = study.details("histogram")
    pairs = {
        mark: np.array(sorted(pair for run in mark.runs for pair in stored[run.pk] if pair[1])).T
        for mark in marks
    }
    tools = (facts_of(run.tool) for mark in marks for run in mark.runs)
    if coarse := next((tool for tool in tools if tool.latencies.wide_buckets_ms), None):
        figure.caption.append(f"{coarse.title} counts in wide buckets, so its percentiles are upper limits.")
        edges_ms = np.array([0, *coarse.latencies.wide_buckets_ms, math.inf])
        labels = [*(f"≤ {limit:,g}" for limit in coarse.latencies.wide_buckets_ms), "more"]
        x_axis = Axis("latency (ms)", "category", labels=labels)
    else:
        edges_ms = _fine_edges([latencies_ms for latencies_ms, _ in pairs.values()])
        labels = [""] * (len(edges_ms) - 1)
        x_axis = Axis("latency (ms)", "log", shared="latency")
    middles_ms = np.sqrt(edges_ms[:-1] * edges_ms[1:]).tolist() if x_axis.shared else [None] * len(labels)
    limits_ms = [edge if edge < math.inf else None for edge in edges_ms.tolist()]

    scales = list(dict.fromkeys(mark.scale for mark in marks))
    tails: list[Sequence[Value]] = []
    bins: list[Sequence[Value]] = []
    of_tails, of_bins = list[str](), list[str]()
    for members in grouped(marks, lambda mark: mark.panel).values():
        title = panel_title(members[0], scales)
        traces = []
        for mark in members:
            latencies_ms, counts = pairs[mark]
            name, total = " · ".join(filter(None, [title, mark.series])), int(counts.sum())
            binned = np.bincount(np.searchsorted(edges_ms[1:-1], latencies_ms), counts, len(labels)).tolist()
            traces.append(
                ChartTrace(
                    mark.series,
                    list(map(ChartPoint, labels, (count / total for count in binned), middles_ms)),
                )
            )
            ranks = [(total * permille + 999) // 1000 for permille in PERMILLES.values()]
            tails.append([name, total, *latencies_ms[np.searchsorted(counts.cumsum(), ranks)].tolist()])
            bins += [
                [name, *limits_ms[at : at + 2], int(count), count / total]
                for at, count in enumerate(binned)
                if count
            ]
            of_tails.append(mark.series)
            of_bins += [mark.series] * (len(bins) - len(of_bins))
        figure.panels.append(
            Panel(title, x_axis, Axis("share of events", style="percent", shared="share"), traces)
        )
    percentiles = [*texts("series"), *numbers("events", *PERMILLES)]
    shares = [*texts("series"), *numbers("from (ms)", "to (ms)", "events"), Heading("share", "percent")]
    figure.tables += [
        ReportTable(
            "percentiles",
            "Percentiles of the histograms, in ms",
            percentiles,
            tails,
            prominent=True,
            series=of_tails,
        ),
        ReportTable("numbers", "The numbers", shares, bins, series=of_bins),
    ]


def _with_histograms(study: Study, view: View) -> RunSamples:
    stored = study.details("histogram")
    if not stored:
        sources = advice("for_histogram", (run.tool for run in study.runs))
        raise NothingToDrawError(f"No run has a latency histogram. It comes from {sources}.")
    samples = no_samples(study, view)
    for run in samples.selection.runs:
        if any(count for _, count in stored.get(run.pk, ())):
            samples.found.append(RunSample(run, study.dimensions_of(run), "latency", Measure(0, "ms", True)))
        else:
            samples.left_out.append(LeftOut(run.pk, "no latency histogram"))
    return samples


def _fine_edges(latencies_ms: Collection[Column]) -> Column:
    """Returns the edges of bins of whole buckets, which show no false ripple. Each end has an empty bin."""
    ends_ms = np.array([min(one[0] for one in latencies_ms), max(one[-1] for one in latencies_ms)])
    first, last = bucket_numbers(ends_ms).tolist()
    width = max(4, math.ceil((last - first + 1) / BINS))
    edges_ms: Column = LOWEST_MS * np.exp(
        LOG_STEP * (first - 0.5 + width * np.arange(-1, (last - first) // width + 3))
    )
    return edges_ms
