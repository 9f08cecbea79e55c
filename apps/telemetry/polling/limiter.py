"""Lets only a few polls compute at once.

Hundreds of threads that want the interpreter spend its time on handing it over, so that an overloaded worker
would finish nothing and blame its sources. A poll that merely waits for its server keeps nobody out.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

MAX_ACTIVE_POLLS = 4
SLOT_S = 0.1  # a poll that lasts longer goes on without counting
IDLE_CHECK_S = 0.003
IDLE_SHARE = 0.2


class PollLimiter:
    def __init__(self) -> None:
        self._next_in_line = threading.Lock()  # the others sleep on it, at no cost
        self._lapse_at: dict[int, float] = {}

    @contextmanager
    def slot(self) -> Iterator[None]:
        with self._next_in_line:
            while self._counted() >= MAX_ACTIVE_POLLS and not _is_idle():
                continue
            self._lapse_at[threading.get_ident()] = time.monotonic() + SLOT_S
        try:
            yield
        finally:
            del self._lapse_at[threading.get_ident()]

    def _counted(self) -> int:
        now = time.monotonic()
        return sum(lapse_at > now for lapse_at in self._lapse_at.copy().values())


def _is_idle() -> bool:
    """Returns whether the process used hardly any CPU over a short sleep."""
    used_s = time.process_time()
    time.sleep(IDLE_CHECK_S)
    return time.process_time() - used_s < IDLE_SHARE * IDLE_CHECK_S
