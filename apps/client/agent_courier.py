"""Sends the agent's samples on a thread of its own, so that a slow server never delays a reading."""

import logging
import threading
import time
from typing import Any, Self
from urllib.parse import quote

from apps.client.agent_spool import Spool
from apps.client.api import Api, ApiError

log = logging.getLogger(__name__)

FIRST_RETRY_S = 1
LAST_RETRY_S = 30
HURRY_S = 15  # so that it ends by itself when the server goes away
# Sending the same samples again would get the same answer, and hold up all that follow.
NEVER_ACCEPTABLE = (400, 413)


class Courier:
    """Sends each sample straight to the server, and spools it only while the server is slow or down."""

    def __init__(self, api: Api, host: str, interval_s: float, spool: Spool) -> None:
        self._api = api
        self._host = host
        self._usual_interval_s = interval_s
        self._hurried_until = 0.0
        self._spool = spool
        self._changed = threading.Condition()
        self._in_hand: tuple[float, dict[str, Any]] | None = None  # with its interval
        self._is_idle = False
        self._stopped = threading.Event()
        self._last_report = ""

    def __enter__(self) -> Self:
        # Not joined: it may be waiting for a server that hangs, and a sample sent twice is stored once.
        threading.Thread(target=self._deliver_all, daemon=True).start()
        return self

    def __exit__(self, *error: object) -> None:
        with self._changed:
            self._stopped.set()
            self._put_down(is_delivered=False)
            self._changed.notify()

    @property
    def interval_s(self) -> float:
        return 1 if time.monotonic() < self._hurried_until else self._usual_interval_s

    def submit(self, interval_s: float, sample: dict[str, Any]) -> None:
        with self._changed:
            if self._is_idle:
                self._in_hand, self._is_idle = (interval_s, sample), False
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
                retry_s = min(2 * retry_s, LAST_RETRY_S)

    def _deliver_next(self) -> bool:
        with self._changed:
            if not (batch := self._spool.oldest()):
                self._is_idle = True
                self._changed.wait_for(lambda: self._in_hand or self._stopped.is_set())
            in_hand = self._in_hand
        is_delivered = True
        if batch and (is_delivered := self._send(batch.interval_s, batch.samples)):
            self._spool.remove(batch)
        elif in_hand:
            is_delivered = self._send(in_hand[0], [in_hand[1]])
            with self._changed:
                self._put_down(is_delivered)
        return is_delivered

    def _put_down(self, is_delivered: bool) -> None:
        """Clears the sample being sent, and spools it if it was not delivered."""
        if self._in_hand and not is_delivered:
            self._spool.add(*self._in_hand)
        self._in_hand = None

    def _send(self, interval_s: float, samples: list[dict[str, Any]]) -> bool:
        """Posts the samples. Returns False if they must be sent again later."""
        path = f"hosts/{quote(self._host, safe='')}/samples/"
        try:
            reply = self._api.call(
                "POST", path, NEVER_ACCEPTABLE, json={"interval_s": interval_s, "samples": samples}
            )
        except ApiError as error:
            self._report(f"Keeping samples for later. {error}")
            return False
        self._hurried_until = time.monotonic() + HURRY_S if reply.get("hurry") else 0
        if (name := reply.get("host", self._host)) != self._host:
            # Followed, since another host may be given the old name.
            log.warning("%s has been renamed. Start the agent with --host %s from now on.", self._host, name)
            self._host = name
        if "detail" in reply:
            self._report(f"Dropping samples that the server refuses. {reply['detail']}")
        else:
            self._report(f"Sending the samples of {self._host} to {self._api.address}.")
        return True

    def _report(self, message: str) -> None:
        if message != self._last_report:
            log.warning(message)
        self._last_report = message
