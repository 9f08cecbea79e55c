"""Shares the sources among workers. Every claim is a conditional update, and lapses unless renewed."""

import math
import uuid
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Now

from apps.telemetry.health import live_leases
from apps.telemetry.models import AGENT, Lease, Source

LEASE = timedelta(seconds=20)
SLOW_CLAIM = timedelta(minutes=3)  # beyond the collectors' own timeouts
MOVED_AT_ONCE = 50  # so that a start does not open a thousand connections together


class SourceGroup:
    """The sources that one worker holds."""

    def __init__(self, worker: str) -> None:
        self.id = uuid.uuid4()
        self.worker = worker

    def held(self) -> QuerySet[Source]:
        return Source.objects.filter(lease=self.id)

    def renew(self) -> None:
        if not self.extend():
            Lease.objects.create(id=self.id, worker=self.worker, until=Now() + LEASE)

    def extend(self) -> bool:
        """Extends the lease. Returns False if it has been ended or removed."""
        return bool(Lease.objects.filter(pk=self.id).update(until=Now() + LEASE))

    def surplus(self) -> int:
        """Returns how many more than its even share it holds, of the sources that any worker can poll."""
        movable = Source.objects.exclude(kind=AGENT).filter(is_local=False)
        share = math.ceil(movable.count() / max(live_leases().count(), 1))
        most: int = settings.BENCHHUB_SOURCES_PER_WORKER
        return movable.filter(lease=self.id).count() - min(share, most)

    def claim_free(self) -> None:
        free = Source.objects.exclude(kind=AGENT).exclude(lease__in=live_leases().values("id"))
        reachable = free.filter(Q(worker__isnull=True) | Q(worker=self.worker)).order_by("-is_local", "id")
        found = list(reachable.values_list("id", "lease", "is_local")[:MOVED_AT_ONCE])
        room = max(0, -self.surplus()) if found else 0
        wanted = [row for row in found if row[2]] + [row for row in found if not row[2]][:room]
        for lease, is_local in {row[1:] for row in wanted}:
            ids = [row[0] for row in wanted if row[1:] == (lease, is_local)]
            still_free = reachable.filter(pk__in=ids, lease=lease, is_local=is_local)
            still_free.update(lease=self.id, worker=self.worker if is_local else None)

    def release(self, source: Source, memory: dict[str, Any] | None) -> None:
        self.held().filter(pk=source.pk, revision=source.revision).update(lease=None, memory=memory)

    @transaction.atomic
    def end(self) -> None:
        self.held().update(lease=None)
        Lease.objects.filter(pk=self.id).delete()


def claim_slow_part(source_id: int) -> bool:
    """Claims a source's slow poll, and returns False if one is running.

    Reading sizes can be heavy on a server, so two never overlap. Recording the poll ends the claim.
    """
    free = Q(slow_claimed_until__isnull=True) | Q(slow_claimed_until__lt=Now())
    return bool(Source.objects.filter(free, pk=source_id).update(slow_claimed_until=Now() + SLOW_CLAIM))


def remove_lapsed() -> None:
    Lease.objects.filter(until__lt=Now() - LEASE).delete()


def unheld_sources() -> QuerySet[Source]:
    return Source.objects.exclude(lease__in=live_leases().values("id"))
