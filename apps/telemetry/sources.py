"""Adding and changing sources."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.db.models import F

from apps.collectors.registry import HISTORY_KINDS
from apps.hosts.models import Host
from apps.telemetry.addresses import HIDDEN, Address
from apps.telemetry.models import LateSamples, Source, Stream
from apps.telemetry.store.periods import now_ms

DEFAULT_SLOW_INTERVAL_S = 300


@transaction.atomic
def add_source(host: Host, address: Address, **choices: Any) -> Source:
    source = Source(host=host)
    _fill(source, address, choices)
    source.save()
    Stream.objects.bulk_create(Stream(source=source, slow=slow) for slow in (False, True))
    _announce_history(source)
    return source


def change_source(source: Source, address: Address, **choices: Any) -> Source:
    """Its poller starts afresh, so a mended password is tried at once."""
    pinned_to = source.worker
    written = _fill(source, address, choices)
    changes = {name: getattr(source, name) for name in written}
    if source.worker != pinned_to or (source.is_local and source.worker is None):
        changes["lease"] = None
    Source.objects.filter(pk=source.pk).update(**changes, memory=None, revision=F("revision") + 1)
    source.refresh_from_db()
    _announce_history(source)
    return source


def _announce_history(source: Source) -> None:
    """It may know of runs that were made before it was added or mended."""
    if source.kind in HISTORY_KINDS:
        LateSamples.objects.create(source=source, first_ms=0, last_ms=now_ms())


def revised_address(source: Source | None, url: str | None, options: Mapping[str, str | None]) -> Address:
    """A new URL keeps no stored option, so that no stored secret can be sent to another server."""
    kept = Address(url or "")
    if source is not None and url in (None, source.display_url):
        kept = Address.unsealed(source.sealed)
    merged = {**kept.options, **{name: value for name, value in options.items() if value != HIDDEN}}
    return Address(kept.url, {name: value for name, value in merged.items() if value})


def _fill(source: Source, address: Address, choices: Mapping[str, Any]) -> list[str]:
    info = address.describe()
    chosen = {name: getattr(source, name) for name in ("instance", "interval_s", "slow_interval_s", "worker")}
    chosen |= choices
    fields = {
        "kind": info.kind,
        "display_url": info.display_url,
        "shown_options": address.shown_options(),
        "sealed": address.sealed(),
        "is_local": info.is_local,
        "worker": chosen["worker"] if info.is_local else None,
        "instance": (chosen["instance"] or info.instance[-200:]) if info.is_database else None,
        "interval_s": max(chosen["interval_s"], info.min_interval_s),
        "slow_interval_s": (chosen["slow_interval_s"] or DEFAULT_SLOW_INTERVAL_S)
        if info.has_slow_part
        else None,
    }
    for name, value in fields.items():
        setattr(source, name, value)
    return list(fields)
