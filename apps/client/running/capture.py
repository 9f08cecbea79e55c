"""Runs a command, passes its output through, and hands over each line as it appears."""

import os
import re
import select
import subprocess
import threading
import time
import tty
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from apps.client.running.jobs import guarded_job
from apps.client.running.process_table import process_with
from apps.client.signals import Signals, shell_code

STDOUT, STDERR = 1, 2
READ_BYTES = 65_536
MAX_LINE_BYTES = 9_900  # the readers take 10,000, with the time in front
# After the command has ended, something that it left running may hold its output open.
QUIET_S, LINGER_S, LINGER_READS = 0.3, 2, 64
LINE_END = re.compile(rb"\r*\n|\r")

TakeLines = Callable[[list[bytes]], None]


@dataclass
class _Channel:
    descriptor: int
    echo_to: int | None
    rest: bytes = b""
    is_open: bool = True

    def read(self) -> bytes:
        if not self.is_open or not select.select([self.descriptor], [], [], 0)[0]:
            return b""
        try:
            data = os.read(self.descriptor, READ_BYTES)
        except OSError:  # how a terminal says that its other end has closed
            data = b""
        self.is_open = bool(data)
        return data

    def lines_of(self, data: bytes) -> list[bytes]:
        *lines, rest = LINE_END.split(self.rest + data)
        self.rest = rest[:MAX_LINE_BYTES]
        return [line[:MAX_LINE_BYTES] for line in lines]

    def echo(self, data: bytes) -> None:
        while data and self.echo_to is not None:
            try:
                data = data[os.write(self.echo_to, data) :]
            except BlockingIOError:
                select.select([], [self.echo_to], [])
            except OSError:  # nobody is reading any more, but the benchmark goes on
                self.echo_to = None


def capture(
    command: Sequence[str],
    take: TakeLines,
    signals: Signals,
    meanwhile: Callable[[], None],
    *,
    echo: bool,
    is_tidying: bool = False,
) -> int:
    """Runs the command, gives its lines to `take`, and returns its exit code as a shell would.

    Raises OSError if it cannot be started. A command that `is_tidying` is not sent the signals that came
    before it.
    """
    since = len(signals.received) if is_tidying else 0
    with guarded_job() as job, ExitStack() as open_channels:
        ours, theirs = _open_pty()
        channels, ends = [_Channel(ours, STDOUT if echo else None)], [theirs]
        if echo and not _stdout_is_stderr():
            ours, theirs = os.pipe()
            channels.append(_Channel(ours, STDERR))
            ends.append(theirs)
        for channel in channels:
            open_channels.callback(os.close, channel.descriptor)
        try:
            process = subprocess.Popen(
                command,
                stdout=ends[0],
                stderr=ends[-1],
                env=job.environment,
                close_fds=False,  # as if the shell had started it
            )
        finally:
            for end in ends:
                os.close(end)
        job.note([process_with(process.pid)])
        signals.pass_to(process, since)
        reader = threading.Thread(target=_read_all, args=(channels, process, take), daemon=True)
        reader.start()
        while reader.is_alive():
            reader.join(1)
            meanwhile()
        returncode = process.wait()
        if signals.received[since:] or returncode < 0:  # a script that is cut off leaves its children running
            job.end()
        return shell_code(returncode)


def _open_pty() -> tuple[int, int]:
    """Opens a pseudo-terminal, since C, Python and Perl flush every line to one but not to a pipe."""
    try:
        ours, theirs = os.openpty()
    except OSError:
        return os.pipe()
    tty.setraw(theirs)  # so that it changes no byte
    return ours, theirs


def _stdout_is_stderr() -> bool:
    try:
        return os.path.sameopenfile(STDOUT, STDERR)
    except OSError:
        return False


def _read_all(channels: list[_Channel], process: subprocess.Popen[bytes], take: TakeLines) -> None:
    give_up_at, late_reads = None, 0
    while descriptors := [channel.descriptor for channel in channels if channel.is_open]:
        has_ended = process.poll() is not None
        is_quiet = not select.select(descriptors, [], [], QUIET_S)[0]
        # Standard error is read last and taken first, so that progress lines come before the summary.
        for channel, data in reversed([(channel, channel.read()) for channel in channels]):
            if lines := channel.lines_of(data):
                take(lines)
            channel.echo(data)
        if has_ended:
            give_up_at, late_reads = give_up_at or time.monotonic() + LINGER_S, late_reads + 1
            if is_quiet or (time.monotonic() > give_up_at and late_reads > LINGER_READS):
                break
    # Half a line, from a command that was cut off, could be half a number.
    if process.wait() == 0:
        for channel in channels:
            if channel.rest:
                take([channel.rest])
