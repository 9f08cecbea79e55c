"""Sends a run's spooled output to the server, a request at a time. Any request may be repeated."""

import re
from contextlib import suppress
from typing import Any

import httpx

from apps.client.api import Api, ApiError, RequestRefused, request_once
from apps.client.running.spool import OutputSpool

TIMEOUT = httpx.Timeout(20, connect=5)
HOLD_S = 5
# Until then, the hosts' telemetry and variables are still those of this run.
OVER_AFTER_S = 2
STAMPED = re.compile(rb"(\d+\.\d+) (.*)", re.S)
UNCOUNTED = "It does not count, since its sweep was interrupted."

Reply = dict[str, Any]


class Delivery:
    """Tracks how much of one spool the server has."""

    def __init__(self, api: Api, spool: OutputSpool) -> None:
        self._api, self.spool = api, spool
        self.reply: Reply | None = None  # the live run, as last seen
        self.is_behind = False
        self.is_delivered = False
        self._line = self._offset = 0

    @property
    def is_settled(self) -> bool:
        return self.is_delivered and self.reply is not None and self.reply["state"] != "importing"

    def step(self) -> None:
        """Makes the next request. Raises Refused if trying again cannot help, and otherwise ApiError."""
        if self.reply is None:
            self.reply = self._post("live-runs/", self.spool.description["announcement"])
            self.is_behind = True
        elif self.is_delivered:
            path = f"live-runs/{self.reply['id']}/"
            self.reply = request_once(self._api, "GET", path, params={"wait": HOLD_S}, timeout=TIMEOUT)
        else:
            self._report(self.reply)

    def close(self) -> bool:
        """Removes the spool if the server needs nothing more from it, and says whether it did."""
        is_done = self.is_delivered
        if self.spool.description.get("is_uncounted"):
            is_done = self.is_settled and self._exclude_runs()
        if is_done:
            self.spool.remove()
        else:
            self.spool.close()
        return is_done

    def _exclude_runs(self) -> bool:
        try:
            for run in self.reply["runs"] if self.reply else ():
                with suppress(RequestRefused):  # it may have been deleted
                    request_once(self._api, "PATCH", f"runs/{run['id']}/", json={"excluded": UNCOUNTED})
        except ApiError:
            return False
        return True

    def _report(self, last: Reply) -> None:
        facts = self.spool.description  # before the lines: an ending that is there came after them all
        self._seek(last["lines"])
        lines = self.spool.batch(self._offset)
        self.is_behind = bool(self.spool.batch(self._offset + sum(len(line) + 1 for line in lines)))
        reported = ("began_s",) if self.is_behind else ("began_s", "ending", "exit_code")
        report = {name: facts[name] for name in reported if name in facts}
        report |= {
            "first_line": self._line,
            "lines": [_split_time(line, facts.get("began_s", 0)) for line in lines],
        }
        try:
            self.reply = self._post(f"live-runs/{last['id']}/output/", report)
        except RequestRefused:
            # The server may have lost the run, as after a restore. Announcing it again shows what is wrong.
            self.reply = self._post("live-runs/", facts["announcement"])
            if self.reply["id"] == last["id"] and self.reply["lines"] >= last["lines"]:
                raise
        else:
            self.is_delivered = "ending" in report and self.reply["lines"] >= self._line + len(lines)

    def _seek(self, line: int) -> None:
        """Moves the read position to that line of the spool."""
        if line < self._line:
            self._line = self._offset = 0
        while passed := self.spool.batch(self._offset)[: line - self._line]:
            self._line += len(passed)
            self._offset += sum(len(one) + 1 for one in passed)

    def _post(self, path: str, body: dict[str, Any]) -> Reply:
        facts, now_s = self.spool.description, self.spool.now_s()
        is_over = "ending" in facts and now_s - facts.get("ended_s", 0) > OVER_AFTER_S
        body = body | {"key": facts["key"], "sent_s": now_s, "is_over": is_over}
        return request_once(self._api, "POST", path, json=body, timeout=TIMEOUT)


def _split_time(line: bytes, fallback_s: float) -> tuple[float, str]:
    """Splits a spooled line into its time and its text."""
    stamped = STAMPED.fullmatch(line)
    return (float(stamped[1]), stamped[2].decode(errors="replace")) if stamped else (fallback_s, "")
