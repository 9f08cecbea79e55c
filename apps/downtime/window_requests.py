"""Creates the window that a request asks for, at most once for an idempotency key."""

import hashlib
import json
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Self
from zoneinfo import ZoneInfo

from apps.accounts.actor import Actor
from apps.accounts.audit import record
from apps.downtime.locking import downtime_lock
from apps.downtime.models import Recurrence, Window
from apps.downtime.recurrence import make_windows_of, with_tagged
from apps.downtime.windows import WindowConflict, asked_by, create_window
from apps.hosts.models import Host


@dataclass(frozen=True)
class WindowRequest:
    hosts: list[Host]
    tag: str | None
    comment: str
    start: datetime
    end: datetime
    repeat: str | None
    time_zone: ZoneInfo | None
    until: datetime | None


@dataclass(frozen=True)
class Idempotency:
    key_digest: str | None
    request_digest: str

    @classmethod
    def of(cls, actor: Actor, key: str | None, body: Any) -> Self:
        """Digest a request's key and body. A key belongs to its sender, so two teams may use `nightly`."""
        asked = {name: body[name] for name in body if name != "wait"} if isinstance(body, dict) else body
        return cls(_digest([actor.description, key]) if key else None, _digest(asked))

    def earlier_window(self) -> Window | None:
        if self.key_digest is None:
            return None
        window = Window.objects.filter(idempotency_digest=self.key_digest).first()
        if window and window.request_digest != self.request_digest:
            raise WindowConflict(f"Idempotency-Key: it was used for another request, which made {window}.")
        return window


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


@downtime_lock()
def create_once(actor: Actor, wanted: WindowRequest, idempotency: Idempotency) -> tuple[Window, bool]:
    """Creates the window and any recurrence. Returns the first window, and whether it is new."""
    if earlier := idempotency.earlier_window():
        return earlier, False
    recurrence = _recurrence(actor, wanted)
    window = create_window(
        actor,
        with_tagged(wanted.hosts, wanted.tag),
        wanted.start.astimezone(UTC),
        wanted.end,
        comment=wanted.comment,
        recurrence=recurrence,
        idempotency_digest=idempotency.key_digest,
        request_digest=idempotency.request_digest,
        **asked_by(actor),
    )
    if recurrence:
        make_windows_of(recurrence.pk)
    return window, True


def _recurrence(actor: Actor, wanted: WindowRequest) -> Recurrence | None:
    if not (wanted.repeat and wanted.time_zone):
        return None
    local = wanted.start.astimezone(wanted.time_zone)
    rule: dict[str, Any] = {
        "comment": wanted.comment,
        "tag": wanted.tag,
        "repeat": wanted.repeat,
        "time_zone": wanted.time_zone.key,
        "local_date": local.date(),
        "local_time": local.time(),
        "duration_s": round(wanted.end.timestamp() - wanted.start.timestamp()),
        "until": wanted.until,
    }
    recurrence = Recurrence.objects.create(**rule, **asked_by(actor))
    recurrence.hosts.set(wanted.hosts)
    record(actor, "recurrence.created", f"recurrence {recurrence.pk}", **rule)
    return recurrence
