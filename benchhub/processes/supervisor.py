"""Keeps the children of `benchhub serve` running, and leaves none behind."""

import ctypes
import gc
import logging
import os
import signal
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.context import ForkProcess

from setproctitle import setproctitle

logger = logging.getLogger(__name__)

GRACE_S = 8  # under the 10 s that Docker allows before it kills
MAX_BACKOFF_S = 15
HEALTHY_AFTER_S = 30
PR_SET_PDEATHSIG = 1  # linux/prctl.h
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@dataclass
class ChildProcess:
    """A supervised process. It is forked, so that all share the time and memory of Python's imports."""

    name: str
    work: Callable[[], None]
    process: ForkProcess | None = None
    start_at: float = 0.0
    backoff_s: float = 0.0

    def keep_running(self) -> None:
        now = time.monotonic()
        if self.process is None:
            if now >= self.start_at:
                self.start_at = now
                self._start()
        elif (code := self.process.exitcode) is not None:
            self.kill()
            crashed_early = now - self.start_at < HEALTHY_AFTER_S
            self.backoff_s = min(2 * self.backoff_s + 0.5, MAX_BACKOFF_S) if crashed_early else 0.0
            self.start_at = now + self.backoff_s
            logger.warning("The %s process ended with status %s; starting it again", self.name, code)

    def kill(self) -> None:
        """End the child and whatever it forked."""
        if self.process is not None and self.process.pid:
            self.process.kill()
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.join()
            self.process.close()
            self.process = None

    def _start(self) -> None:
        # Held back until the child has handlers of its own.
        signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
        try:
            process = ForkProcess(target=self._run)
            process.start()
            self.process = process
        finally:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)

    def _run(self) -> None:
        os.setsid()  # Ctrl-C reaches the supervisor alone
        if sys.platform == "linux":
            ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM)
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
        setproctitle(f"benchhub {self.name}")
        self.work()


def supervise(children: Sequence[ChildProcess]) -> None:
    """Runs the children until a signal arrives, restarting any that ends.

    The caller must have no threads, and no open connection to the database.
    """
    received: list[int] = []
    for number in STOP_SIGNALS:
        if number == signal.SIGHUP and signal.getsignal(number) == signal.SIG_IGN:
            continue  # under nohup
        signal.signal(number, lambda number, _: received.append(number))
    gc.freeze()  # a collection in a child would copy every shared page
    try:
        while not received:
            for child in children:
                child.keep_running()
            time.sleep(0.1)
    finally:
        running = [child.process for child in children if child.process]
        for process in running:
            process.terminate()
        deadline = time.monotonic() + GRACE_S
        while time.monotonic() < deadline and any(process.is_alive() for process in running):
            time.sleep(0.05)
        for child in children:
            child.kill()
