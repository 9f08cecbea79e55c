"""Finds, starts and stops the real programs that tests use."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from apps.formats.ordering import natural_key

ROOT = Path(__file__).parents[2]
# Only ever reached by a test that fails, so it is generous enough for a crowded machine.
PATIENCE_S = 90


def program(name):
    """Its path. Without it a test is skipped, but fails in CI."""
    postgres = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), key=natural_key, reverse=True)
    if path := shutil.which(name, path=os.pathsep.join([*postgres, os.environ["PATH"], "/usr/sbin"])):
        return path
    packages = dict(line.split() for line in (ROOT / "tests/programs.txt").read_text().splitlines()[1:])
    message = f"{name} is missing. On Debian: sudo apt-get install {packages.get(name, name)}"
    return pytest.fail(message) if os.environ.get("CI") == "true" else pytest.skip(message)


def free_port(kind=socket.SOCK_STREAM):
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def accepts_connections(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=1):
        return True
    return False


def eventually(condition, what="the condition"):
    """The first true value of `condition()`."""
    began = time.monotonic()
    while not (value := condition()):
        waited_s = time.monotonic() - began
        assert waited_s < PATIENCE_S, f"Gave up waiting for {what}"
        time.sleep(min(0.03 + waited_s / 5, 0.4))  # asking takes CPU time from what is waited for
    return value


def unprivileged():
    """Arguments for Popen. Database servers refuse to run as root."""
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []} if os.geteuid() == 0 else {}


@contextmanager
def server_folder():
    """One that the unprivileged user can reach, which pytest's own is not."""
    with tempfile.TemporaryDirectory(prefix="benchhub-server-") as folder:
        if owner := unprivileged():
            os.chown(folder, owner["user"], owner["group"])
        yield Path(folder)


@contextmanager
def running(command, log, stop_signal=signal.SIGTERM, **options):
    with log.open("ab") as output:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True, **options
        )
    try:
        yield process
    finally:
        process.send_signal(stop_signal)
        with suppress(subprocess.TimeoutExpired):
            process.wait(30)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
