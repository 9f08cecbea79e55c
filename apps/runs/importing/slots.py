"""Tracks an import's progress, and limits large imports so that a worker stays free for small ones.

A file shows its size only as it is unpacked, and its cost only as it is read. So every import starts as a
small one, and one that outgrows that takes one of a few slots for large imports, or goes back into the
queue to wait for one.
"""

import fcntl
import itertools
import signal
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from types import FrameType
from typing import IO, TypedDict, TypeVar

from apps.formats.limits import MIB
from apps.formats.parallel import ForkPool, usable_cores

SMALL_BYTES = 8 * MIB
SMALL_FILES = 200
SMALL_RUNS = 500
SMALL_CPU_S = 2.0
CHECK_EVERY_CPU_S = 0.05
# An exception at an arbitrary point of these could leave a lock held or a connection half used.
UNINTERRUPTIBLE = {"concurrent", "threading", "logging", "django", "kombu", "redis"}

Item = TypeVar("Item")
Result = TypeVar("Result")


class ImportProgress(TypedDict):
    stage: str
    done: int | None
    total: int | None
    unit: str | None  # what is counted: "file" or "run"


class NoFreeSlot(BaseException):
    """The upload is large, and every slot for large imports is taken.

    It is not an Exception, which a reader would take for a fault in its file.
    """


@dataclass(frozen=True)
class _Slots:
    # A slot is a lock on one byte of this file, which the system frees when its process dies.
    file: IO[bytes]
    count: int


_slots: _Slots | None = None


def limit_large_imports(count: int) -> None:
    """Allows `count` large imports at a time, in this process and those that it forks afterwards."""
    global _slots
    _slots = _Slots(tempfile.TemporaryFile(), count)  # noqa: SIM115


class ImportJob:
    """One import's progress, process pool and slot."""

    def __init__(self) -> None:
        self.is_large = False
        # Called with the progress, often. It may raise, to stop the work.
        self.listener: Callable[[ImportProgress], None] = lambda _: None
        self._progress = ImportProgress(stage="unpacking", done=None, total=None, unit=None)

    @property
    def pool(self) -> ForkPool:
        """The import's process pool.

        It has one process without a slot, since `timed` counts only that one.
        """
        return ForkPool(usable_cores() if self.is_large else 1, lambda: self.listener(self._progress))

    def report(
        self, stage: str, done: int | None = None, total: int | None = None, unit: str | None = None
    ) -> None:
        self._progress = ImportProgress(stage=stage, done=done, total=total, unit=unit)
        self.listener(self._progress)

    def counting(self, stage: str, items: Sequence[Item], unit: str) -> Iterator[Item]:
        """Yields the items, and reports how many of them are done."""
        for done, item in enumerate(items):
            self.report(stage, done, len(items), unit)
            yield item
        self.report(stage, len(items), len(items), unit)

    def spread(
        self, stage: str, work: Callable[[Item], Result], items: Sequence[Item], unit: str
    ) -> list[Result]:
        """Works on the items in its pool, and reports how many of them are done."""
        done = itertools.count(1)
        self.report(stage, 0, len(items), unit)
        return self.pool.map(work, items, lambda *_: self.report(stage, next(done), len(items), unit))

    def watch(self, size_bytes: int = 0, files: int = 0, runs: int = 0) -> None:
        """Takes a slot if the upload is that large. `files` is the number unpacked so far."""
        if files:
            self.report("unpacking", files, unit="file")
        if size_bytes > SMALL_BYTES or files > SMALL_FILES or runs > SMALL_RUNS:
            self.take_slot()

    def take_slot(self) -> None:
        """Takes a slot for large imports, or raises NoFreeSlot."""
        if _slots is None or self.is_large:
            return
        for slot in range(_slots.count):
            with suppress(BlockingIOError, PermissionError):
                fcntl.lockf(_slots.file, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, slot)
                self.is_large = True
                return
        raise NoFreeSlot

    def timed(self, work: Callable[[], Result]) -> Result:
        """Does work that is safe to abandon, and takes a slot once that has cost SMALL_CPU_S.

        Raises NoFreeSlot and calls the listener from a signal, so that no reader has to check the time or
        look for a cancel. Needs the main thread.
        """
        if _slots is None:
            return work()
        spent_s, checked_s = 0.0, time.process_time()

        def check(_: int, frame: FrameType | None) -> None:
            nonlocal spent_s, checked_s
            before_s, checked_s = checked_s, time.process_time()
            packages = _packages_at_work(frame)
            if "importlib" in packages:  # what a new process loads is no cost of this upload
                return
            spent_s += checked_s - before_s
            # With none at work, the work is over, and an exception would leave the timer running.
            if packages and packages.isdisjoint(UNINTERRUPTIBLE):
                if spent_s > SMALL_CPU_S:
                    self.take_slot()
                self.listener(self._progress)

        signal.signal(signal.SIGPROF, check)
        signal.siginterrupt(signal.SIGPROF, False)
        try:
            signal.setitimer(signal.ITIMER_PROF, CHECK_EVERY_CPU_S, CHECK_EVERY_CPU_S)
            return work()
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
            signal.signal(signal.SIGPROF, signal.SIG_IGN)  # by default, a late one would end the process


def _packages_at_work(innermost: FrameType | None) -> set[str]:
    """Returns the packages on the stack, from `ImportJob.timed` inwards."""
    packages = set()
    for frame, _ in traceback.walk_stack(innermost):
        if frame.f_code is ImportJob.timed.__code__:
            break
        packages.add(frame.f_globals.get("__name__", "").partition(".")[0])
    return packages


@contextmanager
def import_job() -> Iterator[ImportJob]:
    """Yields a new job, and frees its slot afterwards."""
    try:
        yield ImportJob()
    finally:
        if _slots:
            fcntl.lockf(_slots.file, fcntl.LOCK_UN)
