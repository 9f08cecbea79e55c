"""Maps each column of dstat and dool to its metric and unit."""

import re
from typing import NamedTuple

from apps.recordings.readers.cells import MetricColumn

CPU = {
    "usr": "user",
    "sys": "system",
    "idl": "idle",
    "wai": "iowait",
    "stl": "steal",
    "hiq": "irq",
    "siq": "softirq",
}
# "used" is left out: each version works it out in another way, and none as `mem.used` is.
MEMORY = {
    "total": "MemTotal",
    "free": "MemFree",
    "avai": "MemAvailable",
    "buff": "Buffers",
    "buf": "Buffers",
    "cach": "Cached",
    "dirty": "Dirty",
}
COUNTS = {
    ("system", "int"): "cpu.interrupts_per_s",
    ("system", "csw"): "cpu.context_switches_per_s",
    ("procs", "run"): "procs.running",
    ("procs", "blk"): "procs.blocked",
    ("procs", "new"): "procs.forks_per_s",
    ("virtual memory", "majpf"): "vm.major_faults_per_s",
    **{("load avg", span): f"load.{span}" for span in ("1m", "5m", "15m")},
    **{
        (title, name): f"cpu.{mode}_pct"
        for title in ("total cpu usage", "total usage")
        for name, mode in CPU.items()
    },
}
SWAPPING = {
    ("paging", "in"): "vm.swap_in_bytes_per_s",
    ("paging", "out"): "vm.swap_out_bytes_per_s",
    ("swap", "used"): "mem.swap_used",
}
TRAFFIC = {
    ("dsk", "read"): "disk.read_bytes_per_s",
    ("dsk", "writ"): "disk.written_bytes_per_s",
    ("net", "recv"): "net.received_bytes_per_s",
    ("net", "send"): "net.sent_bytes_per_s",
}
REQUESTS = {
    **dict.fromkeys((("io", "read"), ("dsk", "#read"), ("dsk", "reads")), "disk.reads_per_s"),
    **dict.fromkeys((("io", "writ"), ("dsk", "#writ"), ("dsk", "writs")), "disk.writes_per_s"),
}
IN_BITS = "bits "  # before the name of a metric that has yet to be divided by 8


class DstatColumn(NamedTuple):
    title: str
    column: str

    @property
    def is_traffic(self) -> bool:
        return (self.title.partition("/")[0], self.column) in TRAFFIC


class DstatUnits(NamedTuple):
    bits: bool | None  # of the traffic of disks and network; None where it cannot be told
    is_pcp: bool = False
    is_dool: bool = False
    is_csv: bool = False


def metric_column(name: DstatColumn, units: DstatUnits) -> MetricColumn | None:
    # Performance Co-Pilot's CSV has the kernel's own units.
    size = 1024 if units.is_pcp and units.is_csv else 1
    family, _, device = name.title.partition("/")
    suffix = "" if device == "total" else f":{device}"
    if name in COUNTS:
        return MetricColumn(COUNTS[name], base=1000)
    if name.title.endswith("memory usage") and name.column in MEMORY:
        return MetricColumn(f"mem.{MEMORY[name.column]}", size)
    if name in SWAPPING and not units.is_pcp:  # which counts pages, of a size that it does not state
        return MetricColumn(SWAPPING[name])
    if device and name.is_traffic and units.bits is not None:
        metric = TRAFFIC[family, name.column] + suffix
        return (
            MetricColumn(IN_BITS + metric, base=1000)
            if units.bits
            else MetricColumn(metric, size if family == "dsk" else 1)
        )
    if device and (family, name.column) in REQUESTS:
        return MetricColumn(REQUESTS[family, name.column] + suffix, base=1000)
    # A console cuts this title to four letters, which leaves only such names whole.
    if name.column == "util" and (units.is_csv or re.fullmatch(r"[a-z]d[a-z]", name.title)):
        return MetricColumn(f"disk.busy_pct:{name.title}")
    return None
