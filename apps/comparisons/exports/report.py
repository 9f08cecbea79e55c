"""The whole of an experiment, gathered once for the Markdown summary and the offline report."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from django.http import QueryDict

from apps.comparisons.differences import Differences, differences
from apps.comparisons.dimensions import CONCURRENCY, VARIANT, WORKLOAD
from apps.comparisons.explanations.page import reason_names
from apps.comparisons.figures.draw import draw
from apps.comparisons.figures.model import Figure
from apps.comparisons.figures.results import READABLE_SERIES, READABLE_WORKLOADS
from apps.comparisons.figures.samples import OPERATIONS, STATEMENTS
from apps.comparisons.figures.view import View
from apps.comparisons.queries import page_views
from apps.comparisons.screened_queries import saved_views_of
from apps.comparisons.stall_sentence import stall_sentence
from apps.comparisons.study.measures import tail_latency
from apps.comparisons.study.operations import charted_measures
from apps.comparisons.study.study import Study
from apps.comparisons.verdicts.export import VerdictExport, verdict_export
from apps.comparisons.verdicts.page import verdict_of

# An offline chart zooms into the points that it has, with no server to ask for more.
OFFLINE_POINTS = 4000
# Operations are drawn side by side in the first of these that they have.
OPERATION_MEASURES = ("latency_p95_ms", "latency_p99_ms", "latency_avg_ms", "throughput")


@dataclass(frozen=True)
class ReportSection:
    figure: Figure
    # A saved view's; empty for the others.
    name: str = ""
    filter_sentence: str = ""
    # What the user hid. The figure may hide more, of its own accord.
    hidden: Sequence[str] = ()
    zoom: tuple[float, float] | None = None
    # One of the usual views, which nobody asked for.
    is_extra: bool = False


@dataclass(frozen=True)
class ExperimentReport:
    study: Study
    page: QueryDict
    verdict: VerdictExport | None
    conclusion: str
    stall_sentence: str
    sections: Sequence[ReportSection]
    differences: Differences | None


def report_of(study: Study, page: QueryDict, over_time: bool) -> ExperimentReport:
    """Gathers the view in `page`, the saved views, and whichever of the usual views the runs allow."""
    sections = [_results(study, page)]
    if over_time and (_asks_time(page) or any(run.intervals for run in study.counted)):
        sections.append(_timeline(study, page))
    for saved in saved_views_of(study):
        address = QueryDict(saved.query)
        own = study.reasked(page_views(address)[0])
        parts = [
            _results(own, address),
            *([_timeline(own, address)] if over_time and _asks_time(address) else []),
        ]
        sections += [replace(part, name=saved.name, filter_sentence=own.filter_sentence) for part in parts]
    drawn = [(section.figure.chart, section.figure.view) for section in sections]
    for view in _usual_views(study, over_time, hides=any(page.getlist("hide"))):
        hidden = page.getlist("time.hide" if view.chart == "time" else "hide")
        figure = draw(study, replace(view, hide=hidden or None))
        is_crowded = figure.chart == "time" and len(figure.legend) > READABLE_SERIES
        if not (figure.empty or is_crowded) and (figure.chart, figure.view) not in drawn:
            sections.append(ReportSection(figure, hidden=hidden, is_extra=True))
    concluded, _, refusal = verdict_of(study)
    sentences = concluded.sentence if concluded else refusal, stall_sentence(study.current)
    return ExperimentReport(
        study, page, verdict_export(study), *sentences, sections, differences(study, reason_names(study))
    )


def _results(study: Study, page: QueryDict) -> ReportSection:
    return ReportSection(draw(study, View.of(page_views(page)[0])), hidden=page.getlist("hide"))


def _asks_time(page: QueryDict) -> bool:
    return any(name in ("runs", "from") or name.startswith("time.") for name in page)


def _timeline(study: Study, page: QueryDict) -> ReportSection:
    """Draws the section over time. It holds the whole runs, so that the reader can zoom out."""
    view = View.of(page_views(page)[1])
    figure = draw(study, replace(view, points=OFFLINE_POINTS, start=None, end=None))
    zoom = None if view.start is None or view.end is None else (view.start, view.end)
    return ReportSection(figure, hidden=page.getlist("time.hide"), zoom=zoom)


def _usual_views(study: Study, over_time: bool, hides: bool) -> Iterator[View]:
    loads = {(run.workload, run.concurrency) for run in study.current}
    workloads = len({workload for workload, _ in loads})
    is_swept = len(loads) > workloads
    if (sides := len({run.side for run in study.current})) > 1:
        # Many workloads read better down the page, but only rows can be hidden.
        is_long = workloads > max(sides, READABLE_WORKLOADS) and not (is_swept or hides)
        table = View(chart="table", show="ratio")
        yield replace(table, x=VARIANT, series=WORKLOAD) if is_long else table
    if latency := tail_latency(study.counted):
        yield View(measure=[latency])
        if is_swept:
            yield View(chart="tradeoff")
    charted = charted_measures(study.counted)
    if shown := next((name for name in OPERATION_MEASURES if name in charted), None):
        yield View(measure=[f"{OPERATIONS}{shown}"])
    yield View(chart="distribution")
    yield View(measure=[STATEMENTS])
    if over_time and (facets := [key for key in (WORKLOAD, CONCURRENCY) if key in study.values]):
        yield View(chart="time", facet=facets, points=OFFLINE_POINTS // 4)
