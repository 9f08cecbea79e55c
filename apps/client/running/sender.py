"""Sends a run's output on a thread of its own, so that a slow or absent server never delays the benchmark."""

import threading
import time
from collections.abc import Callable
from typing import Self

from apps.client.api import ApiError, RequestRefused
from apps.client.running.delivery import Delivery
from apps.client.signals import Warn

REPORT_EVERY_S = 1
WHILE_WAITING_S = 0.25
RETRY_S = 2


class OutputSender:
    """Steps a Delivery in the background until it is settled, retrying while the server is down."""

    def __init__(self, delivery: Delivery, warn: Warn) -> None:
        self.delivery, self._warn = delivery, warn
        self.refusal: RequestRefused | None = None
        self.is_down = False
        self.answered_at = time.monotonic()
        self._changed, self._woken, self._stopped = threading.Event(), threading.Event(), threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self._deliver, daemon=True).start()  # not joined: its server may hang
        return self

    def __exit__(self, *error: object) -> None:
        self._stopped.set()
        self._woken.set()

    def wake(self) -> None:
        self._woken.set()

    def wait_until(self, condition: Callable[[], object], meanwhile: Callable[[], None]) -> None:
        """Blocks until the condition holds or the server refuses the run."""
        while not (self.refusal or condition()):
            self._changed.wait(0.1)
            self._changed.clear()
            meanwhile()

    def _deliver(self) -> None:
        while not (self._stopped.is_set() or self.refusal or self.delivery.is_settled):
            self._woken.clear()
            pause_s = self._step()
            self._changed.set()
            self._woken.wait(pause_s)

    def _step(self) -> float:
        """Makes one request, and returns the seconds to pause before the next."""
        delivery = self.delivery
        try:
            delivery.step()
        except RequestRefused as error:
            self.refusal = error
            return 0
        except (ApiError, OSError) as error:
            if not (self.is_down or self._stopped.is_set()):
                self._warn(f"{str(error).rstrip('.')}. The output is kept, and sent when the server is back.")
            self.is_down = True
            return RETRY_S
        if self.is_down:
            self._warn("The server is back.")
        self.is_down, self.answered_at = False, time.monotonic()
        if delivery.is_behind:
            return 0
        is_running = "began_s" in delivery.spool.description and not delivery.is_delivered
        return REPORT_EVERY_S if is_running else WHILE_WAITING_S
