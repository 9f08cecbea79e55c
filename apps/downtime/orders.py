"""Creates the window that a request asks for, at most once for an idempotency key."""

import hashlib
import json
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Self
from zoneinfo import ZoneInfo

from apps.accounts.actor import Actor
from apps.accounts.audit import record
from apps.downtime.locking import exclusively
from apps.downtime.models import Recurrence, Window
from apps.downtime.recurrence import make_windows_of, with_tagged
from apps.downtime.windows import Conflict, asked_by, create_window
from apps.hosts.models import Host


@dataclass(frozen=True)
class Order:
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
        """Digest a request's key and body. A key belongs to its sender, so two teams may both use `nightly`."""
        asked = {name: body[name] for name in body if name != "wait"} if isinstance(body, dict) else body
        return cls(_digest([actor.description, key]) if key else None, _digest(asked))

    def earlier_window(self) -> Window | None:
        if self.key_digest is None:
            return None
        window = Window.objects.filter(idempotency_digest=self.key_digest).first()
        if window and window.request_digest != self.request_digest:
            raise Conflict(f"Idempotency-Key: it was used for another request, which made {window}.")
        return window


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


@exclusively()
def carry_out(actor: Actor, order: Order, idempotency: Idempotency) -> tuple[Window, bool]:
    """Create the window and any recurrence. Return the first window, and whether it is new."""
    if earlier := idempotency.earlier_window():
        return earlier, False
    recurrence = _recurrence(actor, order)
    window = create_window(
        actor,
        with_tagged(order.hosts, order.tag),
        order.start.astimezone(UTC),
        order.end,
        comment=order.comment,
        recurrence=recurrence,
        idempotency_digest=idempotency.key_digest,
        request_digest=idempotency.request_digest,
        **asked_by(actor),
    )
    if recurrence:
        make_windows_of(recurrence.pk)
    return window, True


def _recurrence(actor: Actor, order: Order) -> Recurrence | None:
    if not (order.repeat and order.time_zone):
        return None
    local = order.start.astimezone(order.time_zone)
    rule: dict[str, Any] = {
        "comment": order.comment,
        "tag": order.tag,
        "repeat": order.repeat,
        "time_zone": order.time_zone.key,
        "local_date": local.date(),
        "local_time": local.time(),
        "duration_s": round(order.end.timestamp() - order.start.timestamp()),
        "until": order.until,
    }
    recurrence = Recurrence.objects.create(**rule, **asked_by(actor))
    recurrence.hosts.set(order.hosts)
    record(actor, "recurrence.created", f"recurrence {recurrence.pk}", **rule)
    return recurrence
