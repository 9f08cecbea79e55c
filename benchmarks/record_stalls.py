"""Records sysbench and pgbench runs with stalls injected at known times, for `benchmarks.stalls`.

usage: python -m benchmarks.record_stalls FOLDER [--seed N]

Takes ten minutes. The two tools run at once, so each is the other's noisy neighbour.
"""

import argparse
import json
import random
import signal
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, suppress
from functools import partial
from pathlib import Path

import numpy as np
import psutil

from apps.analysis.arrays.intervals import Intervals
from apps.analysis.arrays.stretches import Stretches
from apps.analysis.model import RunTrace
from apps.formats.files.documents import Document
from apps.formats.logs import read_logs
from benchmarks.stall_labels import Span
from benchmarks.stall_servers import QUIET, Server, mariadb, postgres

DURATION_S = 60
# An undisturbed interval below this share of the usual rate is the machine's own slowdown.
EITHER = 0.65
RATE = 100

Injection = Callable[[Server, float], None]


def freeze(server: Server, length_s: float) -> None:
    parent = psutil.Process(server.pid)
    family = [parent, *parent.children()]
    try:
        _signal(family, signal.SIGSTOP)
        time.sleep(length_s)
    finally:
        _signal(family, signal.SIGCONT)


def _signal(processes: list[psutil.Process], number: signal.Signals) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


def throttle(running: float, server: Server, length_s: float) -> None:
    """Let the server run for only a share of each fifth of a second."""
    until = time.monotonic() + length_s
    while time.monotonic() < until:
        freeze(server, 0.2 * (1 - running))
        time.sleep(0.2 * running)


def lock(server: Server, length_s: float) -> None:
    subprocess.run([*server.client, server.lock_sql.format(length_s)], check=True, **QUIET)


def scenarios(draw: random.Random) -> dict[str, tuple[Injection, list[Span], bool]]:
    """Returns each scenario's injection, its starts and lengths, and whether it makes a stall."""

    def twice(shortest_s: float, longest_s: float) -> list[Span]:
        return [(draw.uniform(a, a + 10), draw.uniform(shortest_s, longest_s)) for a in (10, 35)]

    period_s = draw.randint(9, 14)
    return {
        "clean": (freeze, [], False),
        "freeze": (freeze, twice(2, 7), True),
        "lock": (lock, twice(2, 6), True),
        "partial": (partial(throttle, 0.15), twice(4, 9), True),
        "periodic": (freeze, [(at, 2.2) for at in range(8, 55, period_s)], True),
        "long": (freeze, [(draw.uniform(10, 16), draw.uniform(25, 33))], True),
        "mild": (partial(throttle, 0.8), twice(4, 8), False),
        "shift": (partial(throttle, 0.3), [(25, DURATION_S - 25)], False),
        "rated": (freeze, [(draw.uniform(20, 35), draw.uniform(3, 5))], True),
    }


def record(
    server: Server, path: Path, injection: Injection, plan: list[Span], options: list[str]
) -> list[Span]:
    with path.open("w") as log:
        process = subprocess.Popen([*server.benchmark, *options], stdout=log, stderr=subprocess.STDOUT)
    began = time.monotonic()
    injected = []
    for start_s, length_s in plan:
        time.sleep(max(began + start_s - time.monotonic(), 0))
        start_s = time.monotonic() - began
        injection(server, length_s)
        injected.append((round(start_s, 1), round(time.monotonic() - began, 1)))
    process.wait()
    return injected


def slowdowns(path: Path, injected: list[Span]) -> list[Span]:
    intervals = Intervals.of(RunTrace.of(read_logs([Document(path.name, path)]).runs[0]))
    disturbed = np.zeros(len(intervals), dtype=np.bool_)
    for start_s, end_s in injected:
        disturbed |= (intervals.starts_s >= start_s) & (intervals.ends_s <= end_s)
    slow = Stretches.where(~disturbed & (intervals.rate < EITHER * np.median(intervals.rate[~disturbed])))
    return list(
        zip(intervals.starts_s[slow.first].tolist(), intervals.ends_s[slow.stop - 1].tolist(), strict=True)
    )


def record_all(
    folder: Path, seed: int, start: Callable[[int], AbstractContextManager[Server]]
) -> list[dict[str, object]]:
    labels: list[dict[str, object]] = []
    with start(DURATION_S) as server:
        draw = random.Random(f"{seed} {server.tool}")
        plans = list(scenarios(draw).items())
        draw.shuffle(plans)
        for name, (injection, plan, stalls) in plans:
            path = folder / f"{server.tool}-{name}-{seed}.txt"
            injected = record(server, path, injection, plan, [f"--rate={RATE}"] if name == "rated" else [])
            known = {"stalls": injected if stalls else [], "either": slowdowns(path, injected)}
            labels.append({"file": path.name, "interval_s": 1, **known})
    return labels


def save_labels(path: Path, labels: list[dict[str, object]]) -> None:
    """The labels of other seeds in the folder are kept."""
    earlier = json.loads(path.read_text()) if path.exists() else []
    by_file = {str(label["file"]): label for label in [*earlier, *labels]}
    lines = ",\n".join(json.dumps(by_file[name]) for name in sorted(by_file))
    path.write_text(f"[\n{lines}\n]\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor() as pool:
        parts = list(pool.map(partial(record_all, arguments.folder, arguments.seed), (mariadb, postgres)))
    save_labels(arguments.folder / "labels.json", [label for part in parts for label in part])


if __name__ == "__main__":
    main()
