"""Keeps hosts in downtime for as long as a command runs."""

import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from apps.client import downtime
from apps.client.api import Api, ApiError, Refused, ask
from apps.client.signals import CANNOT_EXECUTE, Interrupted, Signals, Warn, missing_program, shell_code

RENEWALS_A_LEASE = 3  # so that one may fail outright
RETRY_RENEWAL_S = 5


class Lease:
    """A short window, pushed on again and again. If this process is killed, it runs out by itself."""

    def __init__(self, api: Api, fields: Mapping[str, Any], length: str, warn: Warn) -> None:
        self._api, self._fields, self._length, self._warn = api, fields, length, warn
        self._last_warning = ""
        self._take()

    def _take(self) -> None:
        self.window = downtime.create_window(self._api, {**self._fields, "duration": self._length})
        start, end = (datetime.fromisoformat(self.window[name]) for name in ("start", "end"))
        self._renew_every_s = (end - start).total_seconds() / RENEWALS_A_LEASE
        # By the wall clock, which unlike the monotonic one runs on while a machine sleeps.
        self._renewed_at = self._tried_at = time.time()

    def keep(self) -> None:
        now = time.time()
        if (
            abs(now - self._renewed_at) >= self._renew_every_s
            and abs(now - self._tried_at) >= RETRY_RENEWAL_S
        ):
            self._tried_at = now
            try:
                self._renew()
                self._renewed_at = now
            except ApiError as error:
                self._warn_once(f"Could not renew window {self.window['id']}: {error}")

    def _renew(self) -> None:
        try:
            self.window = downtime.extend_window(self._api, self.window["id"], {"keep_for": self._length})
        except Refused:
            self.window = ask(self._api, "GET", f"downtimes/{self.window['id']}/")
            if self.window["state"] in ("ended", "failed"):
                self._warn(f"Window {self.window['id']} ran out before it could be renewed. Making another.")
                self._take()
                return
            if not self.window["cancelled_at"]:  # if it is, whoever cancelled it meant to
                raise
        if self.window["state"] != "active":
            self._warn_once(f"{downtime.standing(self.window)} The command goes on.")

    def _warn_once(self, text: str) -> None:
        if text != self._last_warning:
            self._last_warning = text
            self._warn(text)

    def release(self) -> None:
        try:
            downtime.cancel_window(self._api, self.window["id"])
        except ApiError as error:
            self._warn(f"Could not cancel window {self.window['id']}, so it runs out by itself: {error}")


@contextmanager
def held_window(
    api: Api, fields: Mapping[str, Any], length: str, timeout_s: float, signals: Signals, warn: Warn
) -> Iterator[Lease]:
    """Raises ApiError if there is no active window in time, and Interrupted if a signal comes first."""
    lease = Lease(api, fields, length, warn)

    def meanwhile() -> None:
        signals.stop_if_received()
        lease.keep()

    try:
        window = downtime.wait_until_settled(api, lease.window, timeout_s, meanwhile)
        signals.stop_if_received()
        if window["state"] != "active":
            raise ApiError(f"{downtime.standing(window)} The command was not run.")
        yield lease
    finally:
        lease.release()


def run_in_downtime(
    api: Api, command: Sequence[str], fields: Mapping[str, Any], length: str, timeout_s: float, warn: Warn
) -> int:
    """The command's exit code. Raises ApiError, without running it, if there is no window in time."""
    if code := missing_program(command[0], warn):
        return code
    signals = Signals()
    try:
        with held_window(api, fields, length, timeout_s, signals, warn) as lease:
            return _run(command, lease, signals, warn)
    except Interrupted:
        return signals.exit_code


def _run(command: Sequence[str], lease: Lease, signals: Signals, warn: Warn) -> int:
    try:
        process = subprocess.Popen(command, close_fds=False)  # as if the shell had started it
    except OSError as error:
        warn(f"{command[0]}: {error.strerror}")
        return CANNOT_EXECUTE
    signals.pass_to(process)
    while True:
        try:
            return shell_code(process.wait(timeout=1))
        except subprocess.TimeoutExpired:
            lease.keep()
