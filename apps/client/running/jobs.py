"""A command with all that it starts, which must not load the database once nobody records it.

A job is not a process group: the command stays in ours, so that it keeps the terminal, and programs such as
`timeout` leave theirs. Its processes are those with its mark in their environment, and their descendants.
One that has made a session of its own, as a server does, is no longer part of it.
"""

import fcntl
import os
import secrets
import signal
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from apps.client.running.process_table import Process, all_processes, descendants, process_with
from apps.client.running.spool import state_folder
from apps.client.signals import Warn

MARK = "BENCHHUB_JOB"
END_WITHIN_S = 10
# Its input closes however this process ends. It waits as a shell, since starting Python beside a benchmark
# would show in the results.
GUARD = f'read -r _; exec "$GUARD_PYTHON" -P -m {__name__} "$GUARD_JOB"'


class CommandJob:
    """A command's processes. Its file is named after its session and mark, and lists the known ones."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._session = int(path.stem.partition("-")[0])

    @property
    def environment(self) -> dict[str, str]:
        return os.environ | {MARK: self._path.stem}

    def note(self, processes: Iterable[Process | None]) -> None:
        """Records processes, to find them even without a parent or the mark, as after `env -i` or `sudo`."""
        with suppress(OSError), self._path.open("r+") as file:
            file.seek(0, os.SEEK_END)
            file.writelines(f"{process.identity}\n" for process in processes if process)

    def processes(self) -> list[Process]:
        known = []
        with suppress(FileNotFoundError):
            known = self._path.read_text().split()
        near = [one for one in all_processes() if one.session == self._session and one.pid != os.getpid()]
        mark = f"{MARK}={self._path.stem}"
        own = [one for one in near if one.identity in known or one.has_in_environment(mark)]
        return list(dict.fromkeys([*own, *descendants((one.pid for one in own), near)]))

    def end(self) -> list[Process]:
        """Asks its processes to end, then kills them. Returns those that are still there."""
        for number in (signal.SIGTERM, signal.SIGKILL):
            left, deadline = self.processes(), time.monotonic() + END_WITHIN_S
            self._send(number, left)
            while left and time.monotonic() < deadline:
                time.sleep(0.05)
                left = self.processes()
                if number == signal.SIGKILL:  # but what a script starts to tidy up is given its time
                    self._send(number, left)
            if not left:
                break
        return left

    def _send(self, number: int, processes: list[Process]) -> None:
        self.note(processes)
        for process in processes:
            if (now := process_with(process.pid)) and now.identity == process.identity:
                with suppress(OSError):
                    os.kill(process.pid, number)


@contextmanager
def guarded_job() -> Iterator[CommandJob]:
    """Yields a new job, which a guard process ends if this one is killed.

    Failing that, `end_abandoned_jobs` does.
    """
    path = _folder() / f"{os.getsid(0)}-{secrets.token_hex(16)}.job"
    with path.with_suffix(".new").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)  # before anyone can find it: unlocked means abandoned
        path.with_suffix(".new").rename(path)
        guard = subprocess.Popen(
            ["/bin/sh", "-c", GUARD],
            env=os.environ | {"GUARD_PYTHON": sys.executable, "GUARD_JOB": str(path)},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            start_new_session=True,
        )
        job = CommandJob(path)
        try:
            yield job
        except BaseException:
            job.end()
            raise
        finally:
            path.unlink(missing_ok=True)
            guard.kill()
            guard.communicate()


def end_abandoned_jobs(warn: Warn) -> list[int]:
    """Ends what killed commands of this user left running. Returns the ids of processes that will not end."""
    return [pid for path in _folder().glob("*.job") for pid in _end_if_abandoned(path, warn, fcntl.LOCK_NB)]


def _end_if_abandoned(path: Path, warn: Warn, lock_flags: int = 0) -> list[int]:
    # Shared, so that whoever comes while the guard is at work also waits for the end.
    with suppress(FileNotFoundError, BlockingIOError), path.open() as file:
        fcntl.flock(file, fcntl.LOCK_SH | lock_flags)
        job = CommandJob(path)
        found = job.processes()
        if left := job.end():
            return [process.pid for process in left]
        if found:
            warn(f"Ended what a killed run or sweep had left running: {_listed(one.pid for one in found)}.")
        path.unlink()
    return []


def still_running(pids: list[int]) -> str:
    return f"A killed run or sweep left processes that this user cannot end: {_listed(pids)}. End them first."


def _listed(pids: Iterable[int]) -> str:
    return "PID " + ", ".join(map(str, pids))


def _folder() -> Path:
    folder = state_folder() / "jobs"
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def _guard(path: Path) -> None:
    def warn(text: str) -> None:
        with suppress(OSError):
            print(f"benchhub: {text}", file=sys.stderr)

    if left := _end_if_abandoned(path, warn):
        warn(still_running(left))


if __name__ == "__main__":
    _guard(Path(sys.argv[1]))
