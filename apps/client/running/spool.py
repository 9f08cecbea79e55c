"""Keeps a run's output on this machine's disk, until the server has all of it."""

import fcntl
import hashlib
import json
import os
import shutil
import tempfile
import threading
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from apps.formats.passwords.file_masking import FileMasker

FORMAT = 1
OUTPUT, DESCRIPTION = "output.log", "run.json"
# Within what the server takes in one request, however much JSON has to escape.
BATCH_BYTES, BATCH_LINES = 256 * 1024, 5000


def state_folder() -> Path:
    """Returns BenchHub's state folder, or a temporary one where there is no writable home, as in CI."""
    with suppress(OSError, RuntimeError):
        folder = Path(os.environ.get("XDG_STATE_HOME") or "~/.local/state").expanduser() / "benchhub"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
    folder = Path(tempfile.gettempdir()) / f"benchhub-{os.getuid()}"
    folder.mkdir(mode=0o700, exist_ok=True)
    if folder.lstat().st_uid != os.getuid():
        raise PermissionError(f"{folder} belongs to someone else. Set XDG_STATE_HOME to a folder of yours.")
    return folder


def spool_folder(server_address: str) -> Path:
    """Returns the folder for this server's spools, so that waiting output never goes to another."""
    return state_folder() / "runs" / hashlib.sha256(server_address.encode()).hexdigest()[:16]


class OutputSpool:
    """One run's timestamped log and description, locked while a process has it.

    Safe to share between threads. `benchhub upload` reads its log too.
    """

    def __init__(self, folder: Path, description: dict[str, Any]) -> None:
        self.folder, self.description = folder, description
        self._descriptor = os.open(folder / OUTPUT, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)
        try:
            fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            os.close(self._descriptor)
            raise
        self._size = os.fstat(self._descriptor).st_size
        self._unwritten = bytearray()  # while the disk is full
        self._lock = threading.Lock()
        self._masker = FileMasker(OUTPUT)
        self._monotonic_zero_s = time.time() - time.monotonic()

    @classmethod
    def create(cls, parent: Path, announcement: Mapping[str, Any]) -> Self:
        key = str(uuid.uuid4())
        folder = parent / f"{time.strftime('%Y%m%dT%H%M%S')}-{key[:8]}"
        folder.mkdir(mode=0o700, parents=True)
        spool = cls(folder, {"format": FORMAT, "key": key, "announcement": dict(announcement)})
        spool.note()
        return spool

    @classmethod
    def left_behind(cls, parent: Path) -> Iterator[Self]:
        """Yields the spools that no process holds, the oldest first."""
        for path in sorted(parent.glob(f"*/{DESCRIPTION}")):
            try:
                spool = cls(path.parent, {})
                spool.description = json.loads(path.read_text())  # only now is it sure not to change
            except (OSError, ValueError):  # still running, or just delivered
                continue
            if spool.description.get("format") != FORMAT:
                spool.close()
            elif "began_s" not in spool.description:
                spool.remove()
            else:
                spool.description.setdefault("ending", "vanished")
                yield spool

    def now_s(self) -> float:
        """Returns epoch seconds that do not jump when the clock is set."""
        return self._monotonic_zero_s + time.monotonic()

    def note(self, **facts: Any) -> None:
        """Adds facts to the run's description, and saves it."""
        self.description = self.description | facts
        with suppress(OSError):  # it is still in memory
            draft = self.folder / "run.new"
            draft.write_text(json.dumps(self.description))
            draft.replace(self.folder / DESCRIPTION)

    def add(self, lines: list[bytes]) -> None:
        stamp = b"%.3f " % self.now_s()
        block = b"\n".join([*lines, b""]).decode(errors="replace").encode()
        masked = self._masker.mask_block(block).split(b"\n")[:-1]
        with self._lock:
            self._unwritten += b"".join(stamp + line + b"\n" for line in masked)
            with suppress(OSError):
                # No fsync: it would show in the disk metrics being measured.
                written = os.write(self._descriptor, self._unwritten)
                self._size += written
                del self._unwritten[:written]

    def batch(self, offset: int) -> list[bytes]:
        """Returns one request's worth of whole lines, from that byte offset."""
        with self._lock:
            data = os.pread(self._descriptor, BATCH_BYTES, offset)
            if len(data) < BATCH_BYTES:
                data += self._unwritten[max(0, offset - self._size) :][:BATCH_BYTES]
        return data.split(b"\n")[:-1][:BATCH_LINES]

    def close(self) -> None:
        with self._lock:
            if self._descriptor >= 0:
                os.close(self._descriptor)
            self._descriptor = -1

    def remove(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        self.close()
