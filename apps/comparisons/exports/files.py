"""Every export by its file name, for the API and for share links alike."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any

from django.http import QueryDict, StreamingHttpResponse
from django.utils.http import content_disposition_header
from rest_framework.exceptions import NotFound, ValidationError

from apps.comparisons.differences import checked_differences
from apps.comparisons.explanations.page import reason_names, reasons_table, why_of
from apps.comparisons.exports import records
from apps.comparisons.exports.markdown import summary
from apps.comparisons.exports.offline import offline_report
from apps.comparisons.exports.report import report_of
from apps.comparisons.exports.writers import WRITERS
from apps.comparisons.figures.draw import draw
from apps.comparisons.figures.model import Figure
from apps.comparisons.figures.view import View
from apps.comparisons.study.study import Study
from apps.comparisons.tables import ReportTable, Value, numbers, texts
from apps.comparisons.verdicts.export import verdict_export

FILE_PATTERN = r"[a-z0-9.]{1,30}"
VERDICT_TABLES = ("verdict", "overall", "ranking")
RECORDS: dict[str, Callable[[Study], ReportTable]] = {
    "runs": records.runs_table,
    "findings": records.findings_table,
    "files": records.files_table,
}


def export(study: Study, file: str, address: QueryDict, query: Mapping[str, Any]) -> StreamingHttpResponse:
    name, _, kind = file.partition(".")
    content: Iterable[bytes]
    if file == "report.html":
        media, content = (
            "text/html; charset=utf-8",
            [offline_report(report_of(study, address, True)).encode()],
        )
    elif file == "summary.md":
        media, content = "text/markdown; charset=utf-8", [summary(report_of(study, address, False)).encode()]
    elif kind in WRITERS:
        media, write = WRITERS[kind]
        content = write(_table(study, name, query))
    else:
        raise NotFound("An export is report.html, summary.md, or a table's name with .csv, .json or .xml.")
    disposition = content_disposition_header(True, f"{study.experiment.slug}-{file}")
    return StreamingHttpResponse(content, content_type=media, headers={"Content-Disposition": disposition})


def _table(study: Study, name: str, query: Mapping[str, Any]) -> ReportTable:
    if name in RECORDS:
        return RECORDS[name](study)
    if name == "intervals":
        ids = query.get("runs")
        runs = study.runs if ids is None else study.find(ids)
        if missing := set(ids or ()) - {run.pk for run in runs}:
            raise NotFound(f"There is no run {min(missing)}.")
        return records.intervals_table(runs)
    if name in VERDICT_TABLES:
        if verdict := verdict_export(study):
            return verdict.tables[name]
        raise ValidationError("There is no verdict: it needs runs of both a baseline and a contender.")
    if name == "reasons":
        return reasons_table(why_of(study))
    if name == "differences":
        return checked_differences(study, query, reason_names(study)).table
    if name == "settings":
        return checked_differences(study, query, reason_names(study)).settings_table
    view = View.of({"points": None, **query})
    figure = draw(study, view)
    if figure.empty:
        raise ValidationError(figure.empty)
    tables = {table.name: table for table in (figure.tables or [_lines(figure, view.hide or ())])}
    if name not in tables:
        known = ", ".join(
            [*tables, *RECORDS, "intervals", "differences", "settings", "reasons", *VERDICT_TABLES]
        )
        raise NotFound(f"This view has no table “{name}”. It has: {known}.")
    return tables[name].without(view.hide or ())


def _lines(figure: Figure, hidden: Collection[str]) -> ReportTable:
    """Returns the points of a figure over time as a table."""

    def rows() -> Iterator[list[Value]]:
        for panel in figure.panels:
            for trace in (trace for trace in panel.traces if trace.series not in hidden):
                absent = [None] * len(trace.columns["x"])
                found = (
                    trace.columns[name].tolist() if name in trace.columns else absent
                    for name in ("x", "y", "low", "high")
                )
                for values in zip(*found, strict=True):
                    yield [panel.title, trace.series, panel.y.title, *(v if v == v else None for v in values)]

    columns = [
        *texts("chart", "line", "measure"),
        *numbers(figure.panels[0].x.title, "value", "lowest", "highest"),
    ]
    return ReportTable("numbers", figure.title, columns, rows())
