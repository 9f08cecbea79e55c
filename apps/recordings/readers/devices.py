"""Chooses among a file's disks and interfaces, and adds them up, by the collectors' rules."""

from collections import defaultdict
from collections.abc import Collection, Mapping

import numpy as np

from apps.collectors.linux.devices import (
    DISK_TOTALS,
    HIDDEN_INTERFACE,
    STACKED_DISK,
    STACKED_INTERFACE,
    shown_disks,
)
from apps.formats.model import Column

INTERFACE_TOTALS = ("received_bytes_per_s", "sent_bytes_per_s", "errors_per_s", "drops_per_s")


def with_totals(columns: Mapping[str, Column]) -> dict[str, Column]:
    """Returns the columns without hidden and unused devices, and with any totals that are lacking."""
    disks = shown_disks(_used(columns, "disk."))
    interfaces = [name for name in _used(columns, "net.") if not HIDDEN_INTERFACE.fullmatch(name)]
    # A logical volume goes by "group-volume", and sar's "dev253-0" may be one too.
    plain = [disk for disk in disks if not STACKED_DISK.fullmatch(disk) and "-" not in disk]
    kept = _summed(columns, "disk.", DISK_TOTALS, disks, disks if len(disks) == 1 else plain)
    outer = [name for name in interfaces if not STACKED_INTERFACE.fullmatch(name)]
    return _summed(kept, "net.", INTERFACE_TOTALS, interfaces, outer)


def _used(columns: Mapping[str, Column], family: str) -> dict[str, None]:
    """Returns the family's devices that show any activity, as an ordered set."""
    return dict.fromkeys(
        name.partition(":")[2]
        for name, column in columns.items()
        if name.startswith(family) and ":" in name and ((column > 0) & (column < np.inf)).any()
    )


def _summed(
    columns: Mapping[str, Column],
    family: str,
    totals: Collection[str],
    shown: Collection[str],
    counted: Collection[str],
) -> dict[str, Column]:
    """Returns the columns of the `shown` devices, and totals over the `counted` ones."""
    kept, parts = {}, defaultdict(list)
    # With nothing but volumes in sight, what the disks beneath them did is not known.
    can_add = family != "disk." or bool(counted) or not shown
    for name, column in columns.items():
        quantity, _, device = name.partition(":")
        if not device or not name.startswith(family) or device in shown:
            kept[name] = column
        if device and can_add and name.startswith(family) and quantity.removeprefix(family) in totals:
            parts[quantity].append(column if device in counted else np.where(np.isnan(column), np.nan, 0))
    for quantity, rows in parts.items():
        kept.setdefault(quantity, np.where(np.isnan(rows).all(axis=0), np.nan, np.nansum(rows, axis=0)))
    return kept
