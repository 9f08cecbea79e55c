"""What the collectors hand to the rest of BenchHub."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

HISTORY_BUDGET_S = 240

FailureKind = Literal[
    "password",
    "privilege",
    "refused",
    "timeout",
    "host-key",
    "tls",
    "unreachable",  # no such name, or no route
    "forbidden",  # an address that BenchHub does not call
    "disconnected",
    "reply",  # an answer that cannot be used
]


@dataclass(frozen=True)
class PollSample:
    """The metrics of one poll, with its counters already turned into rates."""

    taken_at: float  # epoch seconds
    metrics: Mapping[str, float]  # finite; a rate covers the time since the poll before
    variables: Mapping[str, str] | None = None
    warnings: tuple[str, ...] = ()


@dataclass
class ExporterHistory:
    """The past samples that a Prometheus server holds of a machine, or of one of its databases."""

    instance: str  # a database's exporter; empty for the machine
    samples: list[tuple[float, dict[str, float]]] = field(default_factory=list)
    unanswered: list[tuple[float, float]] = field(default_factory=list)
    step_s: float | None = None  # set where scrapes were skipped


class PollFailed(Exception):
    """A source could not be read. Neither the text nor the remedy holds a secret."""

    def __init__(self, kind: FailureKind, detail: str, remedy: str | None = None) -> None:
        super().__init__(kind, detail, remedy)
        self.kind = kind
        self.detail = detail
        self.remedy = remedy

    def __str__(self) -> str:
        return self.detail


class BadSource(ValueError):
    """A URL or an option that cannot work. The text repeats neither."""


@dataclass(frozen=True)
class SourceInfo:
    """What a source's URL and options say about it, without their secrets."""

    kind: str
    display_url: str
    instance: str
    is_database: bool
    is_local: bool  # means something only on one machine: proc:// and Unix sockets
    has_slow_part: bool
    min_interval_s: int = 1  # polling more often brings nothing new
    selection: tuple[str, ...] = ()  # the options that choose what is read at that address


@dataclass(frozen=True)
class Option:
    name: str
    help: str
    secret: bool = False
    multiline: bool = False
    choices: tuple[str, ...] = ()


@dataclass(frozen=True)
class SourceKind:
    """A kind of source: its URL scheme, its options and the class that reads it."""

    scheme: str
    title: str
    example_url: str
    reader: str  # "module:class", imported on first use because the drivers are slow to load
    default_port: int | None = None
    options: tuple[Option, ...] = ()
    aliases: tuple[str, ...] = ()
    is_database: bool = False
    has_slow_part: bool = False
    has_history: bool = False  # runs ask it for their span
    user_is_secret: bool = False
    min_interval_s: int = 1
