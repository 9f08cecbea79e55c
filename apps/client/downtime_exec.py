"""Keeps hosts in downtime for as long as a command runs."""

import subprocess
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import Any

from apps.client import downtime
from apps.client.api import Api, ApiError, RequestRefused, request_once
from apps.client.signals import CANNOT_EXECUTE, Interrupted, Signals, Warn, missing_program, shell_code

RENEWALS_A_LEASE = 3  # so that one may fail outright
RETRY_RENEWAL_S = 5
RETRY_WINDOW_S = 30


class DowntimeLease:
    """A short downtime window that is extended repeatedly, and so expires if this process is killed."""

    def __init__(self, api: Api, fields: Mapping[str, Any], length: str, warn: Warn) -> None:
        self._api, self._fields, self._length, self._warn = api, fields, length, warn
        self._last_warning = ""
        self._key = str(uuid.uuid4())  # so that a try whose reply was lost leaves no second window
        self._tried_at = 0.0
        self.window: downtime.Window = {}

    def take(self) -> None:
        try:
            fields = {**self._fields, "duration": self._length}
            self.window = downtime.create_window(self._api, fields, self._key)
        finally:
            self._tried_at = time.time()
        self._key = str(uuid.uuid4())
        start, end = (datetime.fromisoformat(self.window[name]) for name in ("start", "end"))
        self._renew_every_s = (end - start).total_seconds() / RENEWALS_A_LEASE
        # By the wall clock, which unlike the monotonic one runs on while a machine sleeps.
        self._renewed_at = time.time()

    def keep(self) -> None:
        """Extends the window when that is due, or tries again to create it. Call it often."""
        now = time.time()
        if not self.window:
            if abs(now - self._tried_at) >= RETRY_WINDOW_S:
                with suppress(ApiError):  # the command's start has warned of it
                    self.take()
                    self._warn(f"Window {self.window['id']} is now created.")
        elif (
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
        except RequestRefused:
            self.window = request_once(self._api, "GET", f"downtimes/{self.window['id']}/")
            if self.window["state"] in ("ended", "failed"):
                self._warn(
                    f"Window {self.window['id']} expired before it could be renewed. Creating another."
                )
                self.take()
                return
            if not self.window["cancelled_at"]:  # if it is, whoever cancelled it meant to
                raise
        if self.window["state"] != "active":
            self._warn_once(f"{downtime.state_sentence(self.window)} The command goes on.")

    def _warn_once(self, text: str) -> None:
        if text != self._last_warning:
            self._last_warning = text
            self._warn(text)

    def release(self) -> None:
        if not self.window:
            return
        try:
            downtime.cancel_window(self._api, self.window["id"])
        except ApiError as error:
            self._warn(f"Could not cancel window {self.window['id']}, so it will expire by itself: {error}")


@contextmanager
def held_window(
    api: Api,
    fields: Mapping[str, Any],
    length: str,
    timeout_s: float,
    signals: Signals,
    warn: Warn,
    anyway: bool = False,
) -> Iterator[DowntimeLease]:
    """Keeps a window active for the length of the block.

    Raises Interrupted on a signal, and ApiError if no window is active in time, unless `anyway`.
    """
    lease = DowntimeLease(api, fields, length, warn)

    def meanwhile() -> None:
        signals.stop_if_received()
        lease.keep()

    try:
        try:
            lease.take()
            window = downtime.wait_until_settled(api, lease.window, timeout_s, meanwhile)
            problem = None if window["state"] == "active" else downtime.state_sentence(window)
        except ApiError as error:
            problem = str(error)
        signals.stop_if_received()
        if problem:
            _warn_or_raise(problem, anyway, warn)
        yield lease
    finally:
        lease.release()


def _warn_or_raise(problem: str, anyway: bool, warn: Warn) -> None:
    problem = problem.rstrip(".")
    if not anyway:
        raise ApiError(f"{problem}. The command was not run.")
    warn(f"{problem}. The command runs anyway, and may raise alerts.")


def run_in_downtime(
    command: Sequence[str], fields: Mapping[str, Any], length: str, timeout_s: float, warn: Warn, anyway: bool
) -> int:
    """Runs the command in a window and returns its exit code.

    Raises ApiError if no window is active in time, unless `anyway`.
    """
    if code := missing_program(command[0], warn):
        return code
    signals = Signals()
    try:
        api = Api.from_environment()
    except ApiError as error:
        _warn_or_raise(str(error), anyway, warn)
        return _run(command, lambda: None, signals, warn)
    try:
        with held_window(api, fields, length, timeout_s, signals, warn, anyway) as lease:
            return _run(command, lease.keep, signals, warn)
    except Interrupted:
        return signals.exit_code


def _run(command: Sequence[str], keep: Callable[[], None], signals: Signals, warn: Warn) -> int:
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
            keep()
