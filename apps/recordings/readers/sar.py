"""Reads sysstat's `sar` and `mpstat` as text, printed live or from a file, with any of their sections."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from apps.formats.files.documents import NonResultKind, NotAResult
from apps.formats.model import Column
from apps.formats.scanning.dates import parse_date
from apps.recordings.model import Recording
from apps.recordings.readers.cells import Cells, MetricColumn, RowLayout, add_busy, layout_of
from apps.recordings.readers.devices import with_totals
from apps.recordings.readers.iostat import BANNER, CPUS
from apps.recordings.readers.samples import check_size, monitor_recording
from apps.recordings.readers.stamps import SET_BACK_S, Stamp, following
from apps.recordings.readers.words import NUMBER

# Times and dates are written as the locale has them.
TIME = re.compile(
    r"[ \t]*(\d\d?)[:,.時时시] ?([0-5]\d)[:,.分분] ?([0-6]\d)[秒초]?[ \t]+(?:([AaPp])\.?[Mm]\.?\s)?", re.ASCII
)
DATE = re.compile(r"(\d{4})[-/年](\d\d)[-/月](\d\d)|\b\d\d\.\d\d\.\d{4}\b", re.ASCII)
KEYWORDS = (
    "%nice",
    "cswch/s",
    "pswpin/s",
    "pgpgin/s",
    "rtps",
    "rd_sec/s",
    "rkB/s",
    "kbmemfree",
    "kbswpfree",
    "runq-sz",
    "IFACE",
)
SIGNATURE = re.compile(
    rf"^{TIME.pattern}.{{0,40}}?"
    r"(?:CPU\s+%(?:usr|user)\s+%nice|proc/s\s+cswch/s|pswpin/s|pgpgin/s|tps\s+(?:rtps|rd_sec/s|rkB/s)"
    r"|kbmemfree|kbswpfree|runq-sz|rxpck/s|rxerr/s)",
    re.M | re.ASCII,
)

MODES = {"user": "user", "usr": "user", "system": "system", "sys": "system", "soft": "softirq"} | {
    mode: mode for mode in ("nice", "iowait", "steal", "irq", "idle")
}
MEMORY = {
    "kbmemfree": "MemFree",
    "kbavail": "MemAvailable",
    "kbbuffers": "Buffers",
    "kbcached": "Cached",
    "kbcommit": "Committed_AS",
    "kbactive": "Active",
    "kbinact": "Inactive",
    "kbdirty": "Dirty",
    "kbanonpg": "AnonPages",
    "kbslab": "Slab",
    "kbswpused": "swap_used",
}
PAGED = "paged "  # before the name of a total of -B, which that of -b is preferred to
METRICS = {
    **{f"%{name}": MetricColumn(f"cpu.{mode}_pct") for name, mode in MODES.items()},
    **{name: MetricColumn(f"mem.{key}", 1024) for name, key in MEMORY.items()},
    **{f"ldavg-{span}": MetricColumn(f"load.{span}m") for span in (1, 5, 15)},
    "proc/s": MetricColumn("procs.forks_per_s"),
    "cswch/s": MetricColumn("cpu.context_switches_per_s"),
    "intr/s": MetricColumn("cpu.interrupts_per_s"),
    "runq-sz": MetricColumn("procs.running"),
    "blocked": MetricColumn("procs.blocked"),
    "pswpin/s": MetricColumn("vm.swap_in_bytes_per_s", 4096),
    "pswpout/s": MetricColumn("vm.swap_out_bytes_per_s", 4096),
    "majflt/s": MetricColumn("vm.major_faults_per_s"),
    "pgpgin/s": MetricColumn(f"{PAGED}disk.read_bytes_per_s", 1024),
    "pgpgout/s": MetricColumn(f"{PAGED}disk.written_bytes_per_s", 1024),
    "rtps": MetricColumn("disk.reads_per_s"),
    "wtps": MetricColumn("disk.writes_per_s"),
    **dict.fromkeys(("bread/s", "rd_sec/s"), MetricColumn("disk.read_bytes_per_s", 512)),
    **dict.fromkeys(("bwrtn/s", "wr_sec/s"), MetricColumn("disk.written_bytes_per_s", 512)),
    "rkB/s": MetricColumn("disk.read_bytes_per_s", 1024),
    "wkB/s": MetricColumn("disk.written_bytes_per_s", 1024),
    **dict.fromkeys(("aqu-sz", "avgqu-sz"), MetricColumn("disk.queue_length")),
    "%util": MetricColumn("disk.busy_pct"),
    "rxkB/s": MetricColumn("net.received_bytes_per_s", 1024),
    "txkB/s": MetricColumn("net.sent_bytes_per_s", 1024),
    "rxbyt/s": MetricColumn("net.received_bytes_per_s"),
    "txbyt/s": MetricColumn("net.sent_bytes_per_s"),
    **dict.fromkeys(("rxerr/s", "txerr/s"), MetricColumn("net.errors_per_s")),
    **dict.fromkeys(("rxdrop/s", "txdrop/s"), MetricColumn("net.drops_per_s")),
    "%scpu": MetricColumn("pressure.cpu_some_pct"),
    "%sio": MetricColumn("pressure.io_some_pct"),
    "%fio": MetricColumn("pressure.io_full_pct"),
    "%smem": MetricColumn("pressure.memory_some_pct"),
    "%fmem": MetricColumn("pressure.memory_full_pct"),
}
DEVICES, PARTS = ("DEV", "IFACE"), ("CPU", "INTR", "NODE")
# mpstat has the same columns as `sar -u ALL`, in another order.
MPSTAT = re.compile(r"%iowait\s+%irq")


@dataclass(frozen=True, eq=False)
class SarSection:
    layout: RowLayout
    width: int
    device: int | None  # the place of a disk's or an interface's name
    part: int | None  # that of a CPU's or an interrupt's number
    is_of_interrupts: bool

    def is_total(self, words: list[str]) -> bool:
        """Whether the row is the total, not one CPU or interrupt.

        The word for all CPUs is translated, and some interrupts have names.
        """
        name = "" if self.part is None else words[self.part]
        return name == "sum" if self.is_of_interrupts else not name.isdigit()


@lru_cache(maxsize=256)
def _section(names: tuple[str, ...]) -> SarSection:
    device, part = (
        next((names.index(one) for one in some if one in names), None) for some in (DEVICES, PARTS)
    )
    metrics = METRICS | ({"all": METRICS["intr/s"]} if "INTR" in names else {})
    return SarSection(layout_of(names, metrics), len(names), device, part, "INTR" in names)


class _SarParser:
    def __init__(self) -> None:
        self.kind, self.banner = "sar", ""
        self.cells = Cells()
        self.samples: dict[Stamp, int] = {}
        self._section: SarSection | None = None
        self._midnight: Stamp | None = None
        self._began: Stamp | None = None  # the header's time, which is that of the sample before
        # From a file, sar prints the whole day of one section, and then starts again with the next.
        self._latest: dict[SarSection, Stamp] = {}

    def add(self, line: str) -> None:
        time = TIME.match(line)
        if time is None:
            return self._begin_day(line) if BANNER.search(line) else None
        words = line[time.end() :].split()
        is_header = not any(map(NUMBER.fullmatch, words[-2:]))
        if is_header:
            self._section = _section(tuple(words))
            self.kind = "mpstat" if MPSTAT.search(line) else self.kind
        section = self._section
        if section is None or not section.layout.metrics or len(words) != section.width:
            return None
        if not is_header and not section.is_total(words):
            return None
        stamp = self._latest[section] = following(self._latest.get(section, self._midnight), _stamp(time))
        if is_header:
            self._began = stamp
        # Without an interval, both print means since the boot, at the header's own time.
        elif stamp != self._began and (line.endswith("\n") or re.search(r"[.,]\d(?:\d|%)$", line)):
            sample = self.samples.setdefault(stamp, len(self.samples))
            check_size(sample, 0)
            self.cells.add(
                sample, section.layout, words, "" if section.device is None else words[section.device]
            )
        return None

    def _begin_day(self, banner: str) -> None:
        """Takes the date from a banner. An ambiguous one, such as 01/02/26, is ignored."""
        self.banner = banner
        found = DATE.search(banner.partition(")")[2])
        if found and (day := parse_date("-".join(found.groups()) if found[1] else found[0])):
            # Whatever the first time of day is, it is then of this date.
            self._midnight, self._latest = Stamp(day.timestamp() + SET_BACK_S, "local"), {}


def read(lines: Iterable[str]) -> list[Recording]:
    parser = _SarParser()
    for line in lines:
        parser.add(line)
    stamps = list(parser.samples)
    order = np.argsort([stamp.seconds for stamp in stamps])
    columns = _metrics({name: column[order] for name, column in parser.cells.columns(len(stamps)).items()})
    # Swapping is counted in pages, whose size is known only on x86.
    if not re.search(r"_(?:x86_64|i686)_|\.x86_64\b", parser.banner):
        columns = {name: column for name, column in columns.items() if not name.startswith("vm.swap_")}
    if len(stamps) < 2 or not columns:
        raise NotAResult(
            f"holds no series of {parser.kind}'s for the whole host. Record it with: {parser.kind} 1",
            NonResultKind.MONITOR_SNAPSHOT,
        )
    if cpus := CPUS.search(parser.banner):
        columns["cpu.count"] = np.full(len(stamps), float(cpus[1]))
    return [monitor_recording(parser.kind, [stamps[row] for row in order], columns, None)]


def _stamp(time: re.Match[str]) -> Stamp:
    hour = int(time[1]) % 12 + 12 * (time[4] in "Pp") if time[4] else int(time[1])
    return Stamp(hour * 3600 + int(time[2]) * 60 + int(time[3]), "day")


def _metrics(columns: dict[str, Column]) -> dict[str, Column]:
    for name in [name for name in columns if name.startswith(PAGED)]:
        columns.setdefault(name.removeprefix(PAGED), columns.pop(name))
    add_busy(columns)
    return with_totals(columns)
