"""A thousand sources on PostgreSQL and Redis, a tenth of them hanging; then with a second worker."""

import re
import socket
import statistics
import time
from contextlib import ExitStack
from typing import Any

import click
import numpy as np
import psutil
import psycopg

from benchmarks.speed import made_up
from benchmarks.speed.sites import kept_connection, new_installation
from benchmarks.speed.timing import Bench, report_limit
from tests.support.monitored_databases import mariadb_server
from tests.support.servers import postgres_server, redis_server

SOURCES = 1000
INTERVAL_S = 10
SETTLING_S = 45
WATCHED_S = 150
# Makes every source due for compaction and roll-ups at once, as the end of a period does every four hours.
ENDED_PERIOD = """
    INSERT INTO telemetry_recentsample (stream_id, t_ms, interval_s, metrics)
    SELECT stream_id, t_ms - 5 * 3600000 - back * 200000, interval_s, metrics
    FROM telemetry_recentsample, generate_series(0, 9) AS back ON CONFLICT DO NOTHING
"""
ROLLED_UP = "SELECT count(DISTINCT stream_id) FROM telemetry_chunk WHERE rolled_up"
METRIC = "mysql.threads_connected"


def fleet(bench: Bench) -> None:
    sources = SOURCES * bench.scale
    with ExitStack() as stack:
        mariadb = stack.enter_context(mariadb_server(f"--max-connections={2 * sources}", "--skip-ssl"))
        silent = stack.enter_context(socket.create_server(("127.0.0.1", 0), backlog=1))
        hanging = f"mysql://benchhub:none@127.0.0.1:{silent.getsockname()[1]}"
        database, queue = (
            stack.enter_context(postgres_server()).new_database(),
            stack.enter_context(redis_server()),
        )
        site = new_installation(bench, BENCHHUB_DATABASE_URL=database, BENCHHUB_REDIS_URL=queue)
        serve, api = stack.enter_context(site.serving()), stack.enter_context(kept_connection(site))
        alone_s = statistics.median(_import(bench, api) for _ in range(20))

        for number in range(sources):
            api.post("hosts/", json={"name": f"db{number}"}).raise_for_status()
            source = {"host": f"db{number}", "url": mariadb.url() if number % 10 else hanging}
            api.post("sources/", json=source | {"interval_s": INTERVAL_S}).raise_for_status()
        live = [f"db{number}" for number in range(sources) if number % 10]
        _watch(bench, api, live, alone_s, [serve])

        with psycopg.connect(database, autocommit=True) as connection:
            connection.execute(ENDED_PERIOD)
            click.echo("At the end of a period:")
            _watch(bench, api, live, alone_s, [serve], settling_s=0)
            click.echo(f"  {connection.execute(ROLLED_UP).fetchall()[0][0]:,} streams rolled up meanwhile")
            connection.execute(
                "DELETE FROM telemetry_recentsample WHERE t_ms < %s", [1000 * (time.time() - 3600)]
            )

        site.environment["BENCHHUB_WORKER_NAME"] = "second"
        _watch(bench, api, live, alone_s, [serve, stack.enter_context(site.process("worker"))])


def _import(bench: Bench, api: Any) -> float:
    made_up.write_sysbench_log(log := bench.folder / "run.txt", made_up.rates(600, seed=time.time_ns()))
    began = time.perf_counter()
    assert api.post("uploads/", content=log.read_bytes()).status_code == 201
    return time.perf_counter() - began


def _watch(
    bench: Bench,
    api: Any,
    live: list[str],
    alone_s: float,
    parents: list[Any],
    settling_s: float = SETTLING_S,
) -> None:
    time.sleep(settling_s)
    families = [psutil.Process(parent.pid).children(recursive=True) for parent in parents]
    pollers = [next(one for one in family if _serves(one, "polls")) for family in families]
    importers = [[one for one in family if _serves(one, "imports")] for family in families]
    store = [one for one in psutil.Process().children(recursive=True) if one.name() == "postgres"]
    groups = [*([poller] for poller in pollers), *importers, store]
    before_s, runs, imports_s, start_s = list(map(_cpu_s, groups)), _run_count(api), [], time.time()
    while time.time() < start_s + WATCHED_S:
        imports_s.append(_import(bench, api))
        time.sleep(5)
    end_s = time.time()
    shares = [
        f"{(_cpu_s(group) - was_s) / (end_s - start_s):.0%}"
        for group, was_s in zip(groups, before_s, strict=True)
    ]
    assert _run_count(api) == runs + len(imports_s)

    times = [_sampled_at(api, host, start_s, end_s) for host in live]
    # A poll is late if it has not come by the time that the next is due.
    due = len(live) * int((end_s - start_s) / INTERVAL_S)
    missed = sum(
        int(np.maximum(np.rint(np.diff([start_s, *t_s, end_s]) / INTERVAL_S) - 1, 0).sum()) for t_s in times
    )
    doubled = sum(int((np.diff(t_s) < INTERVAL_S / 4).sum()) for t_s in times)
    report_limit(
        f"{len(parents)} worker(s), {len(live):,} live sources: polls missed", 100 * missed / due, 1, "%"
    )
    count = re.findall(r"^benchhub_pollers (\d+)", api.get(api.base_url.join("/metrics")).text, re.M)[0]
    memory_mb = pollers[0].memory_info().rss / 2**20
    click.echo(
        f"  {count} polling, {doubled} polls doubled; of a core, polls {', '.join(shares[: len(parents)])}, "
        f"imports {', '.join(shares[len(parents) : -1])}, PostgreSQL {shares[-1]}; "
        f"a poller has {memory_mb:.0f} MB"
    )
    click.echo(f"  An upload takes {statistics.median(imports_s):.2f} s, and {alone_s:.2f} s with no sources")


def _serves(process: Any, queue: str) -> bool:
    return queue in " ".join(process.cmdline())


def _cpu_s(processes: list[Any]) -> float:
    """With that of their children that have ended."""
    return float(sum(sum(process.cpu_times()[:4]) for process in processes if process.is_running()))


def _run_count(api: Any) -> int:
    return int(api.get("experiments/unsorted/").json()["run_count"])


def _sampled_at(api: Any, host: str, start_s: float, end_s: float) -> list[float]:
    reply = api.get(f"hosts/{host}/series/", params={"metric": METRIC, "start": start_s, "end": end_s}).json()
    return [t for t, value in zip(reply["t"], reply["series"][METRIC], strict=True) if value is not None]
