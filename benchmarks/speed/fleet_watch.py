"""Watches a polling installation for a while, with an upload every few seconds."""

import statistics
import time
from dataclasses import dataclass
from typing import Any

import click
import numpy as np
import psutil

from apps.telemetry.polling.clock import next_poll_s
from benchmarks.speed import made_up
from benchmarks.speed.timing import Bench, report_limit

WATCHED_S = 150
MIN_INTERVALS = 3
EARLY_S = 0.05  # a timer may wake a little before its time
METRIC = "mysql.threads_connected"
LEASES = "SELECT id, lease FROM telemetry_source"
NEWEST = """
    SELECT latest_ms FROM telemetry_stream
    JOIN telemetry_source AS source ON source.id = source_id
    JOIN hosts_host AS host ON host.id = host_id
    WHERE NOT slow AND name = ANY(%s)
"""


@dataclass(frozen=True)
class Watch:
    interval_s: int
    start_s: float
    end_s: float
    pollers: int  # that hold sources at the end
    moved: int  # sources that changed hands
    age_s: float  # the 99th percentile of the age of each source's newest stored sample, at the end
    cores: dict[str, list[float]]  # by kind of process
    pollers_mb: float
    upload_s: float


class Observer:
    def __init__(self, bench: Bench, api: Any, database: Any, workers: list[Any], live: list[str]) -> None:
        self.bench, self.api, self.database, self.workers, self.live = bench, api, database, workers, live
        self.alone_s = statistics.median(self._upload_s() for _ in range(20))

    def watch(self, interval_s: int) -> Watch:
        groups, leases = self._processes(), dict(self.database.execute(LEASES))
        before_s = {kind: _cpu_s(members) for kind, members in groups.items()}
        uploads_s, start_s = [], time.time()
        while time.time() < start_s + max(WATCHED_S, MIN_INTERVALS * interval_s):
            uploads_s.append(self._upload_s())
            time.sleep(5)
        end_s = time.time()
        used_s = {kind: _cpu_s(members) - before_s[kind] for kind, members in groups.items()}
        newest_s = [(t_ms or 0) / 1000 for (t_ms,) in self.database.execute(NEWEST, [self.live])]
        holders = dict(self.database.execute(LEASES))
        return Watch(
            interval_s,
            start_s,
            end_s,
            pollers=len(set(holders.values()) - {None}),
            moved=sum(lease not in (None, holders[source]) for source, lease in leases.items()),
            age_s=end_s - float(np.percentile(newest_s, 1)),
            cores={kind: (seconds / (end_s - start_s)).tolist() for kind, seconds in used_s.items()},
            pollers_mb=sum(poller.memory_info().rss for (poller,) in groups["polls"]) / 2**20,
            upload_s=statistics.median(uploads_s),
        )

    def report(self, watch: Watch) -> None:
        """Reads the samples back as a user would; at a larger scale, those of every so many hosts."""
        ids = dict(self.database.execute("SELECT name, id FROM hosts_host"))
        counts = [self._polls_by_slot(host, ids[host], watch) for host in self.live[:: self.bench.scale]]
        slots = np.concatenate(counts)
        work = f"{len(self.live):,} live sources every {watch.interval_s} s, {watch.pollers} polling"
        report_limit(f"{work}; missed a poll", 100 * np.mean([0 in own for own in counts]), 1, "%")
        polls_per_s = slots.mean() * len(self.live) / watch.interval_s
        shares = (f"{kind} {' + '.join(f'{one:.0%}' for one in used)}" for kind, used in watch.cores.items())
        click.echo(
            f"  Of {len(slots):,} due, {(slots == 0).sum():,} missed and {(slots > 1).sum():,} doubled; "
            f"{watch.moved:,} sources changed workers; 99% were stored up to {watch.age_s:.0f} s ago\n"
            f"  {polls_per_s:.0f} polls a second, at {1000 * sum(watch.cores['polls']) / polls_per_s:.1f} ms "
            f"of CPU, in {watch.pollers_mb:,.0f} MB\n"
            f"  Of a core: {', '.join(shares)}\n"
            f"  An upload takes {watch.upload_s:.2f} s, and {self.alone_s:.2f} s with no sources"
        )

    def report_burst(self, uploads: int) -> None:
        """Uploads that wait together, so that the workers compete for them."""
        importers = self._processes()["imports"]
        before_s = _cpu_s(importers)
        sent = [self._send(self._new_log(), wait=0) for _ in range(uploads)]
        ids = [self._finished(upload)["id"] for upload in sent]
        used = " + ".join(f"{seconds:.1f}" for seconds in _cpu_s(importers) - before_s)
        taken = self.database.execute("SELECT sum(attempts) FROM runs_upload WHERE id = ANY(%s)", [ids])
        click.echo(f"{uploads} uploads at once were taken up {taken.fetchone()[0]} times; CPU {used} s")

    def _upload_s(self) -> float:
        log, began = self._new_log(), time.perf_counter()
        self._finished(self._send(log, wait=30))
        return time.perf_counter() - began

    def _new_log(self) -> bytes:
        log = self.bench.folder / "run.txt"
        made_up.write_sysbench_log(log, made_up.rates(600, seed=time.time_ns()))
        return log.read_bytes()

    def _send(self, log: bytes, wait: int) -> Any:
        return self.api.post("uploads/", params={"wait": wait}, content=log).json()

    def _finished(self, upload: Any) -> Any:
        while upload["status"] in ("queued", "importing"):
            upload = self.api.get(f"uploads/{upload['id']}/", params={"wait": 30}).json()
        assert upload["status"] == "imported", upload
        return upload

    def _processes(self) -> dict[str, list[list[Any]]]:
        parents = [psutil.Process(worker.pid) for worker in self.workers]
        families = [[parent, *parent.children(recursive=True)] for parent in parents]
        ours = psutil.Process().children(recursive=True)
        return {
            "polls": [_serving(family, "polls")[:1] for family in families],
            "imports": [importers for family in families if (importers := _serving(family, "imports"))],
            "PostgreSQL": [[one for one in ours if one.name() == "postgres"]],
            "the polled servers": [[one for one in ours if one.name() == "mariadbd"]],
        }

    def _polls_by_slot(self, host: str, host_id: int, watch: Watch) -> Any:
        """How many were answered between each time that one is due and the next."""
        asked = {"metric": METRIC, "start": watch.start_s - EARLY_S, "end": watch.end_s}
        reply = self.api.get(f"hosts/{host}/series/", params=asked).raise_for_status().json()
        t_s = [t for t, value in zip(reply["t"], reply["series"][METRIC], strict=True) if value is not None]
        first_s = next_poll_s(host_id, watch.interval_s, 0, watch.start_s)
        return np.histogram(t_s, np.arange(first_s, watch.end_s, watch.interval_s) - EARLY_S)[0]


def _serving(family: list[Any], queue: str) -> list[Any]:
    return [process for process in family if queue in " ".join(process.cmdline())]


def _cpu_s(groups: list[list[Any]]) -> Any:
    """Returns the CPU time of each group's processes, with that of their children that have ended."""
    return np.array([sum(sum(one.cpu_times()[:4]) for one in group if one.is_running()) for group in groups])
