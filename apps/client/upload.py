"""Sends files to the server, follows their import, and cancels it on Ctrl-C."""

import signal
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from apps.client.api import Api, ApiError
from apps.client.outgoing import outgoing_files
from apps.formats.files.documents import SourceFile

PENDING = ("queued", "importing")
POLL_S = 1
MAX_HOLD_S = 30

# Called with an upload's `progress`, or a `stage` with the `share` of it that is done.
OnProgress = Callable[[Mapping[str, Any]], None]


@dataclass(frozen=True)
class UploadOutcome:
    reply: dict[str, Any] | None  # None if Ctrl-C came before everything was sent
    is_interrupted: bool


class _CtrlC:
    """Handles SIGINT. After `defer`, the first Ctrl-C is only noted and a second raises KeyboardInterrupt."""

    def __init__(self) -> None:
        self.is_deferred = self.is_pressed = False

    def defer(self) -> None:
        self.is_deferred = True

    def receive(self, *_: object) -> None:
        if self.is_pressed or not self.is_deferred:
            raise KeyboardInterrupt
        self.is_pressed = True


@contextmanager
def _watching_ctrl_c() -> Iterator[_CtrlC]:
    ctrl_c, before = _CtrlC(), signal.getsignal(signal.SIGINT)
    if before != signal.SIG_IGN:  # as it is for a script's background job
        signal.signal(signal.SIGINT, ctrl_c.receive)
    try:
        yield ctrl_c
    finally:
        signal.signal(signal.SIGINT, before)


def upload_files(
    api: Api,
    files: Sequence[SourceFile],
    fields: Mapping[str, Any],
    timeout_s: float,
    on_progress: OnProgress,
) -> UploadOutcome:
    """Returns the upload's final state. Raises ApiError, or ValueError for a file that cannot be read."""
    query = {name: value for name, value in fields.items() if value} | {"wait": 0}
    with _watching_ctrl_c() as ctrl_c:
        # The server drops a request that is cut short. A whole one can only be cancelled by its id.
        parts = outgoing_files(
            files, lambda share: on_progress({"stage": "sending", "share": share}), on_end=ctrl_c.defer
        )
        try:
            reply = api.call("POST", "uploads/", accept=(409, 422), params=query, files=parts)
            reply = _follow(api, reply, timeout_s, on_progress, ctrl_c)
        except KeyboardInterrupt:
            if not ctrl_c.is_deferred:
                return UploadOutcome(None, is_interrupted=True)
            raise ApiError("Stopped before the server confirmed the cancel. The import may go on.") from None
        return UploadOutcome(reply, ctrl_c.is_pressed)


def _follow(
    api: Api, reply: dict[str, Any], timeout_s: float, on_progress: OnProgress, ctrl_c: _CtrlC
) -> dict[str, Any]:
    path, deadline = f"uploads/{reply['id']}/", time.monotonic() + timeout_s
    while reply["status"] in PENDING:
        if ctrl_c.is_pressed:
            on_progress({"stage": "cancelling"})
            api.call("POST", f"{path}cancel/", accept=(409,))
        elif time.monotonic() >= deadline:
            raise ApiError(
                f"Upload {reply['id']} is on the server, but was not imported within {timeout_s} s."
            )
        else:
            on_progress(reply.get("progress") or {"stage": reply["status"]})
        asked = time.monotonic()
        reply = api.call("GET", path, params={"wait": POLL_S})
        held_s = time.monotonic() - asked
        if reply["status"] in PENDING:
            time.sleep(max(POLL_S / 2 - held_s, 0))  # a busy server answers at once
        elif reply["status"] == "imported" and held_s >= POLL_S:
            # The hold may have run out while the causes of its stalls were still being found.
            reply = api.call("GET", path, params={"wait": MAX_HOLD_S})
    return reply
