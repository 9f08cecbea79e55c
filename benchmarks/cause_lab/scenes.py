"""What is recorded: which servers run, and what is done to which of them."""

import subprocess
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial

from apps.analysis.causes.model import Readings, Span
from benchmarks.cause_lab import other_work
from benchmarks.cause_lab import provocations as harm
from benchmarks.cause_lab.recording import NO_CAUSE
from benchmarks.cause_lab.views import VMSTAT, only
from benchmarks.stall_servers import QUIET, Server, free_port, mariadb, postgres

# The lab ends the benchmark when it is done. This only bounds one that was left behind.
MAX_DURATION_S = 900
BINLOG = (
    "--log-bin=binlog", "--sync-binlog=0", "--binlog-format=ROW", f"--max-binlog-size={harm.BINLOG_BYTES}",
    "--binlog-cache-size=8M", "--binlog-stmt-cache-size=8M", "--binlog-checksum=NONE",
)  # fmt: skip
TINY_REDO = (
    "--innodb-log-file-size=32M", "--innodb-buffer-pool-size=1G", "--innodb-adaptive-flushing=0",
    "--innodb-flush-method=O_DSYNC", "--innodb-use-native-aio=0", "--innodb-write-io-threads=2",
)  # fmt: skip
LARGE_BUFFERS = ("--shared_buffers=3GB", "--max_wal_size=4GB", "--checkpoint_flush_after=0")
PACED = ("--rate=200",)
# Light enough to keep its pace while the binlog is being filled.
ONE_UPDATE = ("--point-selects=0", "--range-selects=off", "--index-updates=0", "--delete-inserts=0")
# Several would share each slow sync, and so hardly notice that a neighbour loads the disk.
ONE_THREAD = ("--threads=1",)
DISK = ("io-saturation",)


@dataclass(frozen=True)
class Way:
    provoke: Callable[[harm.Stage], Span]
    cause: str
    also: tuple[str, ...] = ()
    # The index of the server that it is done to. The first is the one measured.
    server: int = 0
    # False when the host is at fault, or nothing is.
    blames_instance: bool = True


@dataclass(frozen=True)
class Scene:
    start: Callable[[ExitStack], list[Server]]
    ways: tuple[Way, ...]
    benchmark_options: tuple[str, ...] = ()
    # A fast disk writes a binlog out in about a second, which is not always a stall.
    spare_repeats: int = 0
    # The shortest and longest provocation, and the calm before each.
    length_s: tuple[float, float] = (2.5, 4.5)
    calm_s: tuple[float, float] = (6, 9)
    through_proxy: bool = False
    # What is kept of the telemetry.
    view: Callable[[list[Readings]], list[Readings]] = list


def _mariadb(stack: ExitStack, *options: str) -> Server:
    return stack.enter_context(mariadb(MAX_DURATION_S, options))


def _with_binlog(stack: ExitStack) -> Server:
    server = _mariadb(stack, *BINLOG)
    harm.add_sink(server)
    return server


def _with_wide_table(server: Server) -> list[Server]:
    harm.add_wide_table(server)
    return [server]


def _with_large_file(server: Server) -> list[Server]:
    harm.add_large_file(server)
    return [server]


def _with_other_tables(server: Server) -> list[Server]:
    other_work.add_tables(server)
    return [server]


def _four_instances(stack: ExitStack) -> list[Server]:
    """All write binlogs and have work. The last rotates small binlogs all the time, which harms nobody."""
    servers = [_mariadb(stack, *BINLOG), _mariadb(stack, *BINLOG), _with_binlog(stack)]
    servers.append(_mariadb(stack, *BINLOG, "--max-binlog-size=200K"))
    for server in servers[1:]:
        load = stack.enter_context(subprocess.Popen([*server.benchmark, "--rate=10"], **QUIET))
        stack.callback(load.terminate)
    return servers


def _cluster(stack: ExitStack) -> list[Server]:
    ports = [free_port(), free_port()]
    return [
        _mariadb(
            stack,
            "--wsrep-on", "--wsrep-provider=/usr/lib/galera/libgalera_smm.so", "--binlog-format=ROW",
            f"--wsrep-cluster-address=gcomm://{peer}", f"--wsrep-node-address=127.0.0.1:{port}",
            f"--wsrep-sst-receive-address=127.0.0.1:{free_port()}",
            f"--wsrep-provider-options=gmcast.listen_addr=tcp://127.0.0.1:{port};"
            f"ist.recv_addr=127.0.0.1:{free_port()}",
        )
        for port, peer in zip(ports, ("", f"127.0.0.1:{ports[0]}"), strict=True)
    ]  # fmt: skip


TABLE_LOCK = Way(harm.table_lock, "lock-wait")
ROW_LOCKS = Way(harm.row_locks, "lock-wait")
PAUSED_SERVER = Way(harm.paused_server, "server-unresponsive")
CPU_HOG = Way(harm.cpu_hog, "cpu-contention", blames_instance=False)
IO_HOG = Way(harm.io_hog, "io-saturation", blames_instance=False)
PAUSED_CLIENT = Way(harm.paused_client, NO_CAUSE, blames_instance=False)
ROTATION = ("binlog-rotation", *DISK)
FLUSHES = ("checkpoint", "dirty-page-writeback", "write-burst")
OTHER_WORK = (
    Way(other_work.dump, "bulk-read", DISK),
    Way(other_work.restore, "bulk-write", (*FLUSHES, *DISK)),
    Way(other_work.heavy_joins, "expensive-query"),
    Way(other_work.second_benchmark, "extra-load", ("lock-wait",)),
)
FLUSH = Way(harm.rewritten_file, "write-burst", DISK, blames_instance=False)
SLOW_NETWORK = Way(harm.slow_network, "network", blames_instance=False)
_with_other_work = partial(Scene, ways=OTHER_WORK, length_s=(5, 6), calm_s=(7, 8))
_through_proxy = partial(Scene, ways=(SLOW_NETWORK,), length_s=(5, 6), calm_s=(7, 8), through_proxy=True)
# A flush is a mere write burst to one who sees neither the page cache nor the database.
_with_vmstat_alone = partial(Scene, ways=(FLUSH,), view=partial(only, VMSTAT), spare_repeats=2)

SCENES = {
    "mariadb-mixed": Scene(
        lambda stack: [_mariadb(stack)],
        (TABLE_LOCK, PAUSED_SERVER, CPU_HOG, IO_HOG, PAUSED_CLIENT),
        ("--threads=3",),
    ),
    "mariadb-binlog": Scene(
        lambda stack: [_with_binlog(stack)],
        (Way(harm.filled_binlog, "dirty-page-writeback", ROTATION),),
        (*ONE_UPDATE, "--rate=300"),
        spare_repeats=2,
    ),
    "mariadb-redo": Scene(
        lambda stack: _with_wide_table(_mariadb(stack, *TINY_REDO)),
        (Way(harm.filled_redo_log, "checkpoint", DISK),),
        PACED,
    ),
    "postgres-mixed": Scene(
        lambda stack: [stack.enter_context(postgres(MAX_DURATION_S))],
        (ROW_LOCKS, PAUSED_SERVER, CPU_HOG, IO_HOG, PAUSED_CLIENT),
    ),
    "postgres-flushes": Scene(
        lambda stack: _with_wide_table(stack.enter_context(postgres(MAX_DURATION_S, LARGE_BUFFERS))),
        (
            Way(harm.forced_checkpoint, "checkpoint", ("dirty-page-writeback", *DISK)),
            Way(harm.flushed_file, "dirty-page-writeback", DISK, blames_instance=False),
        ),
        ("--client=1",),
    ),
    "four-instances": Scene(
        _four_instances,
        (Way(harm.filled_binlog, "dirty-page-writeback", ROTATION, server=2), ROW_LOCKS),
        (*ONE_UPDATE, *ONE_THREAD),
        spare_repeats=2,
    ),
    # The second node cannot apply writes to a locked table, and so holds the first back.
    "galera": Scene(_cluster, (Way(harm.table_lock, "flow-control", ("lock-wait",), server=1),), PACED),
    "mariadb-other-work": _with_other_work(lambda stack: _with_other_tables(_mariadb(stack))),
    "postgres-other-work": _with_other_work(
        lambda stack: _with_other_tables(stack.enter_context(postgres(MAX_DURATION_S)))
    ),
    "mariadb-write-burst": _with_vmstat_alone(
        lambda stack: _with_large_file(_mariadb(stack)), benchmark_options=(*ONE_UPDATE, *ONE_THREAD)
    ),
    "postgres-write-burst": _with_vmstat_alone(
        lambda stack: _with_large_file(stack.enter_context(postgres(MAX_DURATION_S))),
        benchmark_options=("--client=1", *PACED),
    ),
    "mariadb-network": _through_proxy(lambda stack: [_mariadb(stack)]),
    "postgres-network": _through_proxy(lambda stack: [stack.enter_context(postgres(MAX_DURATION_S))]),
}
