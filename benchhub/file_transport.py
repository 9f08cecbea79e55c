"""kombu's folder transport, made safe under load.

The original shows a message's file before writing it, and a half-read message stops the worker.
"""

import logging
import time
import uuid
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import filesystem, virtual
from kombu.utils.json import dumps, loads

logger = logging.getLogger(__name__)

MAX_WAIT_S = 0.3


class FolderChannel(filesystem.Channel):
    # Bindings stay in memory: the original's control files have the same race.
    supports_fanout = False
    get_table = virtual.Channel.get_table  # type: ignore[assignment]

    @property
    def folder(self) -> Path:
        folder = Path(self.transport_options["folder"])
        folder.mkdir(exist_ok=True)
        return folder

    data_folder_in = data_folder_out = folder

    def _put(self, queue: str, payload: Any, **_: Any) -> None:  # type: ignore[override]
        draft = self.folder / f"{time.time_ns()}_{uuid.uuid4().hex}.draft"
        try:
            draft.write_text(dumps(payload))
            draft.rename(draft.with_suffix(f".{queue}.msg"))
        finally:
            draft.unlink(missing_ok=True)  # left by a full disk

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        for path in sorted(self.folder.glob(f"*.{queue}.msg")):
            try:
                content = path.read_bytes()
                path.unlink()  # succeeds for one reader only
            except FileNotFoundError:
                continue
            try:
                payload = loads(content)
                payload["properties"]["delivery_tag"]
            except (ValueError, KeyError, TypeError):
                logger.warning("Dropped the unreadable message %s", path.name)
                continue
            return payload
        raise Empty


class Transport(filesystem.Transport):
    Channel = FolderChannel

    def drain_events(self, connection: Any, timeout: float | None = None, **_: Any) -> None:
        """Wait briefly for a message, since Celery notices that it should stop only between waits."""
        super().drain_events(connection, min(timeout or MAX_WAIT_S, MAX_WAIT_S))
