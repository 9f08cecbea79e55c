"""Records pairs of runs with their telemetry, for `benchmarks.pair_lab.score`.

usage: python -m benchmarks.pair_lab.record FOLDER [SCENE...] [--seed N] [--server NAME]

A seed takes about eight minutes. The machine must be idle, and the temporary folder on a disk.
"""

import argparse
import csv
import math
import random
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

from apps.analysis.causes.model import Readings
from benchmarks.cause_lab.provocations import run_for, sql
from benchmarks.cause_lab.watcher import watching
from benchmarks.pair_lab.scenes import SCENES, Side
from benchmarks.record_stalls import freeze
from benchmarks.stall_servers import Server, mariadb, postgres

HERE = Path(__file__).parent
SERVERS = ("mariadb", "postgresql")
DURATION_S = 14
PAUSES_AT_S = (3, 9)
HOG = 'while :; do dd if=/dev/zero of="$0" bs=16M count=8 oflag=direct conv=notrunc; done'


@contextmanager
def serving(name: str, has_small_cache: bool) -> Iterator[Server]:
    """Starts a server, and yields it with its cache filled and nothing left to flush."""
    if name == "mariadb":
        start = mariadb(DURATION_S, [f"--innodb-buffer-pool-size={'8M' if has_small_cache else '256M'}"])
        settle = "SELECT SUM(LENGTH(c)) FROM sbtest.sbtest1; FLUSH TABLES sbtest.sbtest1 FOR EXPORT"
    else:
        start = postgres(DURATION_S, ["-c", f"shared_buffers={'512kB' if has_small_cache else '512MB'}"])
        settle = "CREATE EXTENSION pg_prewarm; SELECT pg_prewarm(oid) FROM pg_class "
        settle += "WHERE relname LIKE 'pgbench_accounts%'; CHECKPOINT"
    with start as server:
        sql(server, settle)
        yield server


def benchmark(server: Server, side: Side, clients: int) -> list[str]:
    if server.tool == "sysbench":
        sql(server, f"SET GLOBAL innodb_flush_log_at_trx_commit = {int(side.syncs)}")
        kept = [word for word in server.benchmark[2:-1] if not word.startswith(("--table", "--threads"))]
        own = [f"--rows={side.rows}", f"--range={side.range}", f"--threads={clients}"]
        return ["sysbench", "workload.lua", *kept, *own, "run"]
    sql(server, f"ALTER ROLE postgres SET synchronous_commit = {'on' if side.syncs else 'off'}")
    own = ["-D", f"rows={side.rows}", "-D", f"range={side.range}", "-c", str(clients)]
    return [*server.benchmark, "-f", "workload.sql", "-M", "prepared", "-r", *own]


def disturb(server: Server, side: Side, began_at: float) -> None:
    run_for([["sh", "-c", HOG, f"{server.folder}/hog-{n}"] for n in range(side.hogs)], DURATION_S)
    for at_s in PAUSES_AT_S if side.pause_s else ():
        time.sleep(max(began_at + at_s - time.time(), 0))
        freeze(server, side.pause_s)


def record(folder: Path, server: Server, side: Side, clients: int) -> None:
    command = benchmark(server, side, clients)
    with watching(server.url) as watchers, ThreadPoolExecutor(1) as pool:
        began_at = time.time()
        disturbed = pool.submit(disturb, server, side, began_at)
        done = subprocess.run(command, cwd=HERE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=True)
        disturbed.result()
    folder.mkdir(parents=True)
    (folder / "run.txt").write_bytes(done.stdout)
    write_metrics(folder / "metrics.csv", [watcher.readings(began_at) for watcher in watchers])


def write_metrics(path: Path, sources: Sequence[Readings]) -> None:
    with path.open("w", newline="") as file:
        names = [name for source in sources for name in source.metrics]
        table = csv.DictWriter(file, ["t_s", "instance", *names])
        table.writeheader()
        for source in sources:
            for at, t_s in enumerate(source.t_s):
                values = {name: column[at] for name, column in source.metrics.items()}
                row = {name: f"{value:.4g}" for name, value in values.items() if not math.isnan(value)}
                table.writerow({"t_s": f"{t_s:.2f}", "instance": source.instance, **row})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("scenes", nargs="*", help=", ".join(SCENES))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--server", choices=SERVERS)
    arguments = parser.parse_args()
    if unknown := set(arguments.scenes) - SCENES.keys():
        parser.error(f"No such scene: {', '.join(sorted(unknown))}.")
    # So that the servers are stopped, and none stays paused.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    for name in [arguments.server] if arguments.server else SERVERS:
        with serving(name, has_small_cache=False) as usual:
            for scene in arguments.scenes or SCENES:
                draw = random.Random(f"{arguments.seed} {name} {scene}")
                sides = dict(zip(("plain", "changed"), SCENES[scene].sides(draw), strict=True))
                clients, pair = draw.choice((2, 4, 8)), arguments.folder / f"{scene}.{name}.{arguments.seed}"
                for variant, side in draw.sample(list(sides.items()), 2):
                    with ExitStack() as stack:
                        server = stack.enter_context(serving(name, True)) if side.has_small_cache else usual
                        record(pair / variant, server, side, clients)
                print(pair.name, flush=True)


if __name__ == "__main__":
    main()
