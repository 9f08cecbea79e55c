"""How far a plan's sweep has come, kept on this machine so that it can be resumed."""

import fcntl
import hashlib
import json
import os
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from apps.client.running.spool import state_folder
from apps.client.sweeping.templates import BadPlan

FORMAT = 1
LOCK_WITHIN_S = 3  # the guard of a sweep that was just killed needs a moment


def _new_batch() -> str:
    return f"sweep-{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{secrets.token_hex(2)}"


@dataclass
class SweepProgress:
    batch: str = field(default_factory=_new_batch)
    done: list[str] = field(default_factory=list)  # the steps' keys
    attempts: dict[str, list[int]] = field(default_factory=dict)  # runs that failed, by step
    prepared: str | None = None  # the step whose cleanup is owed


class Journal:
    def __init__(self, plan_path: Path) -> None:
        name = hashlib.sha256(os.fsencode(plan_path.resolve())).hexdigest()[:16]
        self._folder = state_folder() / "sweeps" / name
        self._path, self.undoing_path = self._folder / "progress.json", self._folder / "variables.json"
        self.lock = -1
        self.progress = self._read()

    def _read(self) -> SweepProgress:
        try:
            stored = json.loads(self._path.read_text())
            return SweepProgress(**stored) if stored.pop("format") == FORMAT else SweepProgress()
        except (FileNotFoundError, ValueError, KeyError):
            return SweepProgress()

    @contextmanager
    def locked(self) -> Iterator[None]:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (self._folder / "lock").open("w") as lock:
            deadline = time.monotonic() + LOCK_WITHIN_S
            while not _take(lock.fileno()):
                if time.monotonic() > deadline:
                    raise BadPlan("Another sweep of this plan is running.")
                time.sleep(0.1)
            self.lock, self.progress = lock.fileno(), self._read()
            yield

    def start_over(self) -> None:
        self.progress = SweepProgress(prepared=self.progress.prepared)

    def save(self) -> None:
        write_safely(self._path, {"format": FORMAT, **asdict(self.progress)})

    def forget(self) -> None:
        self._path.unlink(missing_ok=True)


def _take(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def write_safely(path: Path, content: object) -> None:
    """Writes the content as JSON, whole or not at all, even if the machine goes down."""
    draft = path.with_suffix(".new")
    with draft.open("w") as file:
        json.dump(content, file)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
