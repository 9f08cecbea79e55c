"""The files of an upload on their way to a parser, and the errors that reading them can raise."""

import logging
from contextlib import AbstractContextManager
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import IO, Protocol


class UploadSource(Protocol):
    """A file as the user gave it: perhaps an archive, compressed, or in UTF-16."""

    @property
    def path(self) -> str:
        """The user's name for it, with its folders; never used on disk."""

    def open(self) -> AbstractContextManager[IO[bytes]]: ...


@dataclass(frozen=True)
class SourceFile:
    """A Source that lies on disk."""

    path: str
    location: Path

    def open(self) -> IO[bytes]:
        return self.location.open("rb")


@dataclass(frozen=True)
class Document:
    """One text file in UTF-8 with LF line ends and its passwords masked. This is what is kept."""

    path: str
    location: Path


@dataclass(frozen=True)
class FileProblem:
    path: str
    detail: str  # a sentence that names the file and the cause
    field: str | None = None  # the upload field that would settle it


class NonResultKind(Enum):
    """The kinds of file that hold no results."""

    SHELL_SCRIPT = "shell-script"
    SCRIPT = "script"
    NOTE = "note"
    SERVER_LOG = "server-log"
    LOAD_LOG = "load-log"
    MONITOR_OUTPUT = "monitor-output"
    MONITOR_SNAPSHOT = "monitor-snapshot"
    STATUS_DUMP = "status-dump"
    EMPTY = "empty"
    BINARY = "binary"
    LONE_CONFIGURATION = "lone-configuration"
    LONE_TELEMETRY = "lone-telemetry"
    LONE_PROFILE = "lone-profile"
    UNREAD_TOOL = "unread-tool"
    DOUBTFUL_TABLE = "doubtful-table"
    OTHER_TEXT = "other-text"


@dataclass(frozen=True, kw_only=True)
class NonResult(FileProblem):
    """A report that a file holds no results. It is no error if the upload has runs."""

    kind: NonResultKind
    example: str | None = None  # a value of `field`, or the name of a tool that is not read


@dataclass(frozen=True)
class Skipped:
    """The files of one kind that were skipped because they hold no results."""

    kind: str  # the value of a Kind
    detail: str  # one line for them all: "48 shell scripts skipped."
    paths: tuple[str, ...]
    field: str | None = None  # the upload field that would import them


class Unreadable(Exception):
    """One file cannot be read. The message continues the file's name: "is empty"."""

    def __init__(self, cause: str, field: str | None = None) -> None:
        super().__init__(cause)
        self.field = field

    def problem(self, path: str) -> FileProblem:
        return FileProblem(path, f"{path} {self}.", self.field)


class NotAResult(Unreadable):
    """The file is sound, but no benchmark's result."""

    def __init__(
        self, cause: str, kind: NonResultKind, field: str | None = None, example: str | None = None
    ) -> None:
        super().__init__(cause, field)
        self.kind, self.example = kind, example

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), (str(self), self.kind, self.field, self.example)

    def problem(self, path: str) -> NonResult:
        return NonResult(path, f"{path} {self}.", self.field, kind=self.kind, example=self.example)


def internal_error(error: Exception, path: str) -> Unreadable:
    """Logs a bug in a reader and returns it as one file's error, so that the other files are still read."""
    logging.getLogger(__name__).error("Reading %s failed", path, exc_info=error)
    return Unreadable(f"could not be read because of a fault in BenchHub ({type(error).__name__})")
