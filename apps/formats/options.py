"""What the user says about an upload. Most attributes are the upload field of the same name."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NotRequired, TypedDict

MAX_SERVER_STATEMENTS = 50


class ServerStatement(TypedDict):
    """What the server's own statistics gained for one statement while a command ran."""

    sql: str  # without its literals
    calls: int
    time_ms: float  # of all calls


class RecordedCommand(TypedDict):
    """What `benchhub run` knows of a command, beyond its output."""

    path: str  # of the output
    command_line: str
    tool_version: str | None
    hardware: str | None
    ending: str  # "exited", or one of recording.ENDINGS
    exit_code: int | None
    server_statements: NotRequired[list[ServerStatement]]
    hint: NotRequired[str | None]  # why statements are missing


@dataclass(frozen=True)
class ReadOptions:
    variant: str | None = None
    workload: str | None = None
    concurrency: int | None = None
    labels: Mapping[str, str] = field(default_factory=dict)
    started_at: datetime | None = None
    pattern: str | None = None
    merge: bool = False
    leave_out: Collection[str] = ()
    recording: RecordedCommand | None = None  # set by the server for a live run

    # The experiment's slug, its variants, and what it remembers of their naming. None names by whole paths.
    experiment: str | None = None
    variants: Collection[str] = ()
    naming: Mapping[str, Any] | None = field(default_factory=dict)

    # For tables whose meaning their header does not settle.
    layout: str | None = None  # one of TABLE_LAYOUTS
    measure: str | None = None  # the column of the main result, or what a grid's cells hold
    unit: str | None = None
    better: str | None = None  # "higher" or "lower"
    variant_column: str | None = None
    concurrency_column: str | None = None
    time_column: str | None = None
    decimal: str | None = None  # "point" or "comma"


TABLE_LAYOUTS = ("runs", "grid", "queries", "series")
