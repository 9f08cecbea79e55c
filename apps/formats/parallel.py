"""Spreads the work on many files or runs over the cores.

The processes are forked, so they inherit what they work on, and only results are pickled. The standard
library's pools refuse to start in a Celery worker, and cannot end work that has been cancelled.
"""

import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, Pipe, wait
from typing import TypeVar, cast

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_PROCESSES = 4  # each needs the memory of the file that it reads
# Less work is not worth a process. And what it has imported and compiled, the processes inherit.
FORK_AFTER_S = 0.05
BATCHES_PER_PROCESS = 32
WAKE_EVERY_S = 0.25


def usable_cores() -> int:
    """Returns how many processes are worth starting. Only on Linux is it safe to use NumPy after a fork."""
    return min(len(os.sched_getaffinity(0)), MAX_PROCESSES) if sys.platform == "linux" else 1


@dataclass(frozen=True)
class ForkPool:
    processes: int = 1
    # Called again and again while the processes work. It may raise, to stop them.
    on_wait: Callable[[], None] = lambda: None

    def map(
        self,
        work: Callable[[Item], Result],
        items: Sequence[Item],
        on_done: Callable[[Item, Result], None] = lambda *_: None,
    ) -> list[Result]:
        """Returns the results in order. `work` must change nothing, and must not use the database.

        What fails in another process is done again in this one, so errors are those of a plain loop.
        """
        results: dict[int, Result] = {}

        def keep(index: int, result: Result) -> None:
            results[index] = result
            on_done(items[index], result)

        fork_at = time.monotonic() + FORK_AFTER_S
        may_fork = self.processes > 1
        for index, item in enumerate(items):
            if may_fork and time.monotonic() >= fork_at and index < len(items) - 1:
                may_fork = False
                self._spread(lambda at: work(items[at]), range(index, len(items)), keep)
            if index not in results:
                keep(index, work(item))
        return [results[index] for index in range(len(items))]

    def beside(self, work: Callable[[], Result], meanwhile: Callable[[], object]) -> Result:
        """Returns the result of `work`, which another process does while this one does `meanwhile`."""
        with _forked(lambda _: work()) if self.processes > 1 else nullcontext() as process:
            if process:
                process.send([0])
            meanwhile()
            if process:
                with suppress(EOFError, ConnectionError):  # it has failed, and this one will show why
                    return cast(Result, process.recv()[0])
        return work()

    def _spread(
        self, work: Callable[[int], Result], todo: range, keep: Callable[[int, Result], None]
    ) -> None:
        """Hands batches to whichever process is free, until all are done or every process has died."""
        size = max(len(todo) // (self.processes * BATCHES_PER_PROCESS), 1)
        batches = (todo[first : first + size] for first in range(0, len(todo), size))
        busy: dict[Connection, range] = {}

        def assign(process: Connection) -> None:
            if batch := next(batches, None):
                with suppress(ConnectionError):  # it has died
                    process.send(batch)
                    busy[process] = batch

        with ExitStack() as stack:
            for _ in todo[: self.processes]:
                if process := stack.enter_context(_forked(work)):
                    assign(process)
            while busy:
                self.on_wait()
                for process in cast(list[Connection], wait(busy, WAKE_EVERY_S)):
                    batch = busy.pop(process)
                    try:
                        results = process.recv()
                    except Exception:  # it has died, or its results cannot be unpickled
                        continue
                    assign(process)
                    for index, result in zip(batch, results, strict=True):
                        keep(index, result)


SERIAL = ForkPool()


@contextmanager
def _forked(work: Callable[[int], object]) -> Iterator[Connection | None]:
    """Forks a worker and yields the connection to it, or None if the fork fails."""
    (ours, theirs), (parent_alive, parent_watched) = Pipe(), Pipe()
    with ours, theirs, parent_alive, parent_watched:
        try:
            pid = os.fork()
        except OSError:
            pid = None
        if pid == 0:
            try:
                parent_alive.close()
                _serve(work, theirs, parent_watched)
            finally:
                os._exit(1)  # without the parent's clean-up, which would remove its files
        theirs.close()
        try:
            yield ours if pid else None
        finally:
            if pid:
                with suppress(ProcessLookupError, ChildProcessError):  # where SIGCHLD is ignored
                    os.kill(pid, signal.SIGKILL)
                    os.waitpid(pid, 0)


def _serve(work: Callable[[int], object], requests: Connection, parent: Connection) -> None:
    def end_with_parent() -> None:
        wait([parent])
        os._exit(1)

    gc.freeze()  # or collecting would copy every page that it shares with the parent
    threading.Thread(target=end_with_parent, daemon=True).start()
    while True:
        requests.send([work(index) for index in requests.recv()])
