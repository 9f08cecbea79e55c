"""What one poll costs the machine that is polled, and the worker: python -m benchmarks.poll_cost

The target's time is the CPU time of the server's processes while polled once a second, less that of an
equal stretch without polls. TEST_MYSQLD and TEST_POSTGRES choose other builds; arguments choose the kinds.
"""

import statistics
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Any

import psutil

from apps.collectors.registry import open_probe

POLLS = 10
SESSIONS = 64
TABLES = 200
# The tests' servers have no annotations, so mypy is not shown them.
databases: Any = import_module("tests.support.monitored_databases")
hosts: Any = import_module("tests.support.monitored_hosts")


def cpu_s(pid: int | None) -> float:
    """Returns the CPU time of the process, its descendants, and the ended ones that they waited for."""
    if pid is None:
        return 0
    total = 0.0
    for process in (parent := psutil.Process(pid), *parent.children(recursive=True)):
        with suppress(psutil.Error, OSError):
            # In nanoseconds, where the usual counters have hundredths of a second.
            threads = Path(f"/proc/{process.pid}/task").glob("*/schedstat")
            total += sum(int(path.read_text().split()[0]) for path in threads) / 1e9
            times = process.cpu_times()
            total += times.children_user + times.children_system
    return total


def measure(title: str, url: str, options: Mapping[str, str], pid: int | None) -> None:
    probe = open_probe(url, options)
    for _ in range(10):  # past connecting, and PostgreSQL's planning
        probe.poll()
    time.sleep(2)
    start_s = cpu_s(pid)
    time.sleep(POLLS)
    quiet_s = cpu_s(pid)
    waits_ms, worker_start_s = [], time.process_time()
    for _ in range(POLLS):
        asked = time.perf_counter()
        probe.poll()
        waits_ms.append(1000 * (time.perf_counter() - asked))
        time.sleep(max(0, 1 - waits_ms[-1] / 1000))
    worker_ms = 1000 * (time.process_time() - worker_start_s) / POLLS
    target_ms = 1000 * (cpu_s(pid) - 2 * quiet_s + start_s) / POLLS if pid else worker_ms
    probe.close()
    print(f"| {title} | {target_ms:.1f} | {worker_ms:.1f} | {statistics.median(waits_ms):.1f} |", flush=True)


@contextmanager
def in_use(server: Any, schema: str) -> Iterator[None]:
    server.sql(f"CREATE SCHEMA {schema}", *(f"CREATE TABLE {schema}.t{n} (id INT)" for n in range(TABLES)))
    with ExitStack() as sessions:
        for _ in range(SESSIONS):
            sessions.enter_context(server.connect())
        yield


def database(start: Callable[[], Any], version: str) -> None:
    with start() as server, in_use(server, "shop"):
        measure(f"{server.scheme} {server.sql(version)[0][0]}", server.url(), {}, server.process.pid)


def host(title: str, start: Callable[[], Any], source: Callable[[Any], tuple[str, Any]]) -> None:
    with start() as server:
        measure(title, *source(server), server.process.pid)


KINDS: dict[str, Callable[[], None]] = {
    "mysql": lambda: database(databases.mariadb_server, "SELECT VERSION()"),
    "postgresql": lambda: database(databases.postgresql_server, "SHOW server_version"),
    "proc": lambda: measure("proc", "proc://", {}, None),
    "ssh": lambda: host("ssh", hosts.sshd_server, lambda server: (server.url(), server.options)),
    "snmp3": lambda: host("snmp3", hosts.snmpd_server, lambda server: (server.v3_url(), server.v3_options)),
    "node-exporter": lambda: host(
        "node-exporter", hosts.node_exporter_server, lambda server: (server.url(), {})
    ),
}

if __name__ == "__main__":
    print("| Source | Target's CPU, ms | Worker's CPU, ms | Median wait, ms |\n|---|---|---|---|")
    for name in sys.argv[1:] or KINDS:
        KINDS[name]()
