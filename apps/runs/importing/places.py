"""Keeps some of a worker's processes free for small uploads.

A compressed file shows its size only as it is unpacked. So every import starts as a small one, and one that
outgrows that takes one of a few places for large imports, or goes back into the queue to wait for one.
"""

import fcntl
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import IO

from apps.formats.limits import MIB

SMALL_BYTES = 8 * MIB
SMALL_FILES = 200
SMALL_RUNS = 500


class NoPlace(Exception):
    """The upload is large, and so are enough of those being imported."""


@dataclass(frozen=True)
class _Places:
    # A place is a lock on one byte of this file, which the system frees when its process dies.
    file: IO[bytes]
    count: int


_places: _Places | None = None


def limit_large_imports(count: int) -> None:
    """For this process and those that it forks afterwards."""
    global _places
    _places = _Places(tempfile.TemporaryFile(), count)  # noqa: SIM115


class Turn:
    """One import's hold on a worker."""

    def __init__(self) -> None:
        self.is_large = False

    def watch(self, size_bytes: int = 0, files: int = 0, runs: int = 0) -> None:
        if size_bytes > SMALL_BYTES or files > SMALL_FILES or runs > SMALL_RUNS:
            self.take_place()

    def take_place(self) -> None:
        """Raises NoPlace."""
        if _places is None or self.is_large:
            return
        for place in range(_places.count):
            with suppress(BlockingIOError, PermissionError):
                fcntl.lockf(_places.file, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, place)
                self.is_large = True
                return
        raise NoPlace


@contextmanager
def turn() -> Iterator[Turn]:
    try:
        yield Turn()
    finally:
        if _places:
            fcntl.lockf(_places.file, fcntl.LOCK_UN)
