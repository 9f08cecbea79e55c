"""Benchmark output with chosen rates, written to the tools' formats; and where the real recordings are."""

import random

from tests.support.programs import ROOT

REAL_SYSBENCH = ROOT / "apps/runs/examples/innodb-log-flush"
REAL_PGBENCH = ROOT / "apps/runs/examples/postgres-index-build"


def rates(level, seconds=60, stalls=(), warmup_s=0, seed=0):
    """One a second, with 1% noise. `stalls` are pairs of a start and an end."""
    noise = random.Random(seed)
    return [
        0.0
        if any(start <= second < end for start, end in stalls)
        else round(level * min(1, (second + 1) / (warmup_s + 1)) * noise.gauss(1, 0.01), 2)
        for second in range(seconds)
    ]


def sysbench_log(per_second, threads=8, command=None, finished=True, header=""):
    lines = [
        *([f"$ {command}"] if command else []),
        "sysbench 1.0.20 (using system LuaJIT 2.1.0-beta3)\n\nRunning the test with following options:",
        f"Number of threads: {threads}\n{header}Report intermediate results every 1 second(s)",
        "\nThreads started!\n",
    ]
    for second, tps in enumerate(per_second, 1):
        lines.append(
            f"[ {second}s ] thds: {threads} tps: {tps:.2f} qps: {20 * tps:.2f} "
            f"(r/w/o: {14 * tps:.2f}/{4 * tps:.2f}/{2 * tps:.2f}) "
            f"lat (ms,95%): {1500 * threads / tps if tps else 0:.2f} err/s: 0.00 reconn/s: 0.00"
        )
    if finished:
        total, mean = round(sum(per_second)), sum(per_second) / len(per_second)
        lines.append(
            f"SQL statistics:\n    transactions:      {total} ({mean:.2f} per sec.)\n"
            f"    queries:           {20 * total} ({20 * mean:.2f} per sec.)\n\n"
            f"General statistics:\n    total time:        {len(per_second)}.0012s\n"
            f"    total number of events:   {total}\n\n"
            f"Latency (ms):\n         min:    0.01\n         avg:    {1000 * threads / mean:.2f}\n"
            f"         max:    9000.00\n         95th percentile:   {1500 * threads / mean:.2f}\n\n"
            "Threads fairness:\n    events (avg/stddev):   1.0000/0.00\n"
            "    execution time (avg/stddev):   1.0000/0.00\n"
        )
    return "\n".join(lines) + "\n"


def iibench_log(per_second):
    lines = [
        "i_sec t_sec i_ips t_ips i_qps t_qps max_i max_q t_ins t_query retry_i retry_q".replace(" ", "\t")
    ]
    rows = 0
    for second, rate in enumerate(map(round, per_second), 1):
        rows += rate
        lines.append(f"1.0\t{second}.0\t{rate}\t{rows // second}\t0\t0\t5200\t0\t{rows}\t0\t0\t0")
    seconds = len(per_second)
    lines.append(
        f"Totals: {seconds}.0 secs, {rows / seconds:.1f} rows/sec, {rows} rows, 0 insert retry, 0 query retry"
    )
    return "\n".join([*lines, "Done\n"])
