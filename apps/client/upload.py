"""Sends files to the server and waits for their import."""

import io
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from apps.client.api import Api, ApiError
from apps.client.local_files import gather

PENDING = ("queued", "importing")
LONGEST_HOLD_S = 30


class _OpenedWhenRead(io.RawIOBase):
    """A folder may hold more files than a process may have open."""

    def __init__(self, path: Path) -> None:
        self._path, self._offset = path, 0
        self._size = path.stat().st_size  # a log that is still growing is sent as it is now

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._offset = offset + {io.SEEK_SET: 0, io.SEEK_CUR: self._offset, io.SEEK_END: self._size}[whence]
        return self._offset

    def read(self, size: int = -1) -> bytes:
        left = self._size - self._offset
        with self._path.open("rb") as file:
            file.seek(self._offset)
            block = file.read(left if size < 0 else min(size, left))
        self._offset += len(block)
        return block


def upload_paths(
    api: Api, paths: Sequence[Path], fields: Mapping[str, Any], timeout_s: float
) -> dict[str, Any]:
    files = [
        # A pipe, such as /dev/stdin, has no size and cannot be opened twice.
        (
            "file",
            (
                file.path,
                _OpenedWhenRead(file.location) if file.location.is_file() else file.location.read_bytes(),
            ),
        )
        for file in gather(paths)
    ]
    query = {name: value for name, value in fields.items() if value} | {
        "wait": min(timeout_s, LONGEST_HOLD_S)
    }
    deadline = time.monotonic() + timeout_s
    reply = api.call("POST", "uploads/", accept=(422,), params=query, files=files)
    while reply["status"] in PENDING:
        left_s = deadline - time.monotonic()
        if left_s <= 0:
            raise ApiError(
                f"Upload {reply['id']} is on the server, but was not imported within {timeout_s} s."
            )
        time.sleep(0.5)  # a busy server answers at once
        reply = api.call("GET", f"uploads/{reply['id']}/", params={"wait": min(left_s, LONGEST_HOLD_S)})
    return reply
