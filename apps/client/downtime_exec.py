"""Keeps hosts in downtime for as long as a command runs."""

import os
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

from apps.client import downtime
from apps.client.api import Api, ApiError

PASSED_ON = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
FROM_KEYBOARD = (signal.SIGINT, signal.SIGQUIT)
RENEWALS_A_LEASE = 3  # so that one may fail outright
RETRY_RENEWAL_S = 5
# As a shell has them.
CANNOT_EXECUTE, NOT_FOUND, SIGNALLED = 126, 127, 128

Warn = Callable[[str], None]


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
        except downtime.Refused:
            self.window = downtime.ask(self._api, "GET", f"downtimes/{self.window['id']}/")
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


class Interrupted(Exception):
    pass


class Signals:
    """Passes signals on to the command, and lives on to release the window."""

    def __init__(self) -> None:
        self.early: int | None = None
        self._process: subprocess.Popen[bytes] | None = None
        for number in PASSED_ON:
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                signal.signal(number, self._receive)

    def _receive(self, number: int, frame: object) -> None:
        if self._process is None:
            self.early = number
        elif not (number in FROM_KEYBOARD and _is_in_foreground()):  # the terminal has told both of us
            self._process.send_signal(number)

    def stop_if_received(self) -> None:
        if self.early:
            raise Interrupted

    def pass_to(self, process: subprocess.Popen[bytes]) -> None:
        self._process = process
        if self.early:
            process.send_signal(self.early)


def _is_in_foreground() -> bool:
    for descriptor in (0, 1, 2):
        with suppress(OSError):
            return os.tcgetpgrp(descriptor) == os.getpgrp()
    return False


def run_in_downtime(
    api: Api, command: Sequence[str], fields: Mapping[str, Any], length: str, timeout_s: float, warn: Warn
) -> int:
    """The command's exit code. Raises ApiError, without running it, if there is no window in time."""
    if shutil.which(command[0]) is None:
        exists = os.sep in command[0] and os.access(command[0], os.F_OK)
        warn(f"{command[0]}: {'cannot be executed' if exists else 'command not found'}")
        return CANNOT_EXECUTE if exists else NOT_FOUND
    signals = Signals()
    lease = Lease(api, fields, length, warn)

    def meanwhile() -> None:
        signals.stop_if_received()
        lease.keep()

    try:
        window = downtime.wait_until_settled(api, lease.window, timeout_s, meanwhile)
        signals.stop_if_received()
        if window["state"] != "active":
            raise ApiError(f"{downtime.standing(window)} The command was not run.")
        return _run(command, lease, signals, warn)
    except Interrupted:
        return SIGNALLED + (signals.early or 0)
    finally:
        lease.release()


def _run(command: Sequence[str], lease: Lease, signals: Signals, warn: Warn) -> int:
    try:
        process = subprocess.Popen(command, close_fds=False)  # as if the shell had started it
    except OSError as error:
        warn(f"{command[0]}: {error.strerror}")
        return CANNOT_EXECUTE
    signals.pass_to(process)
    while True:
        try:
            code = process.wait(timeout=1)
        except subprocess.TimeoutExpired:
            lease.keep()
        else:
            return SIGNALLED - code if code < 0 else code
