"""Reads load, CPU, memory, disks and network, from the MIBs that net-snmp serves."""

from collections.abc import Mapping
from typing import Any

from apps.collectors.linux import devices
from apps.collectors.linux.memory import add_memory_in_use
from apps.collectors.reading import RawReading
from apps.collectors.snmp.own_oids import number
from apps.collectors.snmp.session import SnmpRequests

UCD = "1.3.6.1.4.1.2021"
DISKS = f"{UCD}.13.15.1.1"
INTERFACES = "1.3.6.1.2.1.2.2.1"
INTERFACES_64 = "1.3.6.1.2.1.31.1.1.1"
HOST_UPTIME = "1.3.6.1.2.1.25.1.1.0"

GAUGES = {
    "load.1m": f"{UCD}.10.1.3.1",
    "load.5m": f"{UCD}.10.1.3.2",
    "load.15m": f"{UCD}.10.1.3.3",
    "cpu.count": f"{UCD}.11.67.0",
}
# In kB. The first of a pair has 64 bits; the second stops at 2 TB, and is all that older agents have.
MEMORY = {
    "mem.MemTotal": (20, 5),
    "mem.MemFree": (21, 6),  # the MIB calls it memAvailReal
    "mem.MemAvailable": (27,),
    "mem.Buffers": (25, 14),
    "mem.cached_and_reclaimable": (26, 15),  # not mem.Cached, which leaves the slab out
    "mem.SwapTotal": (18, 3),
    "mem.SwapFree": (19, 4),
}
CPU_TICKS = {
    mode: f"{UCD}.11.{arc}.0"
    for mode, arc in zip(
        ("user", "nice", "system", "idle", "iowait", "irq", "softirq", "steal"),
        (50, 51, 52, 53, 54, 56, 61, 64),
        strict=True,
    )
}
CPU_EVENTS = {"cpu.interrupts_per_s": f"{UCD}.11.59.0", "cpu.context_switches_per_s": f"{UCD}.11.60.0"}
SCALARS = (
    HOST_UPTIME,
    *(GAUGES | CPU_TICKS | CPU_EVENTS).values(),
    *(f"{UCD}.4.{arc}.0" for arcs in MEMORY.values() for arc in arcs),
)
TICKS_PER_S = 100
# Above these, a counter that fell was reset and did not wrap.
MAX_TICKS_PER_S = 1e6
MAX_EVENTS_PER_S = 1e7


def add_scalars(reading: RawReading, values: Mapping[str, Any]) -> None:
    numbers = {oid: found for oid, value in values.items() if (found := number(value)) is not None}
    reading.gauges |= {name: numbers[oid] for name, oid in GAUGES.items() if oid in numbers}
    if HOST_UPTIME in numbers:
        reading.gauges["host.uptime_s"] = numbers[HOST_UPTIME] / TICKS_PER_S
    for name, arcs in MEMORY.items():
        if found_kb := [numbers[oid] for arc in arcs if (oid := f"{UCD}.4.{arc}.0") in numbers]:
            reading.gauges[name] = found_kb[0] * 1024
    add_memory_in_use(reading)
    ticks = {mode: numbers[oid] for mode, oid in CPU_TICKS.items() if oid in numbers}
    if not any(ticks.values()):  # a new agent says 0 until its timer first fires
        return
    reading.cpu_ticks, reading.wrapping["cpu"] = ticks, MAX_TICKS_PER_S
    if cpus := reading.gauges.get("cpu.count"):
        # The ticks were read at the same moment as the events, which the agent's uptime was not.
        seconds = sum(ticks.values()) / TICKS_PER_S / cpus
        reading.ratios |= {
            name: (numbers[oid], seconds) for name, oid in CPU_EVENTS.items() if oid in numbers
        }


def add_disks(reading: RawReading, session: SnmpRequests) -> None:
    columns = {
        "reads_per_s": 5,
        "writes_per_s": 6,
        "read_bytes_per_s": 12,
        "written_bytes_per_s": 13,
        "busy_pct": 14,
    }
    disks = {}
    for device, counters in _table(
        session, f"{DISKS}.2", {name: f"{DISKS}.{arc}" for name, arc in columns.items()}
    ):
        if "busy_pct" in counters:
            counters["busy_pct"] /= 1e4  # microseconds
        disks[device] = devices.Disk(counters)
        reading.wrapping |= {
            f"disk.{action}_per_s:{device}": MAX_EVENTS_PER_S for action in ("reads", "writes")
        }
    devices.add_disks(reading, disks)


def add_interfaces(reading: RawReading, session: SnmpRequests) -> None:
    """Adds network metrics, with 64-bit octets only: at 10 Gbit/s, 32 bits wrap within 4 s."""
    columns = {
        "received_bytes_per_s": f"{INTERFACES_64}.6",
        "sent_bytes_per_s": f"{INTERFACES_64}.10",
        **{f"{way}_drops": f"{INTERFACES}.{arc}" for way, arc in (("in", 13), ("out", 19))},
        **{f"{way}_errors": f"{INTERFACES}.{arc}" for way, arc in (("in", 14), ("out", 20))},
    }
    for interface, counters in _table(session, f"{INTERFACES_64}.1", columns):
        for fault in ("drops", "errors"):
            both_ways = [
                counters.pop(f"{way}_{fault}") for way in ("in", "out") if f"{way}_{fault}" in counters
            ]
            if len(both_ways) == 2:
                counters[f"{fault}_per_s"] = sum(both_ways)
                reading.wrapping[f"net.{fault}_per_s:{interface}"] = MAX_EVENTS_PER_S
        devices.add_interface(reading, interface, counters)


def _table(
    session: SnmpRequests, name_oid: str, columns: Mapping[str, str]
) -> list[tuple[str, dict[str, float]]]:
    """Returns each row's name and numbers. Rows go by name, since their indexes may change."""
    names = session.column(name_oid)
    values = {metric: session.column(oid) for metric, oid in columns.items()} if names else {}
    return [
        (
            name.decode(errors="replace"),
            {metric: cells[index] for metric, cells in values.items() if isinstance(cells.get(index), int)},
        )
        for index, name in names.items()
        if isinstance(name, bytes) and name
    ]
