"""A study of the usual shape, with simulated values: runs of 15 minutes, each with its vmstat and iostat."""

import itertools
from pathlib import Path

import numpy as np

from apps.formats.model import Column
from benchmarks.speed.made_up import write_sysbench_log

SERVERS, POOLS_GB, THREADS = 6, (2, 12, 32), (1, 4, 16, 32, 64, 128, 256, 512)
SECONDS = 900
EARLY_S = 26  # the monitors start before the load, and note no times
# So one run in twelve has 75 stalls. Of the rest, one in three has one.
STALLING_EVERY, STALL_EVERY_S = 12, 12

VMSTAT_HEADER = (
    "procs -----------memory---------- ---swap-- -----io---- -system-- -------cpu-------\n"
    " r  b   swpd   free   buff  cache   si   so    bi    bo   in   cs us sy id wa st gu\n"
)
VMSTAT_ROW = "%2d %2d      0 %d 1344768 %d    0    0 %5d %5d %4d %4d %2d %2d %2d %2d  0  0\n"
IOSTAT_HEADER = (
    "Device            r/s     rMB/s   rrqm/s  %rrqm r_await rareq-sz     w/s     wMB/s   wrqm/s  %wrqm"
    " w_await wareq-sz     d/s     dMB/s   drqm/s  %drqm d_await dareq-sz     f/s f_await  aqu-sz  %util\n"
)
IOSTAT_ROW = "%-13s" + " %7.2f %9.2f %8.2f %6.2f %7.2f %8.2f" * 3 + " %7.2f %7.2f %7.2f %6.2f\n"


def write_study(folder: Path, scale: int = 1) -> int:
    """Returns the number of runs."""
    cells = list(itertools.product(range(SERVERS * scale), POOLS_GB, THREADS))
    for number, (server, pool_gb, threads) in enumerate(cells):
        chance = np.random.default_rng(number)
        load = chance.normal(1, 0.03, SECONDS)
        if number % STALLING_EVERY == STALLING_EVERY - 1:
            load[np.arange(5, SECONDS - 5, STALL_EVERY_S) + chance.integers(-2, 3)] = 0
        elif number % 3 == 0:
            load[chance.integers(100, SECONDS - 100) + np.arange(3)] = 0
        stem = folder / f"mysql-8.0.{20 + server}" / f"pool{pool_gb}G_rw_{threads}th"
        stem.parent.mkdir(parents=True, exist_ok=True)
        tps = 400 * threads**0.6 * pool_gb**0.2 * (1 + 0.04 * (server % SERVERS))
        _write_log(Path(f"{stem}.sysbench.txt"), (tps * load).round(2), threads)
        load = np.concatenate([np.full(EARLY_S, 0.5), load])
        Path(f"{stem}.vmstat.txt").write_text(_vmstat(load, chance))
        Path(f"{stem}.iostat.txt").write_text(_iostat(load, chance))
    return len(cells)


def _write_log(path: Path, rate: Column, threads: int) -> None:
    write_sysbench_log(path, rate, threads)
    count, tps = round(rate.sum()), rate.mean()
    with path.open("a") as log:
        log.write(
            f"SQL statistics:\n    transactions: {count} ({tps:.2f} per sec.)\n"
            f"    queries: {20 * count} ({20 * tps:.2f} per sec.)\n\n"
            f"General statistics:\n    total time: {len(rate):.4f}s\n    total number of events: {count}\n\n"
            f"Latency (ms):\n    avg: {1000 * threads / tps:.2f}\n"
            f"    95th percentile: {1500 * threads / tps:.2f}\n"
        )


def _noisy(chance: np.random.Generator, *columns: Column) -> Column:
    """A row for each second."""
    table = np.column_stack(columns)
    return table * chance.normal(1, 0.03, table.shape)


def _writes(load: Column) -> Column:
    """They burst in each stall."""
    return np.where(load > 0, load, 3)


def _vmstat(load: Column, chance: np.random.Generator) -> str:
    writes, cached = _writes(load), 4 * chance.integers(0, 9, len(load)).cumsum()
    rates = (36_000 * load, 90_000 * writes, 100_000 * load, 48_000 * load, 60 * load, 8 * load, 3 * writes)
    queues, (*traffic, user, system, wait) = _noisy(chance, 40 * load, 3 * writes).T, _noisy(chance, *rates).T
    memory = 131_819_372 - 3 * cached, 50_860_896 + cached
    rows = np.column_stack([*queues, *memory, *traffic, user, system, 100 - user - system - wait, wait])
    lines = (VMSTAT_ROW % tuple(row) for row in rows.round().tolist())
    return "".join(VMSTAT_HEADER * (number % 21 == 0) + line for number, line in enumerate(lines))


def _iostat(load: Column, chance: np.random.Generator) -> str:
    writes, even = _writes(load), np.ones(len(load))
    reading = (2200 * load, 35 * load, even, 0.05 * even, 0.7 * writes, 16 * even)
    writing = (5000 * writes, 88 * writes, 100 * writes, 2 * even, writes**2, 18 * even)
    rest = (*[0 * even] * 6, 1200 * writes, 0.5 * even, 7 * writes**2, 30 * writes)
    idle = "".join(IOSTAT_ROW % (disk, *[0] * 22) for disk in ("loop0", "nvme0n1"))
    reports = (
        f"{IOSTAT_HEADER}{idle}{IOSTAT_ROW % ('sda', *row)}\n\n"
        for row in _noisy(chance, *reading, *writing, *rest).tolist()
    )
    return "Linux 6.8.0 (db1) \t03/12/2026 \t_x86_64_\t(80 CPU)\n\n" + "".join(reports)
