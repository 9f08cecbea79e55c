"""Reads one file's tables: finds them, decides each one's layout, and hands it to that layout."""

import re
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass, replace

from apps.formats.documents import FileProblem, Unreadable
from apps.formats.limits import Limits
from apps.formats.model import ParsedRun
from apps.formats.options import TABLE_LAYOUTS, ReadOptions
from apps.formats.tables.bystanders import bystander_kind
from apps.formats.tables.clock import looks_like_series
from apps.formats.tables.delimited import delimited_sheets
from apps.formats.tables.grid import looks_like_grid, read_grid
from apps.formats.tables.headers import Role
from apps.formats.tables.json_rows import json_sheets, looks_like_json
from apps.formats.tables.preview import TablePreview
from apps.formats.tables.row_layouts import read_queries, read_runs
from apps.formats.tables.table import Table
from apps.formats.tables.time_series import read_series

_LAYOUTS = {"runs": read_runs, "grid": read_grid, "queries": read_queries, "series": read_series}
_CHOICES = {"layout": TABLE_LAYOUTS, "better": ("higher", "lower"), "decimal": ("point", "comma")}
_FENCE = re.compile(r"^```\w*$", re.M)  # left by pasting from Markdown
_PREVIEW_ROWS = 8
_PREVIEW_CHARS = 200
_FAULTS_PER_RUN = 20


@dataclass(frozen=True)
class TableReading:
    runs: tuple[ParsedRun, ...]
    problems: tuple[FileProblem, ...]
    preview: TablePreview


def read_tables(path: str, text: str, options: ReadOptions, limits: Limits) -> TableReading | None:
    """None when the text holds no table."""
    if kind := bystander_kind(path, text):
        raise Unreadable(f"is {kind}, not a benchmark's result")
    if "```" in text:
        text = _FENCE.sub("", text)
    sheets = json_sheets(text, limits) if looks_like_json(text) else delimited_sheets(text, limits)
    runs: list[ParsedRun] = []
    problems: list[FileProblem] = []
    shown = None
    for sheet in sheets:
        table = Table(sheet, options, limits)
        shown = shown or table
        try:
            runs += _read(table)
            table.check_run_count(len(runs))
        except Unreadable as error:
            shown = shown if problems else table
            problems.append(error.problem(path))
            if len(runs) > limits.runs:
                runs = []
                break
    if shown is None:
        return None
    rows = tuple(
        tuple(cell[:_PREVIEW_CHARS] for cell in row.cells) for row in shown.sheet.rows[:_PREVIEW_ROWS]
    )
    return TableReading(
        runs=tuple(replace(run, paths=(path,), position=position) for position, run in enumerate(runs)),
        problems=tuple(dict.fromkeys(problems)),
        preview=TablePreview(path, tuple(shown.sheet.columns), rows, shown.chosen),
    )


def _layout(table: Table) -> str:
    for field, choices in _CHOICES.items():
        if (value := getattr(table.options, field)) and value not in choices:
            raise Unreadable(
                f"cannot be read with `{field}` set to “{value}”; use {' or '.join(choices)}", field
            )
    if table.options.layout:
        return table.options.layout
    if len(table.with_role(Role.QUERY)) > 1 and not table.with_role(Role.RATE):
        return "queries"
    if looks_like_series(table):
        return "series"
    return "grid" if looks_like_grid(table) else "runs"


def _read(table: Table) -> list[ParsedRun]:
    found = []
    if table.sheet.rows:
        table.chosen["layout"] = layout = _layout(table)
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
