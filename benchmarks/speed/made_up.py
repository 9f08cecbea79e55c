"""Logs of any length, laid out as the tools write them, with simulated values."""

from pathlib import Path

import numpy as np

from apps.formats.model import Column

AT_ONCE = 100_000
THREADS = 64
START_S = 1_750_000_000


def rates(seconds: int, seed: int) -> Column:
    """About 2,000 tps, with noise, a slow swing and a stall every 20 minutes or so."""
    chance = np.random.default_rng(seed)
    rate = 2000 * (1 + 0.03 * np.sin(np.arange(seconds) / 700)) * chance.normal(1, 0.03, seconds)
    for start in chance.integers(0, seconds, seconds // 1200):
        rate[start : start + 4] = 0
    return rate.round(2)


def write_sysbench_log(path: Path, rate: Column, threads: int = THREADS) -> None:
    with path.open("w") as log:
        log.write(
            "sysbench 1.0.20 (using system LuaJIT 2.1.0-beta3)\n\nRunning the test with following options:\n"
        )
        log.write(f"Number of threads: {threads}\nReport intermediate results every 1 second(s)\n\n")
        log.write("Threads started!\n\n")
        for first in range(0, len(rate), AT_ONCE):
            log.writelines(
                f"[ {second}s ] thds: {threads} tps: {tps:.2f} qps: {20 * tps:.2f} "
                f"(r/w/o: {14 * tps:.2f}/{4 * tps:.2f}/{2 * tps:.2f}) "
                f"lat (ms,95%): {tps and 1500 * threads / tps:.2f} err/s: 0.00 reconn/s: 0.00\n"
                for second, tps in enumerate(rate[first : first + AT_ONCE].tolist(), first + 1)
            )


def write_transaction_log(path: Path, lines: int) -> None:
    """`pgbench -l` at 10,000 transactions a second."""
    chance = np.random.default_rng(0)
    with path.open("w") as log:
        for first in range(0, lines, AT_ONCE):
            number = np.arange(first, first + AT_ONCE)
            ended_us = 100 * number + chance.integers(0, 100, AT_ONCE)
            columns = {
                "client": number % THREADS,
                "transaction": number // THREADS + 1,
                "latency_us": chance.lognormal(8.5, 0.5, AT_ONCE).astype(int),
                "script": 0 * number,
                "epoch_s": START_S + ended_us // 10**6,
                "microseconds": ended_us % 10**6,
            }
            cells = np.column_stack(list(columns.values())).ravel().tolist()
            log.write("%d %d %d %d %d %d\n" * AT_ONCE % tuple(cells))
