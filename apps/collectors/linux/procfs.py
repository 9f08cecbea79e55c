"""Parses the text of /proc's files into a reading, wherever it was fetched."""

import re
from collections.abc import Mapping

from apps.collectors.linux.devices import Disk, add_disks, add_interface
from apps.collectors.linux.memory import add_memory_in_use, add_vmstat
from apps.collectors.linux.servers import add_server_ticks
from apps.collectors.model import PollFailed
from apps.collectors.reading import RawReading

PRESSURES = ("cpu", "io", "memory")
FILES = (
    "uptime", "stat", "diskstats", "net/dev", *(f"pressure/{resource}" for resource in PRESSURES),
    "vmstat", "meminfo", "loadavg", "sys/kernel/random/boot_id",
)  # fmt: skip
SETTINGS = (
    "kernel/osrelease",
    "kernel/numa_balancing",
    "vm/swappiness",
    "vm/overcommit_memory",
    "vm/zone_reclaim_mode",
    "vm/dirty_ratio",
    "vm/dirty_bytes",
    "vm/dirty_background_ratio",
    "vm/dirty_background_bytes",
    "vm/dirty_expire_centisecs",
    "vm/dirty_writeback_centisecs",
)
SLOW_FILES = ("cpuinfo", *(f"sys/{setting}" for setting in SETTINGS))
# The two columns after these are guest time, which user and nice already include.
CPU_MODES = ("user", "nice", "system", "idle", "iowait", "irq", "softirq", "steal")
STAT_COUNTERS = {
    "ctxt": "cpu.context_switches_per_s",
    "intr": "cpu.interrupts_per_s",
    "processes": "procs.forks_per_s",
}
STAT_GAUGES = {"procs_running": "procs.running", "procs_blocked": "procs.blocked"}
SECTOR_BYTES = 512  # whatever the device's own sectors are


def parse_files(files: Mapping[str, str], page_bytes: int | None) -> RawReading:
    """Returns a reading of `files`, which maps paths under /proc to their text and lacks unreadable ones."""
    if not files.get("meminfo"):
        raise PollFailed("reply", "/proc/meminfo cannot be read. This kind of source needs Linux.")
    reading = RawReading(life=files.get("sys/kernel/random/boot_id", "").strip())
    with reading.part("The metrics of /proc/uptime"):
        if uptime := files.get("uptime"):
            reading.clock_s = reading.uptime_s = reading.gauges["host.uptime_s"] = float(uptime.split()[0])
    with reading.part("Load averages"):
        loads = map(float, files.get("loadavg", "").split()[:3])
        reading.gauges.update(zip(("load.1m", "load.5m", "load.15m"), loads, strict=False))
    _add_meminfo(reading, files["meminfo"])
    vmstat = re.findall(r"^(\S+) +(-?[0-9]+)$", files.get("vmstat", ""), re.MULTILINE)
    add_vmstat(reading, {key: float(count) for key, count in vmstat}, page_bytes)
    for line in files.get("stat", "").splitlines():
        with reading.part("Some metrics of /proc/stat"):
            _add_stat(reading, line)
    add_server_ticks(reading, files)
    _add_disks(reading, files.get("diskstats", ""))
    for line in files.get("net/dev", "").splitlines()[2:]:
        with reading.part("Some network interfaces"):
            _add_interface(reading, line)
    for resource in PRESSURES:
        for extent, total_us in re.findall(
            r"(some|full) .*total=(\d+)", files.get(f"pressure/{resource}", "")
        ):
            if (resource, extent) != ("cpu", "full"):  # always 0 for a whole machine
                reading.counters[f"pressure.{resource}_{extent}_pct"] = int(total_us) / 1e4
    return reading


def parse_slow_files(files: Mapping[str, str]) -> RawReading:
    variables = {
        setting.replace("/", "."): text.strip()
        for setting in SETTINGS
        if (text := files.get(f"sys/{setting}"))
    }
    if model := re.search(r"^model name\s*: (.+)", files.get("cpuinfo", ""), re.MULTILINE):
        variables["cpu.model"] = model[1]
    return RawReading(variables=variables)


def _add_meminfo(reading: RawReading, text: str) -> None:
    for key, amount, unit in re.findall(r"^(\S+): *(\d+)( kB)?$", text, re.MULTILINE):
        # Active(anon) is spelled as node_exporter spells it.
        name = key.replace("(", "_").removesuffix(")")
        reading.gauges[f"mem.{name}"] = int(amount) * (1024 if unit else 1)
    add_memory_in_use(reading)


def _add_stat(reading: RawReading, line: str) -> None:
    key, _, rest = line.partition(" ")
    if key == "cpu":
        reading.cpu_ticks = dict(zip(CPU_MODES, map(float, rest.split()), strict=False))
    elif key.startswith("cpu"):
        reading.gauges["cpu.count"] = reading.gauges.get("cpu.count", 0) + 1
    elif key in STAT_COUNTERS:
        reading.counters[STAT_COUNTERS[key]] = int(rest.partition(" ")[0])
    elif key in STAT_GAUGES:
        reading.gauges[STAT_GAUGES[key]] = int(rest)


def _add_disks(reading: RawReading, text: str) -> None:
    disks = {}
    for fields in map(str.split, text.splitlines()):
        if len(fields) >= 14:
            with reading.part("Some disks"):
                disks[fields[2]] = _disk(fields)
    add_disks(reading, disks)


def _disk(fields: list[str]) -> Disk:
    reads, _, read, read_ms, writes, _, written, write_ms, in_flight, busy_ms, queued_ms = map(
        int, fields[3:14]
    )
    counters = {
        "reads_per_s": reads,
        "writes_per_s": writes,
        "read_bytes_per_s": read * SECTOR_BYTES,
        "written_bytes_per_s": written * SECTOR_BYTES,
        "busy_pct": busy_ms / 10,
        "queue_length": queued_ms / 1000,
    }
    return Disk(counters, read_ms, write_ms, in_flight)


def _add_interface(reading: RawReading, line: str) -> None:
    interface, _, rest = line.rpartition(":")
    columns = list(map(int, rest.split()))
    counters = {
        "received_bytes_per_s": columns[0],
        "sent_bytes_per_s": columns[8],
        "errors_per_s": columns[2] + columns[10],
        "drops_per_s": columns[3] + columns[11],
    }
    add_interface(reading, interface.strip(), counters)
