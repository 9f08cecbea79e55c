"""Reads an upload: `unpack` makes Documents of its files, and `read` hands each to its reader."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Protocol

from apps.formats.configuration import attach_configurations, read_configuration
from apps.formats.design.description import Design
from apps.formats.files.documents import (
    Document,
    FileProblem,
    NonResult,
    NonResultKind,
    NotAResult,
    Skipped,
    Unreadable,
    internal_error,
)
from apps.formats.files.unpacking import Unpacked, unpack
from apps.formats.limits import DEFAULT_LIMITS, Limits
from apps.formats.logs import may_hold_log, read_logs
from apps.formats.model import ParsedRun
from apps.formats.names.bounds import bounded
from apps.formats.names.run_naming import name_runs, with_start
from apps.formats.options import ReadOptions
from apps.formats.parallel import SERIAL, ForkPool
from apps.formats.refusals.damage import remains_of_result, with_lost_results
from apps.formats.refusals.non_results import by_kind, known_non_result, script_or_note
from apps.formats.scanning.lines import visible
from apps.formats.scanning.recording import as_recorded, read_script
from apps.formats.series.merging import merge_clients
from apps.formats.sizes import size_text
from apps.formats.tables.evidence import names_results
from apps.formats.tables.reader import TablePreview, read_tables
from apps.formats.tables.summaries import LogResults
from apps.formats.tools import tool_titles

__all__ = ["TablePreview", "TelemetryReader", "Unpacked", "UploadReading", "read", "unpack"]

# A dump of MariaDB's status can be 600 kB wide, and its first telling line may come late.
_HEAD_CHARS = 200_000
_ACCEPTED = (
    f"BenchHub reads the output of {tool_titles()}, tables with a header row as CSV, TSV, xlsx "
    "or JSON, and my.cnf, postgresql.conf or SHOW VARIABLES beside them, as well as the output of vmstat, "
    "iostat, dstat, sar, mpstat and mysqladmin, dumps of /proc/meminfo, a server's log and a CSV of metrics"
)

Configurations = Mapping[str, Mapping[str, str]]  # path -> settings


@dataclass(frozen=True)
class UploadReading:
    runs: tuple[ParsedRun, ...]
    problems: tuple[FileProblem, ...]
    configurations: Configurations
    tables: tuple[TablePreview, ...]
    # The files that are no results. Where there is no run at all, they are among the problems instead.
    non_results: tuple[NonResult, ...] = ()
    # The runs before they were named; how they then were; and what the experiment is to remember of it.
    unnamed: tuple[ParsedRun, ...] = ()
    design: Design | None = None
    naming: Mapping[str, Any] | None = None

    @property
    def skipped(self) -> tuple[Skipped, ...]:
        return by_kind(self.non_results)


class TelemetryReader(Protocol):
    """Reads what was recorded beside the runs, and keeps it. `apps.recordings` has one."""

    def kind_of(self, path: str, head: str) -> str | None:
        """Returns the kind of telemetry that the file is, if any, going by its name and its beginning."""

    def parse(self, kinds: Mapping[Document, str], pool: ForkPool, on_read: Callable[[str], None]) -> None:
        """Parses files of those kinds, for `take`. `on_read` is called with each one's path."""

    def take(self, document: Document) -> None:
        """Keeps what a parsed file holds. Raises Unreadable."""

    def take_metrics(self, document: Document, head: str, *, beside_results: bool) -> bool:
        """Reads the metrics in a table over time, and returns whether there were any."""

    def attach(self, runs: Sequence[ParsedRun], configurations: Configurations) -> Collection[str]:
        """Gives the runs what it has read, and returns the paths of the files that belong to none."""


def read(
    documents: Sequence[Document],
    options: ReadOptions,
    limits: Limits = DEFAULT_LIMITS,
    *,
    telemetry: TelemetryReader | None = None,
    refused: Sequence[FileProblem] = (),
    on_progress: Callable[[int], None] = lambda _: None,
    pool: ForkPool = SERIAL,
) -> UploadReading:
    """Reads, names and returns an upload's runs, with a report on every file that gave nothing.

    `refused` are the problems of `unpack`, which are sorted into faults and non-results with the rest.
    `on_progress` is called with how many of the documents are done.
    Raises ValueError for a pattern that `check_pattern` refuses.
    """
    found = _Dispatcher(options, limits, telemetry, on_progress)
    found.read(documents, pool)
    reports = with_lost_results([*refused, *found.reports], {run.paths[0] for run in found.runs})
    if len(found.runs) > limits.runs:
        refusal = Unreadable(f"takes the upload past the limit of {limits.runs:,} runs")
        reports, found.runs = [*refused, refusal.problem(found.runs[limits.runs].paths[0])], []
        found.configurations, telemetry = {}, None

    order = {document.path: index for index, document in enumerate(documents)}
    runs = sorted(found.runs, key=lambda run: (order[run.paths[0]], run.position))
    unnamed = attach_configurations(runs, found.configurations)
    reports += _unused_configurations(unnamed, found.configurations)
    reports = _without_left_out(reports, unnamed, options)
    placement = name_runs(unnamed, options)
    placed = placement.placed
    runs, unmerged = merge_clients(placed, options) if options.merge else ([item.run for item in placed], [])
    if options.recording:
        runs = as_recorded(runs, options.recording)
    if options.started_at:
        runs = with_start(runs, options.started_at)
    runs = [bounded(run, limits) for run in runs]
    reports += [*placement.problems, *unmerged]
    if telemetry:
        alone = NotAResult(
            "is telemetry, but no run with a duration came with it. Upload it with the run's log",
            NonResultKind.LONE_TELEMETRY,
        )
        # The telemetry of a run that is not imported must not fall to its neighbours.
        imported = {item.run.paths[0] for item in placed}
        others = [run for run in unnamed if run.paths[0] not in imported]
        reports += map(alone.problem, telemetry.attach([*runs, *others], found.configurations))
    reading = UploadReading(
        tuple(runs), (), found.configurations, tuple(found.tables), unnamed=tuple(unnamed)
    )
    return _with_reports(replace(reading, design=placement.design, naming=placement.naming), reports)


def _without_left_out(
    reports: list[FileProblem], runs: Sequence[ParsedRun], options: ReadOptions
) -> list[FileProblem]:
    """Drops the reports on files that are left out, and adds one for each such path that is not there."""
    unwanted = set(options.leave_out)
    present = {*(report.path for report in reports), *(run.paths[0] for run in runs)}
    absent = Unreadable("is in `leave_out`, but the upload has no run with that path", "leave_out")
    kept = [report for report in reports if report.path not in unwanted]
    if runs and all(run.paths[0] in unwanted for run in runs):
        kept.append(
            Unreadable("is left out like all the other runs, so nothing is imported", "leave_out").problem(
                runs[0].paths[0]
            )
        )
    return kept + [absent.problem(path) for path in sorted(unwanted - present)]


def _with_reports(reading: UploadReading, reports: Sequence[FileProblem]) -> UploadReading:
    """Sorts the reports into problems and non-results. If there is no run, all of them are problems."""
    if not reading.runs:
        return replace(
            reading, problems=tuple(FileProblem(one.path, one.detail, one.field) for one in reports)
        )
    reading = replace(
        reading,
        problems=tuple(one for one in reports if not isinstance(one, NonResult)),
        non_results=tuple(one for one in reports if isinstance(one, NonResult)),
    )
    # One skipped table of each sort is enough to choose its columns from.
    skipped = {one.path for one in reading.non_results}
    samples = {kind.paths[0] for kind in reading.skipped}
    tables = [table for table in reading.tables if table.path not in skipped]
    return replace(reading, tables=(*tables, *(table for table in reading.tables if table.path in samples)))


class _Dispatcher:
    """Offers a file to the readers of logs, telemetry, configurations and tables, until one takes it."""

    def __init__(
        self,
        options: ReadOptions,
        limits: Limits,
        telemetry: TelemetryReader | None,
        on_progress: Callable[[int], None],
    ) -> None:
        self._options, self._limits, self._telemetry = options, limits, telemetry
        self._on_progress = on_progress
        self._done: set[str] = set()
        self.runs: list[ParsedRun] = []
        self.reports: list[FileProblem] = []
        self.configurations: dict[str, Mapping[str, str]] = {}
        self.tables: list[TablePreview] = []
        self._series_without_results: list[Document] = []

    def read(self, documents: Sequence[Document], pool: ForkPool) -> None:
        telemetry = self._telemetry
        sniffed = dict(zip(documents, pool.map(self._sniff, documents), strict=True))
        monitors = {one: kind for one, (kind, _) in sniffed.items() if kind}
        logs = read_logs([one for one, (_, may_be_log) in sniffed.items() if may_be_log], self._count, pool)
        self.runs += logs.runs
        logged = LogResults(logs.runs, self._options)
        with_runs = {path for run in logs.runs for path in run.paths}
        failures = {problem.path: problem for problem in logs.problems}
        if telemetry and len(self.runs) <= self._limits.runs:
            kinds = {one: kind for one, kind in monitors.items() if one.path not in with_runs}
            telemetry.parse(kinds, pool, self._count)
        for document in documents:
            if len(self.runs) > self._limits.runs:
                return
            failure = failures.get(document.path)
            with self._reporting(document):
                if document.path in with_runs:
                    self.reports += [failure] if failure else []
                elif telemetry and document in monitors:
                    telemetry.take(document)
                # A note that quotes a tool's banner is no damaged log.
                elif failure and not script_or_note(document.path, _head(document)):
                    self.reports.append(failure)
                else:
                    self._read_text(document, logged)
            self._count(document.path)
        if telemetry and self.runs:
            self._take_metrics(telemetry)

    def _sniff(self, document: Document) -> tuple[str | None, bool]:
        """Returns the kind of telemetry that a file looks like, and whether it may be a log."""
        kind = self._telemetry.kind_of(document.path, _head(document)) if self._telemetry else None
        # A log may quote /proc/meminfo or the server's status, and is a log all the same.
        return kind, not kind or may_hold_log(document)

    def _count(self, path: str) -> None:
        self._done.add(path)
        self._on_progress(len(self._done))

    def _read_text(self, document: Document, logged: LogResults) -> None:
        path, recording = document.path, self._options.recording
        if recording and path == recording["path"]:
            script = read_script(document, self._limits)
            self.runs += script.runs
            self.reports += script.problems
            return
        size_bytes = document.location.stat().st_size
        is_too_large = size_bytes > self._limits.table_bytes
        text = _head(document) if is_too_large else document.location.read_text("utf-8", "replace")
        if not text.strip():
            raise NotAResult("is empty", NonResultKind.EMPTY)
        if (damage := remains_of_result(path, text)) and not script_or_note(path, text):
            raise damage
        may_configure = not is_too_large and size_bytes <= self._limits.configuration_bytes
        if may_configure and (settings := read_configuration(path, text)) is not None:
            self.configurations[path] = settings
        elif non_result := known_non_result(path, text):
            raise non_result
        elif is_too_large:
            limit = size_text(self._limits.table_bytes)
            cause = f"is not a known log, and is over the {limit} that a table may have"
            raise Unreadable(cause) if names_results(text) else NotAResult(cause, NonResultKind.OTHER_TEXT)
        else:
            self._read_tables(document, text, logged)

    def _read_tables(self, document: Document, text: str, logged: LogResults) -> None:
        tables = read_tables(document.path, text, self._options, self._limits, logged)
        if tables is None:
            raise NotAResult(f"is not recognised. {_ACCEPTED}", NonResultKind.OTHER_TEXT)
        self.runs += tables.runs
        self.reports += tables.problems
        self.tables.append(tables.preview)
        if tables.may_hold_metrics:
            self._series_without_results.append(document)
        elif self._telemetry and any(run.intervals for run in tables.runs):
            self._telemetry.take_metrics(document, text[:_HEAD_CHARS], beside_results=True)

    def _take_metrics(self, telemetry: TelemetryReader) -> None:
        """Beside runs, a table over time in which nothing is a result holds metrics, whatever their names."""
        taken = {
            document.path
            for document in self._series_without_results
            if telemetry.take_metrics(document, _head(document), beside_results=False)
        }
        self.reports = [report for report in self.reports if report.path not in taken]
        self.tables = [table for table in self.tables if table.path not in taken]

    @contextmanager
    def _reporting(self, document: Document) -> Iterator[None]:
        """Turns whatever goes wrong with one file into a report on it, and spares the rest."""
        try:
            yield
        except Unreadable as error:
            self.reports.append(error.problem(document.path))
        except Exception as error:
            self.reports.append(internal_error(error, document.path).problem(document.path))


def _head(document: Document) -> str:
    with document.location.open(encoding="utf-8", errors="replace") as text:
        return visible(text.read(_HEAD_CHARS))


def _unused_configurations(runs: Sequence[ParsedRun], configurations: Configurations) -> list[FileProblem]:
    used = {path for run in runs for path in run.configuration_paths}
    unused = NotAResult(
        "is a configuration, but there is no run beside or below it", NonResultKind.LONE_CONFIGURATION
    )
    return [unused.problem(path) for path in configurations if path not in used]
