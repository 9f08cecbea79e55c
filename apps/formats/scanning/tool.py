"""What the `reader` module of a tool's package provides."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from apps.formats.files.documents import Document, Unreadable
from apps.formats.model import ParsedRun
from apps.formats.scanning.clock import StartClock
from apps.formats.scanning.lines import LogLine
from apps.formats.scanning.notes import Notes
from apps.formats.scanning.stretches import Stretch


class ParserDraft(ABC):
    """A run while it is being read, or part of one that another file may complete."""

    def __init__(self, first_line: int) -> None:
        self.first_line = first_line
        self.paths: list[str] = []
        self.notes = Notes()
        self.clock = StartClock()

    @abstractmethod
    def build(self) -> ParsedRun | None:
        """Returns the finished run, or None if this turned out not to be one."""


class Parser(ABC):
    """Reads one tool's lines, and ignores all others."""

    # Set once a line has shown that the file is this tool's. It is the report on a file without runs.
    without_runs: Unreadable | None = None

    @abstractmethod
    def feed(self, line: LogLine) -> None: ...

    def feed_bulk(self, stretches: Sequence[Stretch]) -> bool:
        """Takes the interleaved stretches whole, or returns False to be fed their lines one by one."""
        return False

    @abstractmethod
    def finish(self) -> Sequence[ParserDraft]: ...


class LiveInterval(NamedTuple):
    """An interval of a run that is still going."""

    t_s: float
    rate: float
    unit: str


# What a tool keeps from one line of a live run to the next. It is stored as JSON.
ProgressState = dict[str, Any]


@dataclass(frozen=True)
class WholeFiles:
    """Files that hold nothing but the tool's rows, of which several may make one run."""

    group: Callable[[Sequence[Document]], list[list[Document]]]
    read: Callable[[Sequence[Document]], Sequence[ParserDraft]]


@dataclass(frozen=True)
class Tool:
    name: str  # as in its Facts
    parser: Callable[[], Parser]
    # No log of a run lacks them all. A monitor's output is searched for runs only if it has one.
    telltales: tuple[bytes, ...]
    # The parser is fed from the first block of a file that has a telltale, or else this if it is given.
    # Neither may hold a digit other than 0, since they are first looked for in the layouts of lines.
    signature: re.Pattern[bytes] | None = None
    # An expression for phrases that the tool prints at the very start of a line.
    openings: str | None = None
    # Also given the moment at which the line appeared, which serves where the tool prints no time.
    progress: Callable[[LogLine, ProgressState, float], LiveInterval | None] = lambda line, memory, stamp_s: (
        None
    )
    # Expressions for what a viewer may see: fixed words and numbers, and nothing open-ended.
    # Those for results meet single spaces, and must take any digit for any other.
    result_lines: tuple[str, ...] = ()
    number_rows: tuple[str, ...] = ()  # having no words, these count only as whole lines
    error_phrases: tuple[str, ...] = ()
    # Given a workload and a command line: whether some other word may have been taken for the workload.
    is_stray_workload: Callable[[str, str], bool] = lambda workload, command_line: False
    whole_files: WholeFiles | None = None
    # Given the tool's drafts from one directory, or from all, merges those that are parts of one run.
    join: Callable[[Sequence[ParserDraft]], Sequence[ParserDraft]] = list
    joins_across_folders: bool = False

    def may_be_in(self, data: bytes) -> bool:
        if self.signature:
            return bool(self.signature.search(data))
        return any(word in data for word in self.telltales)
