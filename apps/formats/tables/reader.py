"""Reads one file's tables: finds them, decides each one's layout, and hands it to that layout."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from apps.formats.files.documents import FileProblem, NonResultKind, NotAResult, Unreadable
from apps.formats.limits import Limits
from apps.formats.model import ParsedRun
from apps.formats.options import TABLE_LAYOUTS, ReadOptions
from apps.formats.tables.delimited import delimited_sheets
from apps.formats.tables.evidence import (
    HeaderEvidence,
    NoReadableRow,
    has_bare_header,
    has_no_result_values,
    header_evidence,
    is_asked_for,
    is_table,
    names_results,
)
from apps.formats.tables.grid import ACROSS, looks_like_grid, read_grid
from apps.formats.tables.headers import MEASURES, ColumnRole
from apps.formats.tables.json_rows import json_sheets, looks_like_json
from apps.formats.tables.lookalikes import (
    holds_single_transactions,
    refuse_intervals,
    refuse_ratios,
    refuse_single_transactions,
)
from apps.formats.tables.passwords import without_passwords
from apps.formats.tables.row_layouts import read_queries, read_runs
from apps.formats.tables.setup_tables import is_named_as_setup
from apps.formats.tables.sheet import TextSheet
from apps.formats.tables.summaries import LogResults
from apps.formats.tables.table import UploadedTable
from apps.formats.tables.time_column import even_step_s, find_time_column, looks_like_series
from apps.formats.tables.time_series import read_series

_LAYOUTS = {"runs": read_runs, "grid": read_grid, "queries": read_queries, "series": read_series}
_CHOICES = {"layout": TABLE_LAYOUTS, "better": ("higher", "lower"), "decimal": ("point", "comma")}
_FENCE = re.compile(r"^```\w*$", re.M)  # left by pasting from Markdown
_PREVIEW_ROWS = 8
_PREVIEW_CHARS = 200
_FAULTS_PER_RUN = 20
_MIN_SERIES_ROWS = 3
_MIN_SAMPLING_S = 0.5
# The fields that say of a table that it is to be read.
_IMPORTING = ("measure", "layout", "time_column", "concurrency_column")
_NO_LOGS = LogResults()


@dataclass(frozen=True)
class TablePreview:
    """What the upload page shows of a table, so that the user can choose its columns."""

    path: str
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    # The table fields of ReadOptions, as far as they were settled.
    chosen: Mapping[str, str]


@dataclass(frozen=True)
class TableReading:
    runs: tuple[ParsedRun, ...]
    problems: tuple[FileProblem, ...]
    preview: TablePreview
    may_hold_metrics: bool = False  # it is a series of something other than results


def read_tables(
    path: str, text: str, options: ReadOptions, limits: Limits, logged: LogResults = _NO_LOGS
) -> TableReading | None:
    """Reads the tables that hold results, and reports the others. Returns None if the text holds no table."""
    sheets = filter(is_table, _sheets(text, limits))
    tables = [UploadedTable(without_passwords(sheet), options, limits) for sheet in sheets]
    if not tables:
        if not looks_like_json(text) and has_bare_header(text):
            raise NoReadableRow
        return None
    runs: list[ParsedRun] = []
    errors: list[tuple[UploadedTable, Unreadable]] = []
    for table in tables:
        try:
            runs += _read_if_results(table, logged, path)
            table.check_run_count(len(runs))
        except Unreadable as error:
            errors.append((table, error))
            if len(runs) > limits.runs:
                runs = []
                break
    faults = [pair for pair in errors if not isinstance(pair[1], NotAResult)]
    # A file is skipped only as a whole, and once.
    reported = faults or ([] if runs else errors[:1])
    left_out = tuple(
        f"Another table in the file is left out: it {error}."
        for _, error in errors
        if isinstance(error, NotAResult)
    )[:1]
    shown = reported[0][0] if reported else tables[0]
    rows = tuple(
        tuple(cell[:_PREVIEW_CHARS] for cell in row.cells) for row in shown.sheet.rows[:_PREVIEW_ROWS]
    )
    return TableReading(
        runs=tuple(
            replace(run, paths=(path,), position=position, warnings=(*run.warnings, *left_out))
            for position, run in enumerate(runs)
        ),
        problems=tuple(dict.fromkeys(error.problem(path) for _, error in reported)),
        preview=TablePreview(path, tuple(shown.sheet.columns), rows, shown.chosen),
        may_hold_metrics=not runs and not faults and _may_hold_metrics(shown),
    )


def _sheets(text: str, limits: Limits) -> list[TextSheet]:
    if "```" in text:
        text = _FENCE.sub("", text)
    try:
        return json_sheets(text, limits) if looks_like_json(text) else delimited_sheets(text, limits)
    except Unreadable as error:
        # Any text may have a stray quotation mark. That is damage only in a table of results.
        if isinstance(error, NoReadableRow) or names_results(text):
            raise
        raise NotAResult(str(error), NonResultKind.OTHER_TEXT) from None


def _may_hold_metrics(table: UploadedTable) -> bool:
    """Returns whether the rows are samples over time, of something other than a benchmark's rate."""
    clock = _clock(table)
    if clock is None or header_evidence(table, clock) is HeaderEvidence.STRONG:
        return False
    is_paced = (even_step_s(table, clock, _MIN_SERIES_ROWS) or 0) >= _MIN_SAMPLING_S
    return is_paced or not holds_single_transactions(table)


def _clock(table: UploadedTable) -> int | None:
    """Returns the column of times, if the rows clearly follow each other in time."""
    with suppress(Unreadable):  # reading the table says what is unclear
        if table.sheet.rows and looks_like_series(table):
            return find_time_column(table)
    return None


def _read_if_results(table: UploadedTable, logged: LogResults, path: str) -> list[ParsedRun]:
    """Returns the table's runs.

    Raises NotAResult unless the header or the upload's fields say that it holds results.
    """
    _check_choices(table.options)
    is_asked = is_asked_for(table)
    evidence = header_evidence(table, _clock(table))
    # A write-up quotes the results of the logs beside it, and a plan gives the rates that it aims at.
    if path.lower().endswith(".md") or is_named_as_setup(path):
        evidence = min(evidence, HeaderEvidence.WEAK)
    elif not is_asked and has_no_result_values(table):
        raise NoReadableRow
    is_evident = is_asked or evidence >= (HeaderEvidence.STRONG if logged.has_runs else HeaderEvidence.WEAK)
    try:
        runs = _read(table, logged)
    except Unreadable as error:
        if is_evident or isinstance(error, NotAResult):
            raise
        if error.field is None:
            raise NotAResult(str(error), NonResultKind.OTHER_TEXT) from None
        field = error.field if error.field in _IMPORTING else "measure"
        if field == "measure" and _may_compare_columns(table):
            raise NotAResult(str(error), NonResultKind.DOUBTFUL_TABLE, "layout", "grid") from None
        raise NotAResult(str(error), NonResultKind.DOUBTFUL_TABLE, field, _example(table, field)) from None
    if is_asked or table.options.layout:
        return runs
    if table.chosen["layout"] in ("runs", "grid"):
        refuse_ratios(table, runs)
    if is_evident and not logged.is_summarised_by(path, runs):
        return runs
    cause = (
        "repeats the results of the logs beside it"
        if is_evident
        else "does not show that it holds a benchmark's results"
    )
    field = "layout" if table.chosen["layout"] == "queries" else "measure"
    value = table.chosen[field] if field == "layout" else f"“{table.chosen['measure'][:60]}”"
    raise NotAResult(
        f"{cause}; to import it, set `{field}` to {value}",
        NonResultKind.DOUBTFUL_TABLE,
        field,
        table.chosen[field],
    )


def _may_compare_columns(table: UploadedTable) -> bool:
    """Returns whether each column after the clients may be a variant, as in `threads,mysql,mariadb`."""
    first, *others = table.headers
    is_unknown = len(others) > 1 and all(header.role is ColumnRole.OTHER for header in others)
    return first.role is ColumnRole.CONCURRENCY and is_unknown and all(table.is_numeric)


def _example(table: UploadedTable, field: str) -> str | None:
    """Returns a value to suggest for the upload field that the table needs."""
    if field in table.chosen and field != "layout":
        return table.chosen[field]
    if field == "measure" and table.chosen.get("layout") != "grid":
        numeric = [
            c for c in table.with_role(*MEASURES) or table.with_role(ColumnRole.OTHER) if table.is_numeric[c]
        ]
        return table.sheet.columns[numeric[-1]] if numeric else None
    return {"measure": "tps", "layout": "runs", "concurrency_column": ACROSS}.get(field)


def _check_choices(options: ReadOptions) -> None:
    for field, choices in _CHOICES.items():
        if (value := getattr(options, field)) and value not in choices:
            raise Unreadable(
                f"cannot be read with `{field}` set to “{value}”; use {' or '.join(choices)}", field
            )


def _layout(table: UploadedTable, logged: LogResults) -> str:
    if table.options.layout:
        return table.options.layout
    if len(table.with_role(ColumnRole.QUERY)) > 1 and not table.with_role(ColumnRole.RATE):
        return "queries"
    refuse_single_transactions(table)
    if looks_like_series(table):
        return "series"
    refuse_intervals(table, logged.has_runs)
    return "grid" if looks_like_grid(table) else "runs"


def _read(table: UploadedTable, logged: LogResults) -> list[ParsedRun]:
    found = []
    if table.sheet.rows:
        table.chosen["layout"] = layout = _layout(table, logged)
        found = sorted(_LAYOUTS[layout](table), key=lambda pair: pair[0])
    if not found:
        cause = f". {min(table.faults)[1].rstrip('.')}" if table.faults else ""
        raise Unreadable(f"is a table with no readable row{cause}")
    lines = [line for line, _ in found]
    faults: dict[int, list[str]] = defaultdict(list)
    for line, fault in sorted(set(table.faults)):
        faults[max(0, bisect_right(lines, line) - 1)].append(fault)
    assumptions = tuple(dict.fromkeys(table.assumptions))
    return [
        replace(run, warnings=(*assumptions, *run.warnings, *_capped(faults[index])))
        for index, (_, run) in enumerate(found)
    ]


def _capped(faults: list[str]) -> list[str]:
    if len(faults) <= _FAULTS_PER_RUN:
        return faults
    return [
        *faults[:_FAULTS_PER_RUN],
        f"{len(faults) - _FAULTS_PER_RUN:,} more cells or rows could not be read.",
    ]
