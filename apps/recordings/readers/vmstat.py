"""Reads procps's `vmstat`, with or without -t, -w and -a."""

import re
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from apps.formats.files.documents import NonResultKind, NotAResult
from apps.formats.model import Column
from apps.recordings.model import Recording
from apps.recordings.readers.cells import Cells, MetricColumn, RowLayout, add_busy, layout_of
from apps.recordings.readers.samples import monitor_recording
from apps.recordings.readers.stamps import Stamp, split_stamp

KEYWORDS = ("swpd",)
SIGNATURE = re.compile(r"\br\s+b\s+swpd\s+free\b")
COMMAND = re.compile(r"\bvmstat((?: +(?:--?[a-zA-Z-]+|[kKmM]\b))*) +([1-9]\d{0,4})\b")
UNIT = re.compile(r"(?:S *|--unit +)([kKmM])\b")
DIGITS, WORD = re.compile(r"\d+", re.ASCII), re.compile(r"[a-z]{2}")
PLAIN_ROW = re.compile(r" *+[0-9]{1,9}+ [ 0-9]*+\n")  # ten digits would be a timestamp
UNITS = {"k": 1000, "K": 1024, "m": 1000**2, "M": 1024**2}

COUNTS = {"r": "procs.running", "b": "procs.blocked"}
MEMORY = {
    "swpd": "mem.swap_used",
    "free": "mem.MemFree",
    "buff": "mem.Buffers",
    "cache": "mem.cached_and_reclaimable",
    "inact": "mem.Inactive",
    "active": "mem.Active",
}
SWAPPING = {"si": "vm.swap_in_bytes_per_s", "so": "vm.swap_out_bytes_per_s"}
RATES = {
    "bi": MetricColumn("disk.read_bytes_per_s", 1024),
    "bo": MetricColumn("disk.written_bytes_per_s", 1024),
    "in": MetricColumn("cpu.interrupts_per_s"),
    "cs": MetricColumn("cpu.context_switches_per_s"),
    "us": MetricColumn("cpu.user_pct"),
    "sy": MetricColumn("cpu.system_pct"),
    "id": MetricColumn("cpu.idle_pct"),
    "wa": MetricColumn("cpu.iowait_pct"),
    "st": MetricColumn("cpu.steal_pct"),
}
COLUMNS = {*COUNTS, *MEMORY, *SWAPPING, *RATES, "gu"}
# 4 GiB if the unit is KiB, and 4 TiB if it is MiB.
SURELY_KIB = 4 * 1024**2
UNKNOWN_UNIT = (
    "Memory and swapping are left out, since they are not in KiB. Put the vmstat command on the first line."
)
MIN_REPEATS = 4
FROZEN_MEMORY = (
    "Memory is left out after the first line, since it never changes: procps 4.0.2 repeats its first "
    "values. Record /proc/meminfo as well."
)


def read(lines: Iterable[str]) -> list[Recording]:
    cells, stamps, firsts = Cells(), list[Stamp | None](), set[int]()
    names: tuple[str, ...] = ()
    zone, headers = "", 0
    interval_s = unit = None
    is_first, width = True, 0
    for line in lines:
        if "swpd" in line and SIGNATURE.search(line):
            words = line.split()
            names, zone = tuple(word for word in words if word in COLUMNS), words[-1]
            headers += 1
            firsts.add(len(stamps))
        elif "vmstat" in line and (command := COMMAND.search(line)):
            stated = UNIT.search(line)
            interval_s, unit, is_first = float(command[2]), UNITS[stated[1] if stated else "K"], True
        elif names:
            stamp, row = _row(line, zone)
            # A truncated line may end within a number.
            is_whole = line.endswith("\n") or stamp or len(line) + 1 >= width
            if len(cells_of_row := row.split()) == len(names) and is_whole:
                unit = unit if unit is not None else _unit_of(dict(zip(names, cells_of_row, strict=True)))
                width = len(line)
                cells.add(len(stamps), _layout(names, unit, with_rates=not is_first), row)
                stamps.append(stamp)
                is_first = False  # whose rates are means since the boot
    if headers >= len(stamps):
        raise NotAResult(
            "holds only vmstat's means since the boot. Record it with an interval: vmstat -t 1",
            NonResultKind.MONITOR_SNAPSHOT,
        )
    columns, warnings = cells.columns(len(stamps)), [] if unit else [UNKNOWN_UNIT]
    add_busy(columns)
    if len(repeats := _repeats(columns, firsts)):
        warnings.append(FROZEN_MEMORY)
        for metric in columns.keys() & MEMORY.values():
            columns[metric][repeats] = np.nan
    return [monitor_recording("vmstat", stamps, columns, interval_s, *warnings)]


def _row(line: str, zone: str) -> tuple[Stamp | None, str]:
    """Returns a line's timestamp and its numbers, and no numbers of a line with words."""
    if PLAIN_ROW.fullmatch(line):
        return None, line
    stamp, rest = split_stamp(line, zone)
    return stamp, "" if WORD.search(rest) else " ".join(DIGITS.findall(rest))


def _unit_of(row: dict[str, str]) -> int:
    """Returns the bytes in a unit of memory, or 0 if unknown. Pages make any size in KiB a multiple of 4."""
    sizes = [float(row[name]) for name in MEMORY if name in row]
    is_kib = sum(sizes) >= SURELY_KIB or (
        sum(sizes) >= SURELY_KIB / 32 and not any(size % 4 for size in sizes)
    )
    return 1024 if is_kib else 0


@lru_cache(maxsize=64)
def _layout(names: tuple[str, ...], unit: int, with_rates: bool) -> RowLayout:
    sized = (MEMORY | SWAPPING if with_rates else MEMORY) if unit else {}
    metrics = {name: MetricColumn(metric) for name, metric in COUNTS.items()}
    metrics |= {name: MetricColumn(metric, unit) for name, metric in sized.items()}
    return layout_of(names, metrics | (RATES if with_rates else {}))


def _repeats(columns: dict[str, Column], firsts: set[int]) -> NDArray[np.intp]:
    """Returns the rows that only repeat the memory of the row before, if it changes at no row but a first."""
    memory = [columns[metric] for metric in columns.keys() & MEMORY.values()]
    changes = np.asarray(np.diff(memory).any(axis=0)) if memory else np.array([], dtype=bool)
    is_frozen = len(changes) >= MIN_REPEATS and firsts.issuperset(np.flatnonzero(changes) + 1)
    return np.flatnonzero(~changes & is_frozen) + 1
