"""Decides which disks and interfaces are shown and which are added up, for every collector."""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from apps.collectors.reading import RawReading

HIDDEN_DISK = re.compile(r"(loop|ram|fd|sr)\d+|(h|s|v|xv)d[a-z]+\d+|dasd[a-z]+\d+|.*\dp\d+")
NVME_PATH = re.compile(r"(nvme\d+)c\d+(n\d+)")
# What passes through these is counted again on the disks beneath, or never reaches a disk.
STACKED_DISK = re.compile(r"(dm-|md|zram|drbd|bcache|zd).*")
HIDDEN_INTERFACE = re.compile(r"(veth|cali|lxc|vnet|tap).+")
STACKED_INTERFACE = re.compile(
    r"lo|(docker|br|virbr|vmbr|bond|team|tun|wg|vlan|vxlan|cni|flannel|cilium|tailscale|ifb|dummy).*|.*\..*"
)
DISK_TOTALS = ("read_bytes_per_s", "written_bytes_per_s", "reads_per_s", "writes_per_s")


class Disk(NamedTuple):
    counters: Mapping[str, float]
    read_ms: float | None = None
    write_ms: float | None = None
    in_flight: float | None = None


def shown_disks(used: Collection[str]) -> list[str]:
    """Returns those to show, of the devices that have counted anything.

    Some kernels count a multipath NVMe disk's requests on its paths alone, and others on the disk as well.
    """
    return [
        device
        for device in used
        if not HIDDEN_DISK.fullmatch(device)
        and not ((path := NVME_PATH.fullmatch(device)) and path[1] + path[2] in used)
    ]


def add_disks(reading: RawReading, disks: Mapping[str, Disk]) -> None:
    for device in shown_disks({name: disk for name, disk in disks.items() if any(disk.counters.values())}):
        _add_disk(reading, device, disks[device])


def _add_disk(reading: RawReading, device: str, disk: Disk) -> None:
    counters, read_ms, write_ms, in_flight = disk
    for metric, total in counters.items():
        reading.counters[f"disk.{metric}:{device}"] = total
        if metric in DISK_TOTALS and not STACKED_DISK.fullmatch(device):
            reading.sums.setdefault(f"disk.{metric}", []).append(f"disk.{metric}:{device}")
    for action, spent_ms in (("read", read_ms), ("write", write_ms)):
        if spent_ms is not None and f"{action}s_per_s" in counters:
            reading.ratios[f"disk.{action}_latency_ms:{device}"] = (spent_ms, counters[f"{action}s_per_s"])
    if in_flight is not None:
        reading.gauges[f"disk.in_flight:{device}"] = in_flight


def add_interface(reading: RawReading, interface: str, counters: Mapping[str, float]) -> None:
    if HIDDEN_INTERFACE.fullmatch(interface) or not any(counters.values()):
        return
    for metric, total in counters.items():
        reading.counters[f"net.{metric}:{interface}"] = total
        if not STACKED_INTERFACE.fullmatch(interface):
            reading.sums.setdefault(f"net.{metric}", []).append(f"net.{metric}:{interface}")
