"""Records the example with three buffer pool sizes and their telemetry. Takes six minutes.

usage: python -m benchmarks.examples.buffer_pool
"""

import gzip
import itertools
import shutil
import subprocess
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np

from apps.analysis.causes.model import Readings
from benchmarks.cause_lab.example import as_csv
from benchmarks.cause_lab.provocations import sql
from benchmarks.cause_lab.watcher import watching
from benchmarks.examples import EXAMPLES
from benchmarks.stall_servers import Server, mariadb

FOLDER = EXAMPLES / "buffer-pool"
# The table takes about 24 MB.
SIZES = ("8M", "24M", "64M")
THREADS = (1, 4, 16)
REPEATS = (1, 2, 3)
DURATION_S = 10
# The others name this machine's folders.
SETTINGS = (
    "SHOW GLOBAL VARIABLES WHERE variable_name LIKE 'innodb%' "
    "AND variable_name NOT REGEXP 'dir|path|filename' "
    "OR variable_name IN ('version', 'max_connections', 'log_bin', 'sync_binlog')"
)


def trimmed(readings: Readings) -> Readings:
    """Drops memory, load and network, and rounds to three digits, which keeps the example small."""
    kept = {
        name: np.array([float(f"{value:.3g}") for value in values])
        for name, values in readings.metrics.items()
        if not name.startswith(("mem.", "load.", "net."))
    }
    return replace(readings, t_s=readings.t_s.round(2), metrics=kept)


def record(server: Server, threads: int, path: Path) -> None:
    options = [word for word in server.benchmark[2:-1] if not word.startswith("--threads")]
    command = ["sysbench", "oltp_read_only", *options, "--rand-type=uniform", f"--threads={threads}", "run"]
    with watching(server.url) as watchers:
        began_at = time.time()
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    path.write_text(f"$ {' '.join(command)}\n{output}")
    table = as_csv([trimmed(watcher.readings(began_at)) for watcher in watchers])
    path.with_suffix(".metrics.csv.gz").write_bytes(gzip.compress(table.encode(), mtime=0))


def main() -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)
    with ExitStack() as stack:
        servers = {}
        for size in SIZES:
            server = stack.enter_context(mariadb(DURATION_S, [f"--innodb-buffer-pool-size={size}"]))
            sql(server, "SELECT SUM(LENGTH(c)) FROM sbtest.sbtest1; FLUSH TABLES sbtest.sbtest1 FOR EXPORT")
            folder = FOLDER / f"pool-{size}"
            folder.mkdir(parents=True)
            (folder / "variables.txt").write_bytes(subprocess.check_output([*server.client, SETTINGS]))
            servers[folder] = server
        for repeat, threads, folder in itertools.product(REPEATS, THREADS, servers):
            record(servers[folder], threads, folder / f"threads{threads}-run{repeat}.txt")


if __name__ == "__main__":
    main()
