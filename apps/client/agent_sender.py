"""Sends the agent's samples on a thread of its own, so that a slow server never delays a reading."""

import logging
import threading
import time
from typing import Any, Self
from urllib.parse import quote

from apps.client.agent_spool import SampleSpool
from apps.client.api import Api, ApiError

log = logging.getLogger(__name__)

FIRST_RETRY_S = 1
MAX_RETRY_S = 30
FAST_POLLING_S = 15  # so that it ends by itself when the server goes away
# Sending the same samples again would get the same answer, and hold up all that follow.
PERMANENT_REFUSALS = (400, 413)


class SampleSender:
    """Sends each sample straight to the server, and spools it only while the server is slow or down."""

    def __init__(self, api: Api, host: str, interval_s: float, spool: SampleSpool) -> None:
        self._api = api
        self._host = host
        self._usual_interval_s = interval_s
        self._fast_until = 0.0
        self._spool = spool
        self._changed = threading.Condition()
        self._in_flight: tuple[float, dict[str, Any]] | None = None  # with its interval
        self._is_idle = False
        self._stopped = threading.Event()
        self._last_logged = ""

    def __enter__(self) -> Self:
        # Not joined: it may be waiting for a server that hangs, and a sample sent twice is stored once.
        threading.Thread(target=self._deliver_all, daemon=True).start()
        return self

    def __exit__(self, *error: object) -> None:
        with self._changed:
            self._stopped.set()
            self._clear_in_flight(is_delivered=False)
            self._changed.notify()

    @property
    def interval_s(self) -> float:
        return 1 if time.monotonic() < self._fast_until else self._usual_interval_s

    def submit(self, interval_s: float, sample: dict[str, Any]) -> None:
        with self._changed:
            if self._is_idle:
                self._in_flight, self._is_idle = (interval_s, sample), False
                self._changed.notify()
            else:
                self._spool.add(interval_s, sample)

    def _deliver_all(self) -> None:
        retry_s = FIRST_RETRY_S
        while not self._stopped.is_set():
            if self._deliver_next():
                retry_s = FIRST_RETRY_S
            else:
                self._stopped.wait(retry_s)
                retry_s = min(2 * retry_s, MAX_RETRY_S)

    def _deliver_next(self) -> bool:
        with self._changed:
            if not (batch := self._spool.oldest()):
                self._is_idle = True
                self._changed.wait_for(lambda: self._in_flight or self._stopped.is_set())
            in_flight = self._in_flight
        is_delivered = True
        if batch and (is_delivered := self._send(batch.interval_s, batch.samples)):
            self._spool.remove(batch)
        elif in_flight:
            is_delivered = self._send(in_flight[0], [in_flight[1]])
            with self._changed:
                self._clear_in_flight(is_delivered)
        return is_delivered

    def _clear_in_flight(self, is_delivered: bool) -> None:
        """Clears the sample being sent, and spools it if it was not delivered."""
        if self._in_flight and not is_delivered:
            self._spool.add(*self._in_flight)
        self._in_flight = None

    def _send(self, interval_s: float, samples: list[dict[str, Any]]) -> bool:
        """Posts the samples. Returns False if they must be sent again later."""
        path = f"hosts/{quote(self._host, safe='')}/samples/"
        try:
            reply = self._api.call(
                "POST", path, PERMANENT_REFUSALS, json={"interval_s": interval_s, "samples": samples}
            )
        except ApiError as error:
            self._log_once(f"Keeping samples for later. {error}")
            return False
        self._fast_until = time.monotonic() + FAST_POLLING_S if reply.get("hurry") else 0
        if (name := reply.get("host", self._host)) != self._host:
            # Followed, since another host may be given the old name.
            log.warning("%s has been renamed. Start the agent with --host %s from now on.", self._host, name)
            self._host = name
        if "detail" in reply:
            self._log_once(f"Dropping samples that the server refuses. {reply['detail']}")
        else:
            self._log_once(f"Sending the samples of {self._host} to {self._api.address}.")
        return True

    def _log_once(self, message: str) -> None:
        if message != self._last_logged:
            log.warning(message)
        self._last_logged = message
