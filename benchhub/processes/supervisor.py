"""Keeps the children of `benchhub serve` running, and leaves none behind."""

import ctypes
import logging
import os
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

logger = logging.getLogger(__name__)

GRACE_S = 8  # under the 10 s that Docker allows before it kills
LONGEST_BACKOFF_S = 15
HEALTHY_AFTER_S = 30
PR_SET_PDEATHSIG = 1  # linux/prctl.h


@dataclass
class Child:
    name: str
    arguments: tuple[str, ...]
    inherits: tuple[int, ...] = ()
    process: subprocess.Popen[bytes] | None = None
    start_at: float = 0.0
    backoff_s: float = 0.0

    def keep_running(self) -> None:
        now = time.monotonic()
        if self.process is None:
            if now >= self.start_at:
                self.start_at = now
                self.process = self._spawn()
        elif (code := self.process.poll()) is not None:
            self.kill()
            crashed_early = now - self.start_at < HEALTHY_AFTER_S
            self.backoff_s = min(2 * self.backoff_s + 0.5, LONGEST_BACKOFF_S) if crashed_early else 0.0
            self.start_at = now + self.backoff_s
            logger.warning("The %s process ended with status %s; starting it again", self.name, code)

    def kill(self) -> None:
        """End the child and whatever it forked."""
        if self.process is not None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
            self.process = None

    def _spawn(self) -> subprocess.Popen[bytes]:
        # -P keeps a folder named `apps` in the working directory from shadowing ours.
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "benchhub", *self.arguments],
            stdin=subprocess.DEVNULL,
            pass_fds=self.inherits,
            start_new_session=True,  # Ctrl-C reaches the supervisor alone
            preexec_fn=_end_with_parent,
        )


def _end_with_parent() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM)


def supervise(children: Sequence[Child]) -> None:
    received: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number == signal.SIGHUP and signal.getsignal(number) == signal.SIG_IGN:
            continue  # under nohup
        signal.signal(number, lambda number, _: received.append(number))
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
        while time.monotonic() < deadline and any(process.poll() is None for process in running):
            time.sleep(0.05)
        for child in children:
            child.kill()
