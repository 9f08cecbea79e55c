"""Keeps the agent's unsent samples on disk, as lines of JSON in numbered files, one file a request."""

import fcntl
import json
import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

log = logging.getLogger(__name__)

# Well inside the 500 samples and the size that the server takes in one request.
MAX_BATCH_SAMPLES = 200
MAX_BATCH_BYTES = 256 * 1024


class SpoolError(Exception):
    """The spool's folder cannot be used."""

    pass


@dataclass(frozen=True)
class Batch:
    path: Path
    interval_s: float  # of the agent that took them, which may have had other options
    samples: list[dict[str, Any]]


class SampleSpool:
    """A queue of samples on disk, which drops the oldest when it is full. Safe to share between threads."""

    def __init__(self, folder: Path, max_bytes: int) -> None:
        self._folder = folder
        self._max_bytes = max_bytes
        self._lock = threading.Lock()
        paths = sorted(folder.glob("samples-" + "[0-9]" * 12 + ".jsonl"))
        self._sizes = {path: path.stat().st_size for path in paths}
        self._number = int(paths[-1].stem.removeprefix("samples-")) if paths else 0
        self._open: Path | None = None
        self._open_samples = 0
        self._open_interval_s = 0.0
        self._is_losing = False

    def add(self, interval_s: float, sample: dict[str, Any]) -> None:
        line = json.dumps([interval_s, sample], separators=(",", ":")).encode() + b"\n"
        with self._lock:
            if interval_s != self._open_interval_s:  # a batch has one interval
                self._open, self._open_interval_s = None, interval_s
            path = self._file_with_room()
            try:
                # No fsync: it would show in the disk metrics being measured.
                with path.open("ab") as file:
                    file.write(line)
            except OSError as error:
                self._warn_of_loss(
                    f"Cannot write to {self._folder}: {error.strerror}. Samples are being lost."
                )
                return
            self._sizes[path] += len(line)
            self._open_samples += 1
            while sum(self._sizes.values()) > self._max_bytes:
                self._warn_of_loss("The spool is full. The oldest samples are being dropped.")
                self._delete(next(iter(self._sizes)))

    def oldest(self) -> Batch | None:
        with self._lock:
            for path in list(self._sizes):
                if path == self._open:
                    self._open = None  # what is added from now on must outlive this batch
                if entries := _entries(path):
                    return Batch(path, entries[0][0], [sample for _, sample in entries])
                self._delete(path)
            return None

    def remove(self, batch: Batch) -> None:
        with self._lock:
            self._delete(batch.path)
            self._is_losing = False

    def _file_with_room(self) -> Path:
        if (
            not self._open
            or self._open_samples >= MAX_BATCH_SAMPLES
            or self._sizes[self._open] >= MAX_BATCH_BYTES
        ):
            self._number += 1
            self._open, self._open_samples = self._folder / f"samples-{self._number:012}.jsonl", 0
            self._sizes[self._open] = 0
        return self._open

    def _delete(self, path: Path) -> None:
        self._sizes.pop(path, None)
        if path == self._open:
            self._open = None
        with suppress(OSError):
            path.unlink()

    def _warn_of_loss(self, message: str) -> None:
        if not self._is_losing:
            log.warning(message)
        self._is_losing = True


@contextmanager
def locked_spool(folder: Path, max_bytes: int) -> Iterator[SampleSpool]:
    """Opens the spool for this agent alone. Raises SpoolError."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = (folder / "agent.lock").open("w")
    except OSError as error:
        raise SpoolError(
            f"Cannot use {folder} as the spool: {error.strerror}. Choose another with --spool."
        ) from error
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise SpoolError(f"Another agent is using {folder}.") from None
        yield SampleSpool(folder, max_bytes)


def _entries(path: Path) -> list[tuple[float, dict[str, Any]]]:
    entries = []
    with suppress(OSError):
        for line in path.read_bytes().splitlines():
            with suppress(ValueError, TypeError):  # cut short by a crash or a full disk
                interval_s, sample = json.loads(line)
                entries.append((interval_s, sample))
    return entries
