"""A worker's exclusive claim on an Opsview server. It expires unless renewed, so another can take over."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Q, QuerySet, Value
from django.db.models.functions import Coalesce
from django.utils import timezone

from apps.downtime.locking import downtime_lock
from apps.downtime.models import OpsviewServer

BEYOND_TIMEOUT_S = 5


class ServerClaimLost(Exception):
    """Another worker has taken the server over, or it was changed or deleted."""


def due_servers() -> QuerySet[OpsviewServer]:
    now = timezone.now()
    free = Q(claimed_until=None) | Q(claimed_until__lt=now)
    return OpsviewServer.objects.filter(free, Q(due_at=None) | Q(due_at__lte=now))


def claim(server_id: int) -> OpsviewServer | None:
    due = due_servers().filter(pk=server_id)
    server = due.first()
    if server is None:
        return None
    unchanged = due.filter(claims=server.claims)
    server.claims += 1
    taken = unchanged.update(claims=server.claims, claimed_until=_expiry(server), due_at=None)
    return server if taken else None


def _expiry(server: OpsviewServer) -> datetime:
    return timezone.now() + timedelta(seconds=server.timeout_s + BEYOND_TIMEOUT_S)


def _update(server: OpsviewServer, **values: Any) -> None:
    if not OpsviewServer.objects.filter(pk=server.pk, claims=server.claims).update(**values):
        raise ServerClaimLost


def renew(server: OpsviewServer) -> None:
    _update(server, claimed_until=_expiry(server))


@contextmanager
def claimed_transaction(server: OpsviewServer) -> Iterator[None]:
    """Renew the claim and open a locked transaction. Raises ServerClaimLost if the claim is gone."""
    with downtime_lock():
        renew(server)
        yield


def release(server: OpsviewServer, due_at: datetime, **values: Any) -> None:
    _update(server, claimed_until=None, due_at=Coalesce("due_at", Value(due_at)), **values)
