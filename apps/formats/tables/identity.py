"""Reads which run a row is: its variant, workload, concurrency, labels and start."""

import re
from collections.abc import Collection
from datetime import datetime

from apps.formats.disclosure.settings import is_secret_name
from apps.formats.files.documents import Unreadable
from apps.formats.model import ParsedRun
from apps.formats.tables.headers import MEASURES, ColumnRole
from apps.formats.tables.moments import parse_moment
from apps.formats.tables.numbers import is_blank, parse_count
from apps.formats.tables.passwords import is_masked
from apps.formats.tables.setup_tables import has_login
from apps.formats.tables.sheet import SheetRow
from apps.formats.tables.table import UploadedTable, listed

_START = re.compile(r"start(?:ed)?(?:_at|_time)?|date|date_?time|time_?stamp|time|ts|when")
# Text that describes a run without naming the thing under test.
_REMARK_COLUMN = re.compile(
    r"notes?|comments?|remarks?|description|extra|range|(?:.*_)?unit|status|ok|success|complete|url|file|path|command|cmd"
    r"|commit|sha|hash|author|user|password|id|.*_id|run|repeat|trial|iteration|batch|end.*|finished.*|.*_at|.*date"
)
_NAMES_VARIANT = re.compile(r"(?:.*_)?(?:version|release|build)|name|config(?:uration)?")
# What was tested comes first in a name, and its version next.
_NAME_ORDER = (
    re.compile(r"name|tool|engine|system|product|dbms|database|db|server"),
    re.compile(r"(?:.*_)?(?:version|release|build)"),
)
_FAILED = re.compile(
    r"fail(?:ed|ure)?|error|aborted|timeout|timed out|killed|crash(?:ed)?|incomplete|false|no", re.I
)


def concurrency_column(table: UploadedTable) -> int | None:
    if (asked := table.asked_for("concurrency_column")) is not None:
        return asked
    found = [
        column
        for column in table.with_role(ColumnRole.CONCURRENCY)
        if table.is_numeric[column] or parse_count(table.sheet.rows[0].cells[column])
    ]
    # Beside clients, threads are only the workers that drive them.
    clients = [column for column in found if re.search("client|concurrency", table.headers[column].key)]
    if len(found) > 1 and len(clients) != 1:
        names = listed(table.sheet.columns[column] for column in found)
        raise Unreadable(
            f"has several columns that could be the concurrency; set `concurrency_column` to one of {names}",
            "concurrency_column",
        )
    return next(iter(clients or found), None)


def _order_in_name(key: str) -> tuple[int, int, str]:
    """Returns the sort key of a name's part. It depends on the header alone, so moving a column keeps it.

    A short header tends to be the broader choice: `storage` before `innodb_flush_method`.
    """
    ranks = (rank for rank, names in enumerate(_NAME_ORDER) if names.fullmatch(key))
    return next(ranks, len(_NAME_ORDER)), len(key), key


class RunIdentifier:
    """Reads a run's names and labels from every column that is not among `results`."""

    def __init__(self, table: UploadedTable, results: Collection[int], has_concurrency: bool = True) -> None:
        self._table = table
        headers = table.headers
        self.concurrency = concurrency_column(table) if has_concurrency else None
        variant = table.asked_for("variant_column")
        self._variant = next(iter(table.with_role(ColumnRole.VARIANT)), None) if variant is None else variant
        rest = [
            c for c in range(len(headers)) if c not in results and c not in (self.concurrency, self._variant)
        ]
        workloads = [column for column in rest if headers[column].role is ColumnRole.WORKLOAD]
        self._workloads = [c for c in workloads if headers[c].key == "workload"] or workloads
        self._start = next((c for c in rest if _START.fullmatch(headers[c].key)), None)
        self._labels = [column for column in rest if headers[column].key != "workload"]
        if self._variant is not None and headers[self._variant].role is not ColumnRole.VARIANT:
            self._labels.append(self._variant)
        self._has_login = has_login(table)
        self._naming = [self._variant] if self._variant is not None else [c for c in rest if self._names(c)]
        if table.options.naming is not None:  # an experiment without one has names in the columns' order
            for columns in (self._naming, self._workloads):
                columns.sort(key=lambda column: _order_in_name(headers[column].key))
        table.assumptions += [
            f"“{headers[column].text}” is masked as a password, so it tells no runs apart. "
            "If it holds no passwords, rename the column."
            for column in rest
            if is_masked(table.sheet, column) and not re.search("passw|pwd|secret", headers[column].key)
        ]
        self._above: dict[int, str] = {}
        if len(self._naming) == 1:
            table.chosen["variant_column"] = headers[self._naming[0]].text
        if self.concurrency is not None:
            table.chosen["concurrency_column"] = headers[self.concurrency].text

    @property
    def columns(self) -> list[int]:
        """Returns the columns whose cells tell one run from another."""
        fields = [] if self.concurrency is None else [self.concurrency]
        return [*fields, *self._naming, *self._workloads]

    def _names(self, column: int) -> bool:
        header = self._table.headers[column]
        if column in (self._start, *self._workloads) or header.text in self._table.sheet.context:
            return False
        if _REMARK_COLUMN.fullmatch(header.key) or header.role in MEASURES:
            return False
        if is_masked(self._table.sheet, column) or (self._has_login and is_secret_name(header.key)):
            return False
        # One phase for the whole file would give the runs of every such file one name.
        if header.key in ("phase", "stage") and len(set(self._table.sheet.cells(column))) == 1:
            return False
        return not self._table.is_numeric[column] or bool(_NAMES_VARIANT.fullmatch(header.key))

    def _name(self, row: SheetRow, column: int, is_required: bool) -> str:
        """Returns the cell, or the one above it if a required name is empty, as under a merged cell."""
        cell = row.cells[column]
        if cell:
            self._above[column] = cell
        elif is_required and (cell := self._above.get(column, "")):
            self._table.fault(
                row, f"“{self._table.headers[column].text}” is empty, so “{cell}” above is used"
            )
        return cell

    def run(self, row: SheetRow) -> ParsedRun:
        table = self._table
        names = [self._name(row, column, column in (0, self._variant)) for column in self._naming]
        workloads = [self._name(row, column, column == 0) for column in self._workloads]
        cells = dict(enumerate(row.cells)) | dict(
            zip(self._naming + self._workloads, names + workloads, strict=True)
        )
        labels = {
            table.headers[column].key or f"column_{column + 1}": table.label(cells[column])
            for column in self._labels
            if cells[column] and not (table.is_numeric[column] and is_blank(cells[column]))
        }
        status = next((labels[key] for key in ("status", "ok", "success", "complete") if key in labels), "")
        return ParsedRun(
            tool="table",
            variant="/".join(filter(None, [table.sheet.section, *names])) or None,
            workload="/".join(filter(None, workloads)) or None,
            concurrency=self._concurrency(row),
            labels=labels,
            started_at=self._started_at(row),
            complete=not _FAILED.fullmatch(status),
        )

    def _started_at(self, row: SheetRow) -> datetime | None:
        if self._start is None or is_blank(cell := row.cells[self._start]):
            return None
        moment = parse_moment(cell)
        # A column that is only called `time` may as well hold how long the run was.
        if moment is None and self._table.headers[self._start].key != "time":
            self._table.fault(row, f"“{cell[:60]}” gives no start time; write the date as 2024-05-01")
        return moment

    def _concurrency(self, row: SheetRow) -> int | None:
        if self.concurrency is None or is_blank(
            cell := self._name(row, self.concurrency, self.concurrency == 0)
        ):
            return None
        if (count := parse_count(cell)) is None:
            self._table.fault(row, f"“{cell[:60]}” is not a possible concurrency")
        return count
