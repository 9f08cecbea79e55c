"""One time limit for a whole poll.

A driver's own timeouts start again with every byte, and a paused server enforces none of its own.
"""

import os
import socket
import threading
import time
from contextlib import suppress
from types import TracebackType
from typing import Self

from apps.collectors.model import PollFailed

# A driver given the time that remains may give up a moment before the timer does.
EARLY_S = 0.05


class Deadline:
    """Shuts the watched sockets down when time is up, and turns the error that follows into a timeout."""

    def __init__(self, address: str, seconds: float, remedy: str | None = None) -> None:
        self._failure = PollFailed("timeout", f"{address} did not answer within {seconds:g} s.", remedy)
        self._ends_at = time.monotonic() + seconds
        self._timer = threading.Timer(seconds, self._cut)
        self._timer.daemon = True
        self._sockets: list[socket.socket] = []
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        self._timer.start()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        self._timer.cancel()
        with self._lock:
            while self._sockets:
                self._sockets.pop().close()
        if isinstance(error, Exception) and time.monotonic() >= self._ends_at - EARLY_S:
            raise self._failure from None

    def remaining_s(self) -> float:
        if (seconds := self._ends_at - time.monotonic()) <= 0:
            raise self._failure
        return seconds

    def watch(self, descriptor: int) -> None:
        # A copy, since the driver may close its own and the number then go to another connection.
        with self._lock:
            self._sockets.append(socket.socket(fileno=os.dup(descriptor)))
        self.remaining_s()

    def _cut(self) -> None:
        with self._lock:
            for watched in self._sockets:
                with suppress(OSError):
                    watched.shutdown(socket.SHUT_RDWR)
