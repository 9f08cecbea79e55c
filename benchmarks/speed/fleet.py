"""A thousand sources on PostgreSQL and Redis, a tenth of them hanging.

A larger scale multiplies the polled servers and the workers too, so that each has the usual load.
"""

import socket
import time
from contextlib import ExitStack
from typing import Any

import click
import psycopg

from benchmarks.speed.fleet_watch import Observer
from benchmarks.speed.sites import fill, kept_connection, new_installation
from benchmarks.speed.timing import Bench
from tests.support.monitored_databases import mariadb_server
from tests.support.servers import postgres_server, redis_server

SOURCES = 1000
INTERVAL_S = 10
SLOW_INTERVAL_S = 300
SETTLING_S = 45
PATIENCE_S = 900
# Makes every source due for compaction and roll-ups at once, as the end of a period does every four hours.
ENDED_PERIOD = """
    INSERT INTO telemetry_recentsample (stream_id, t_ms, interval_s, metrics)
    SELECT stream_id, t_ms - 5 * 3600000 - back * 200000, interval_s, metrics
    FROM telemetry_recentsample, generate_series(0, 9) AS back ON CONFLICT DO NOTHING
"""
ROLLED_UP = "SELECT count(DISTINCT stream_id) FROM telemetry_chunk WHERE rolled_up"
ANSWERING = """
    SELECT count(*) FROM telemetry_source
    WHERE failing_since IS NULL AND (variables_read_at IS NOT NULL OR slow_warnings != '[]')
"""
SPED_UP = """
    UPDATE telemetry_source
    SET interval_s = interval_s / %(by)s, slow_interval_s = slow_interval_s / %(by)s, revision = revision + 1
"""


def fleet(bench: Bench) -> None:
    with ExitStack() as stack:
        options = f"--max-connections={2 * SOURCES}", "--skip-ssl"
        servers = [stack.enter_context(mariadb_server(*options)) for _ in range(bench.scale)]
        silent = stack.enter_context(socket.create_server(("127.0.0.1", 0), backlog=1))
        hanging = f"mysql://benchhub:none@127.0.0.1:{silent.getsockname()[1]}"
        database = stack.enter_context(postgres_server()).new_database()
        queue = stack.enter_context(redis_server())
        site = new_installation(bench, BENCHHUB_DATABASE_URL=database, BENCHHUB_REDIS_URL=queue)
        workers = [stack.enter_context(site.serving())]
        connection = stack.enter_context(psycopg.connect(database, autocommit=True))
        urls = [server.url() if number % 10 else hanging for server in servers for number in range(SOURCES)]
        live = [f"db{number}" for number, url in enumerate(urls) if url != hanging]
        observer = Observer(bench, stack.enter_context(kept_connection(site)), connection, workers, live)
        further_workers = stack.enter_context(ExitStack())

        def add_worker(*options: str) -> None:
            site.environment["BENCHHUB_WORKER_NAME"] = f"worker{len(workers)}"
            workers.append(further_workers.enter_context(site.process("worker", *options)))

        while len(workers) < bench.scale:
            add_worker("--queue", "polls")
        # The usual number of polls a second comes first, since two cores can do that many.
        interval_s = INTERVAL_S * bench.scale
        (listing := bench.folder / "urls.txt").write_text("\n".join(urls))
        fill(site, "sources", listing, interval_s, SLOW_INTERVAL_S * bench.scale)
        _wait_for_answers(connection, len(live))
        observer.report(observer.watch(interval_s))

        if bench.scale == 1:
            _end_period(connection, observer)
            add_worker()
        else:
            with connection.transaction():
                connection.execute("LOCK telemetry_source IN EXCLUSIVE MODE")  # row by row, it would deadlock
                connection.execute(SPED_UP, {"by": bench.scale})
        time.sleep(SETTLING_S)
        watch = observer.watch(INTERVAL_S)
        if bench.scale == 1:
            observer.report_burst(uploads=40)
        further_workers.close()
        observer.report(watch)


def _wait_for_answers(connection: Any, live: int) -> None:
    began = time.monotonic()
    while (answering := connection.execute(ANSWERING).fetchone()[0]) < live:
        if time.monotonic() > began + PATIENCE_S:
            break
        time.sleep(2)
    click.echo(f"{answering:,} sources are in service after {time.monotonic() - began:.0f} s")


def _end_period(connection: Any, observer: Observer) -> None:
    connection.execute(ENDED_PERIOD)
    watch = observer.watch(INTERVAL_S)
    click.echo(f"At the end of a period, {connection.execute(ROLLED_UP).fetchone()[0]:,} streams rolled up:")
    observer.report(watch)
    connection.execute("DELETE FROM telemetry_recentsample WHERE t_ms < %s", [1000 * (time.time() - 3600)])
