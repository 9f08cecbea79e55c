"""The ways to stall a benchmark. Each returns when its harm began and ended, by the wall clock."""

import os
import random
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import pymysql

from apps.analysis.causes.model import Span
from benchmarks.cause_lab.proxy import Proxy
from benchmarks.record_stalls import freeze, lock
from benchmarks.stall_servers import QUIET, Server

MIB = 2**20
PAGE_BYTES = 4096
# The tables of one row a page, which a small update makes dirty all over.
WIDE_ROWS = {"sysbench": 50_000, "pgbench": 300_000}
SLICES = 20
BINLOG_BYTES = 1024 * MIB
LARGE_FILE_BYTES = 1280 * MIB
FOUR_MEGABYTES = "INSERT INTO sbtest.sink SELECT REPEAT('x', 62500) FROM sbtest.seq_1_to_64"


@dataclass(frozen=True)
class Stage:
    # The server that is interfered with, which need not be the one that is measured.
    server: Server
    benchmark_pid: int
    length_s: float
    # What the benchmark reaches its server through, if anything.
    proxy: Proxy | None = None


def sql(server: Server, statements: str) -> None:
    subprocess.run([*server.client, statements], check=True, **QUIET)


def _timed(harm: Callable[[], object]) -> Span:
    began_at = time.time()
    harm()
    return began_at, time.time()


def table_lock(stage: Stage) -> Span:
    return _timed(lambda: lock(stage.server, stage.length_s))


def row_locks(stage: Stage) -> Span:
    statements = {
        "sysbench": "BEGIN; SELECT SUM(LENGTH(c)) FROM sbtest.sbtest1 FOR UPDATE; DO SLEEP({}); COMMIT",
        "pgbench": "SELECT FROM pgbench_branches FOR UPDATE; SELECT pg_sleep({})",
    }
    return _timed(lambda: sql(stage.server, statements[stage.server.tool].format(stage.length_s)))


def paused_server(stage: Stage) -> Span:
    return _timed(lambda: freeze(stage.server, stage.length_s))


def paused_client(stage: Stage) -> Span:
    """Nothing is wrong with the host or the server, so nothing in their telemetry is the cause."""
    os.kill(stage.benchmark_pid, signal.SIGSTOP)
    try:
        return _timed(lambda: time.sleep(stage.length_s))
    finally:
        os.kill(stage.benchmark_pid, signal.SIGCONT)


def slow_network(stage: Stage) -> Span:
    """Delays the benchmark's packets by 2 to 40 ms each way. The polls go direct."""
    assert stage.proxy
    stage.proxy.delay_s.value = 0.002 * 20 ** random.Random(stage.length_s).random()
    try:
        return _timed(lambda: time.sleep(stage.length_s))
    finally:
        stage.proxy.delay_s.value = 0


def run_for(commands: list[list[str]], length_s: float) -> Span:
    # `timeout` ends them even if the lab is killed.
    limited = ["timeout", f"{length_s:.2f}"]
    began_at = time.time()
    # The scheduler may share the CPUs out by session.
    for hog in [subprocess.Popen(limited + command, start_new_session=True, **QUIET) for command in commands]:
        hog.wait()
    return began_at, time.time()


def cpu_hog(stage: Stage) -> Span:
    """Keeps every core busy, at a raised priority if `nice` has the right to raise it."""
    spin = ["nice", "-n", "-5", "sh", "-c", "while :; do :; done"]
    return run_for([spin] * 4 * (os.cpu_count() or 1), stage.length_s)


def io_hog(stage: Stage) -> Span:
    """Keeps the disk busy with direct writes, which leave no dirty pages."""
    rewrite = 'while :; do dd if=/dev/zero of="$0" bs=16M count=8 oflag=direct conv=notrunc; done'
    return run_for(
        [["sh", "-c", rewrite, f"{stage.server.folder}/hog-{n}"] for n in range(4)], stage.length_s
    )


def flushed_file(stage: Stage) -> Span:
    """Another program fills the page cache at its leisure, and then syncs."""
    with tempfile.TemporaryFile(dir=Path(stage.server.folder).parent) as file:
        for _ in range(int(110 + 10 * stage.length_s)):
            file.write(bytes(8 * MIB))
            os.fsync(file.fileno())
            time.sleep(0.02)
        _dirty_scattered(file.fileno(), file.tell())
        return _timed(lambda: os.fsync(file.fileno()))


def add_large_file(server: Server) -> None:
    with Path(server.folder, "large").open("wb") as file:
        for _ in range(LARGE_FILE_BYTES // MIB):
            file.write(bytes(MIB))
        os.fsync(file.fileno())


def rewritten_file(stage: Stage) -> Span:
    """Another program rewrites a large file in the page cache, and then syncs it."""
    with Path(stage.server.folder, "large").open("r+b") as file:
        for offset in range(0, LARGE_FILE_BYTES, MIB):
            os.pwrite(file.fileno(), bytes(MIB), offset)
        return _timed(lambda: os.fsync(file.fileno()))


@contextmanager
def _session(server: Server) -> Iterator[pymysql.cursors.Cursor]:
    with pymysql.connect(host="127.0.0.1", port=server.port, user="root", autocommit=True) as connection:
        yield connection.cursor()


def add_sink(server: Server) -> None:
    sql(server, "INSTALL SONAME 'ha_blackhole'; CREATE TABLE sbtest.sink (b LONGBLOB) ENGINE=BLACKHOLE")


def filled_binlog(stage: Stage) -> Span:
    """Rows that go only to the binlog fill it. With sync_binlog=0, it is its rotation that syncs it."""
    with _session(stage.server) as session, ExitStack() as stack:

        def binlog() -> tuple[str, int]:
            session.execute("SHOW MASTER STATUS")
            return session.fetchall()[0][:2]

        first, position = binlog()
        session.execute("PURGE BINARY LOGS TO %s", [first])
        descriptor = stack.enter_context(Path(stage.server.folder, first).open("r+b")).fileno()
        while position < BINLOG_BYTES - 16 * MIB:
            session.execute(FOUR_MEGABYTES)
            os.fsync(descriptor)
            time.sleep(0.02)
            position = binlog()[1]
        _dirty_scattered(descriptor, position)
        # The benchmark's own commit may be the one that rotates it.
        began_at = time.time()
        while binlog()[0] == first:
            session.execute(FOUR_MEGABYTES)
        return began_at, time.time()


def _dirty_scattered(descriptor: int, length: int) -> None:
    """Rewrites every other page as it is. A fast disk would write a gigabyte of adjacent ones in a blink."""
    for start in range(0, length - MIB, MIB):
        for offset in range(start, start + MIB, 2 * PAGE_BYTES):
            os.pwrite(descriptor, os.pread(descriptor, PAGE_BYTES, offset), offset)
        time.sleep(0.002)


def add_wide_table(server: Server) -> None:
    rows = WIDE_ROWS[server.tool]
    if server.tool == "pgbench":
        sql(server, "CREATE TABLE wide (id int PRIMARY KEY, n int, pad char(500)) WITH (fillfactor = 10)")
        sql(server, f"INSERT INTO wide SELECT generate_series(1, {rows}), 0, ''")
        sql(server, "CHECKPOINT")
        return
    sql(
        server,
        f"""USE sbtest; CREATE TABLE wide (id INT PRIMARY KEY, n INT, pad VARBINARY(7900));
        INSERT INTO wide SELECT seq, 0, REPEAT('x', 7900) FROM seq_1_to_{rows};
        CREATE TABLE filler (id INT PRIMARY KEY, b LONGBLOB); INSERT INTO filler VALUES (1, '')""",
    )


def _dirty_wide_table(server: Server) -> None:
    """Every other page, which is slowest to write, and in slices, so that this is no stall itself."""
    table, step = "wide" if server.tool == "pgbench" else "sbtest.wide", WIDE_ROWS[server.tool] // SLICES
    for first in range(0, WIDE_ROWS[server.tool], step):
        sql(
            server, f"UPDATE {table} SET n = n + 1 WHERE id > {first} AND id <= {first + step} AND id % 2 = 0"
        )
        time.sleep(0.1)


def forced_checkpoint(stage: Stage) -> Span:
    _dirty_wide_table(stage.server)
    return _timed(lambda: sql(stage.server, "CHECKPOINT"))


def filled_redo_log(stage: Stage) -> Span:
    """A burst of writes fills the tiny redo log, which cannot be reused until the dirty pages are out."""
    _dirty_wide_table(stage.server)
    with _session(stage.server) as session:
        session.execute("SELECT @@innodb_log_file_size")
        updates = range(2 * session.fetchall()[0][0] // MIB)
        update = f"UPDATE sbtest.filler SET b = REPEAT(CHAR(65 + %s MOD 26), {MIB})"
        return _timed(lambda: [session.execute(update, [number]) for number in updates])
