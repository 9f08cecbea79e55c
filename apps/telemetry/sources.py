"""Adds and changes sources."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from apps.accounts.encryption import KeyLost
from apps.collectors.model import SourceInfo
from apps.collectors.registry import HISTORY_KINDS
from apps.hosts.models import Host
from apps.telemetry.addresses import HIDDEN, Address
from apps.telemetry.models import LateSamples, Source, Stream
from apps.telemetry.store.periods import now_ms

DEFAULT_SLOW_INTERVAL_S = 300
NO_ERRORS: dict[str, Any] = {
    **dict.fromkeys(("failing_since", "last_error", "last_error_at", "remedy")),
    "warnings": [],
    "slow_warnings": [],
}


@transaction.atomic
def add_source(host: Host, address: Address, **choices: Any) -> Source:
    source = Source(host=host)
    _fill(source, address, choices)
    source.save()
    Stream.objects.bulk_create(Stream(source=source, slow=slow) for slow in (False, True))
    _announce_history(source)
    return source


def change_source(source: Source, address: Address, **choices: Any) -> Source:
    """Saves the changes and restarts the source's polling, so that a corrected password is tried at once."""
    pinned_to, is_new_address = source.worker, address != _stored_address(source)
    if source.instance and source.instance == _default_instance(Address(source.display_url).describe()):
        choices = {"instance": None, **choices}  # a name that nobody chose follows the port
    written = _fill(source, address, choices)
    changes = {name: getattr(source, name) for name in written}
    if is_new_address or source.worker != pinned_to:
        changes |= {**NO_ERRORS, "corrected_at": timezone.now()}
    if source.worker != pinned_to or (source.is_local and source.worker is None):
        changes["lease"] = None
    Source.objects.filter(pk=source.pk).update(**changes, memory=None, revision=F("revision") + 1)
    source.refresh_from_db()
    _announce_history(source)
    return source


def duplicate_of(
    host: Host, address: Address, worker: str | None, source: Source | None = None
) -> Source | None:
    """Returns another source of the host that reads the same thing, if any.

    Call it in the transaction that saves this one.
    """
    Host.objects.select_for_update().filter(pk=host.pk).first()  # or two requests could both find none
    info = address.describe()
    for other in host.sources.filter(display_url=info.display_url).exclude(pk=source.pk if source else 0):
        stored = _stored_address(other)
        on_two_machines = worker and other.worker and worker != other.worker
        if not on_two_machines and (stored is None or stored.describe().selection == info.selection):
            return other
    return None


def _stored_address(source: Source) -> Address | None:
    try:
        return Address.unsealed(source.sealed)
    except KeyLost:
        return None


def _default_instance(info: SourceInfo) -> str:
    return info.instance[-200:]


def _announce_history(source: Source) -> None:
    """Has earlier runs fetch their telemetry from this source, if it keeps a history."""
    if source.kind in HISTORY_KINDS:
        LateSamples.objects.create(source=source, first_ms=0, last_ms=now_ms())


def revised_address(source: Source | None, url: str | None, options: Mapping[str, str | None]) -> Address:
    """Returns the source's address with these edits.

    A new URL keeps no stored option, so that no stored secret can be sent to another server.
    """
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
        "instance": (chosen["instance"] or _default_instance(info)) if info.is_database else None,
        "interval_s": max(chosen["interval_s"], info.min_interval_s),
        "slow_interval_s": (chosen["slow_interval_s"] or DEFAULT_SLOW_INTERVAL_S)
        if info.has_slow_part
        else None,
    }
    for name, value in fields.items():
        setattr(source, name, value)
    return list(fields)
