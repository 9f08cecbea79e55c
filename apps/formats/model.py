"""The values that readers hand to the rest of BenchHub."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from apps.formats.options import ServerStatement

Column = NDArray[np.float64]

# Columns of equal length, NaN where a value is absent. Always `t_s` (the end of each interval in
# seconds since the run began, strictly rising; the first interval starts at 0 unless the run says
# otherwise in `series_start_s`) and `throughput`. The optional ones are in docs/formats.md.
Series = Mapping[str, Column]


@dataclass(frozen=True)
class Measure:
    value: float
    unit: str
    lower_is_better: bool = False


@dataclass(frozen=True)
class Statement:
    """One statement of a benchmark's script, as the tool timed it."""

    script: str | None
    sql: str
    latency_ms: float
    failures: int | None = None
    retries: int | None = None


@dataclass(frozen=True)
class Operation:
    """One kind of work in a run's mix: a transaction type, a request, a script or a statement."""

    name: str
    count: float | None = None  # of those that succeeded
    throughput: float | None = None
    throughput_unit: str | None = None
    latency_ms: dict[str, float] = field(default_factory=dict)
    errors: float | None = None
    # A part of a transaction, whose name is its SQL.
    is_statement: bool = False


@dataclass(frozen=True)
class Client:
    """One of the parallel clients of a merged run."""

    name: str
    series: Series


@dataclass(frozen=True)
class ParsedRun:
    """One execution of a benchmark. None stands for whatever the file does not say."""

    tool: str
    tool_version: str | None = None
    # The files it was read from, the main one first, and its place among that file's runs.
    paths: tuple[str, ...] = ()
    position: int = 0

    variant: str | None = None
    # The archive and folders that its variant leaves out. None when the upload itself names the variant.
    origin: str | None = None
    workload: str | None = None
    concurrency: int | None = None
    labels: Mapping[str, str] = field(default_factory=dict)
    # Which of the labels are from its path; and the batch that the path names.
    path_labels: tuple[str, ...] = ()
    batch: str | None = None
    command_line: str | None = None
    # What the tool or its command line says about the set-up, such as `scale` or `table-size`.
    options: Mapping[str, str] = field(default_factory=dict)
    # Paths of the configuration files that apply to this run, the nearest last.
    configuration_paths: tuple[str, ...] = ()

    started_at: datetime | None = None
    duration_s: float | None = None
    planned_duration_s: float | None = None
    target_rate: float | None = None
    complete: bool = False
    # The tool's own words, when an error cut the run short.
    error: str | None = None

    throughput: float | None = None
    throughput_unit: str | None = None
    # Keys: `min`, `avg`, `max`, `stddev` and percentiles such as `p95` and `p99.9`.
    latency_ms: Mapping[str, float] = field(default_factory=dict)
    # Every further measure. A run may have only these, as a row of query times does.
    measures: Mapping[str, Measure] = field(default_factory=dict)

    series: Series | None = None
    # Where the first interval begins, for a log whose start is missing.
    series_start_s: float = 0.0
    clients: tuple[Client, ...] = ()
    # Pairs of a bucket's latency in ms and its count.
    histogram: tuple[tuple[float, int], ...] = ()
    operations: tuple[Operation, ...] = ()
    statements: tuple[Statement, ...] = ()
    server_statements: tuple[ServerStatement, ...] = ()
    warnings: tuple[str, ...] = ()

    @property
    def intervals(self) -> int:
        return 0 if self.series is None else len(self.series["t_s"])
