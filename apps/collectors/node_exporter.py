"""Reads node-exporter+http:// and +https:// sources, under the same metric names as /proc."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping

from prometheus_client.parser import text_string_to_metric_families

from apps.collectors.linux.devices import Disk, add_disks, add_interface
from apps.collectors.linux.filesystems import DiskUsage, Mount, add_filesystems, shown_paths
from apps.collectors.linux.memory import add_memory_in_use, add_vmstat
from apps.collectors.linux.procfs import CPU_MODES
from apps.collectors.model import PollFailed
from apps.collectors.reading import UNREADABLE, RawReading
from apps.collectors.target import SourceTarget
from apps.collectors.web_page import WebPage, check_status

# Asking for only these spares the host the costly ones, such as systemd and hwmon.
COLLECTORS = (
    "cpu",
    "diskstats",
    "filesystem",
    "loadavg",
    "meminfo",
    "netdev",
    "pressure",
    "stat",
    "time",
    "uname",
    "vmstat",
)
GAUGES = {
    "load1": "load.1m",
    "load5": "load.5m",
    "load15": "load.15m",
    "procs_running": "procs.running",
    "procs_blocked": "procs.blocked",
}
COUNTERS = {
    "context_switches_total": ("cpu.context_switches_per_s", 1),
    "intr_total": ("cpu.interrupts_per_s", 1),
    "forks_total": ("procs.forks_per_s", 1),
    "pressure_cpu_waiting_seconds_total": ("pressure.cpu_some_pct", 100),
    "pressure_io_waiting_seconds_total": ("pressure.io_some_pct", 100),
    "pressure_io_stalled_seconds_total": ("pressure.io_full_pct", 100),
    "pressure_memory_waiting_seconds_total": ("pressure.memory_some_pct", 100),
    "pressure_memory_stalled_seconds_total": ("pressure.memory_full_pct", 100),
}
DISK_COUNTERS = {
    "disk_reads_completed_total": ("reads_per_s", 1),
    "disk_writes_completed_total": ("writes_per_s", 1),
    "disk_read_bytes_total": ("read_bytes_per_s", 1),
    "disk_written_bytes_total": ("written_bytes_per_s", 1),
    "disk_io_time_seconds_total": ("busy_pct", 100),
    "disk_io_time_weighted_seconds_total": ("queue_length", 1),
}
NETWORK_COUNTERS = {
    "received_bytes_per_s": ("network_receive_bytes_total",),
    "sent_bytes_per_s": ("network_transmit_bytes_total",),
    "errors_per_s": ("network_receive_errs_total", "network_transmit_errs_total"),
    "drops_per_s": ("network_receive_drop_total", "network_transmit_drop_total"),
}
# As regular expressions, for Prometheus to pick them by.
USED_NAMES = (
    *GAUGES, *COUNTERS, *DISK_COUNTERS, *(name for names in NETWORK_COUNTERS.values() for name in names),
    "cpu_seconds_total", "uname_info", "(boot_)?time_seconds", "memory_[A-Z].*", "vmstat_.*",
    "disk_(read|write)_time_seconds_total", "disk_io_now", "filesystem_((size|free|avail)_bytes|readonly)",
)  # fmt: skip
VMSTAT_FIELDS = "^(oom_kill|pgpg|pswp|pg.*fault|nr_dirt|nr_written|nr_free_pages|allocstall|compact_stall).*"
VMSTAT_FLAG = f"--collector.vmstat.fields='{VMSTAT_FIELDS}'"


class NodeExporterReader:
    def __init__(self, target: SourceTarget) -> None:
        self._target = target
        self._page = WebPage(target, "/metrics")
        self._query = [("collect[]", name) for name in COLLECTORS]

    def read(self) -> RawReading:
        status, text = self._page.fetch(self._query)
        if status == 400 and self._query:  # one of those collectors is switched off
            self._query = []
            status, text = self._page.fetch(self._query)
        check_status(self._target, status)
        reading = parse_exposition(text)
        if not reading.gauges:
            raise PollFailed(
                "reply", f"{self._target.address} answers, but not with node_exporter's metrics."
            )
        return reading

    def read_slow(self) -> RawReading:
        return RawReading()

    def close(self) -> None:
        self._page.close()


def parse_exposition(text: str) -> RawReading:
    """Parses the exporter's page, skipping bad lines. Raises the parser's error if all are bad."""
    lines = [line for line in text.split("\n") if line.startswith("node_")]
    try:
        return reading_of(_samples("\n".join(lines)))
    except UNREADABLE:
        notes, samples = RawReading(), []
        for line in lines:
            with notes.part("Some of the exporter's lines"):
                samples += _samples(line)
        if not samples:
            raise
    reading = reading_of(samples)
    reading.warnings += notes.warnings
    return reading


def _samples(text: str) -> list[tuple[str, Mapping[str, str], float]]:
    families = text_string_to_metric_families(text)
    return [(one.name, one.labels, one.value) for family in families for one in family.samples]


def reading_of(samples: Iterable[tuple[str, Mapping[str, str], float]]) -> RawReading:
    """Builds a reading from (name, labels, value) samples. Labels that Prometheus adds are ignored."""
    plain: dict[str, float] = {}
    devices: dict[str, dict[str, float]] = defaultdict(dict)
    mounted: dict[tuple[str, str, str], dict[str, float]] = defaultdict(dict)
    reading, cpus, machine = RawReading(), set(), ""
    for full_name, labels, value in samples:
        name = full_name.removeprefix("node_")
        if not math.isfinite(value):
            continue
        if name == "cpu_seconds_total" and labels.get("mode") in CPU_MODES:
            cpus.add(labels.get("cpu"))
            reading.cpu_ticks[labels["mode"]] = reading.cpu_ticks.get(labels["mode"], 0) + value
        elif name == "uname_info":
            machine = labels.get("machine", "")
        elif name.startswith("filesystem_"):
            device, path, kind = (labels.get(label, "") for label in ("device", "mountpoint", "fstype"))
            mounted[device, path, kind][name.removeprefix("filesystem_")] = value
        elif "device" in labels:
            devices[labels["device"]][name] = value
        elif not name.startswith("memory_numa_"):
            plain[name] = value
    if cpus:  # a CPU that goes offline takes its seconds out of the sums
        reading.gauges["cpu.count"], reading.life = len(cpus), str(len(cpus))
    _add_plain(reading, plain, machine)
    add_disks(reading, {device: _disk(values) for device, values in devices.items()})
    for device, values in devices.items():
        _add_interface(reading, device, values)
    _add_filesystems(reading, mounted)
    return reading


def _add_filesystems(
    reading: RawReading, mounted: Mapping[tuple[str, str, str], Mapping[str, float]]
) -> None:
    shown = shown_paths(Mount(*mount, bool(values.get("readonly"))) for mount, values in mounted.items())
    usages = {
        path: DiskUsage(values["size_bytes"] - values["free_bytes"], values["avail_bytes"])
        for (_, path, _), values in mounted.items()
        if path in shown and {"size_bytes", "free_bytes", "avail_bytes"} <= values.keys()
    }
    add_filesystems(reading, usages)


def _add_plain(reading: RawReading, plain: Mapping[str, float], machine: str) -> None:
    reading.gauges |= {metric: plain[name] for name, metric in GAUGES.items() if name in plain}
    reading.counters |= _scaled(COUNTERS, plain)
    reading.clock_s = plain.get("time_seconds")
    if "boot_time_seconds" in plain:
        reading.life += f" {plain['boot_time_seconds']:.0f}"
        if reading.clock_s:
            reading.gauges["host.uptime_s"] = reading.clock_s - plain["boot_time_seconds"]
    for key, value in _under("memory_", plain).items():
        reading.gauges[f"mem.{key.removesuffix('_bytes')}"] = value
    add_memory_in_use(reading)
    with reading.part("The metrics of /proc/vmstat"):
        add_vmstat(reading, _under("vmstat_", plain), _page_bytes(plain, machine))
    if "mem.Dirty" in reading.gauges and "mem.dirty_threshold" not in reading.gauges:
        reading.warnings.append(
            f"The dirty page thresholds are left out. Start node_exporter with {VMSTAT_FLAG}"
        )


def _page_bytes(plain: Mapping[str, float], machine: str) -> int | None:
    """Works out the page size, which the exporter does not state and which varies on ARM and POWER."""
    if machine in ("x86_64", "i686"):
        return 4096
    free_bytes, free_pages = plain.get("memory_MemFree_bytes"), plain.get("vmstat_nr_free_pages")
    # Read a moment apart, but page sizes are a factor of four from each other.
    return 1 << 2 * round(math.log(free_bytes / free_pages, 4)) if free_bytes and free_pages else None


def _disk(values: Mapping[str, float]) -> Disk:
    read_ms, write_ms = (
        1000 * values[name] if name in values else None
        for name in ("disk_read_time_seconds_total", "disk_write_time_seconds_total")
    )
    return Disk(_scaled(DISK_COUNTERS, values), read_ms, write_ms, values.get("disk_io_now"))


def _add_interface(reading: RawReading, device: str, values: Mapping[str, float]) -> None:
    counters = {
        metric: sum(values[name] for name in names)
        for metric, names in NETWORK_COUNTERS.items()
        if all(name in values for name in names)
    }
    add_interface(reading, device, counters)


def _scaled(table: Mapping[str, tuple[str, int]], values: Mapping[str, float]) -> dict[str, float]:
    return {metric: values[name] * scale for name, (metric, scale) in table.items() if name in values}


def _under(prefix: str, values: Mapping[str, float]) -> dict[str, float]:
    return {name.removeprefix(prefix): value for name, value in values.items() if name.startswith(prefix)}
