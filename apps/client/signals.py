"""Forwards signals to a command, while this process stays alive to clean up after it."""

import os
import shutil
import signal
import subprocess
from collections.abc import Callable
from contextlib import suppress

from apps.client.running.process_table import all_processes, descendants

PASSED_ON = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
FROM_KEYBOARD = (signal.SIGINT, signal.SIGQUIT)
# As a shell has them.
CANNOT_EXECUTE, NOT_FOUND, SIGNALLED = 126, 127, 128

Warn = Callable[[str], None]


class Interrupted(Exception):
    """A signal has asked this process to stop."""

    pass


class Signals:
    def __init__(self, to_descendants: bool = False) -> None:
        """Installs the handlers.

        `to_descendants` is for a benchmark in a shell script, which forwards none.
        """
        self.received: list[int] = []
        self._to_descendants = to_descendants
        self._process: subprocess.Popen[bytes] | None = None
        for number in PASSED_ON:
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                signal.signal(number, self._receive)

    @property
    def exit_code(self) -> int:
        return SIGNALLED + self.received[0]

    def _receive(self, number: int, frame: object) -> None:
        self.received.append(number)
        if not (number in FROM_KEYBOARD and _is_in_foreground()):  # the terminal has told both of us
            self._send(number)

    def _send(self, number: int) -> None:
        if self._process is None or self._process.returncode is not None:
            return
        below = _descendants(self._process.pid) if self._to_descendants else []
        self._process.send_signal(number)
        for pid in below:
            with suppress(OSError):
                os.kill(pid, number)

    def stop_if_received(self) -> None:
        if self.received:
            raise Interrupted

    def pass_to(self, process: subprocess.Popen[bytes], since: int = 0) -> None:
        """Forwards signals to the process from now on.

        It also gets the last one received so far, unless that is among the first `since`.
        """
        self._process = process
        if self.received[since:]:
            self._send(self.received[-1])


def _descendants(root: int) -> list[int]:
    """Returns the descendants in our process group, which leaves out a server that the script started."""
    group = [process for process in all_processes() if process.group == os.getpgrp()]
    return [process.pid for process in descendants([root], group)]


def _is_in_foreground() -> bool:
    for descriptor in (0, 1, 2):
        with suppress(OSError):
            return os.tcgetpgrp(descriptor) == os.getpgrp()
    return False


def shell_code(returncode: int) -> int:
    return SIGNALLED - returncode if returncode < 0 else returncode


def missing_program(name: str, warn: Warn) -> int | None:
    """Warns and returns a shell's exit code if the program cannot be run, and otherwise None."""
    if shutil.which(name):
        return None
    exists = os.sep in name and os.access(name, os.F_OK)
    warn(f"{name}: {'cannot be executed' if exists else 'command not found'}")
    return CANNOT_EXECUTE if exists else NOT_FOUND
