"""Watches a polling installation for a while, with an upload every few seconds."""

import re
import statistics
import time
from dataclasses import dataclass
from typing import Any

import click
import numpy as np
import psutil

from benchmarks.speed import made_up
from benchmarks.speed.timing import Bench, report_limit

WATCHED_S = 150
FEWEST_INTERVALS = 3
METRIC = "mysql.threads_connected"


@dataclass(frozen=True)
class Watch:
    interval_s: int
    start_s: float
    end_s: float
    pollers: int  # that hold a lease at the end
    cores: dict[str, list[float]]  # by kind of process
    pollers_mb: float
    uploads_s: list[float]


@dataclass(frozen=True)
class Observer:
    bench: Bench
    api: Any
    workers: list[Any]
    live: list[str]

    def upload_s(self) -> float:
        log = self.bench.folder / "run.txt"
        made_up.write_sysbench_log(log, made_up.rates(600, seed=time.time_ns()))
        began = time.perf_counter()
        upload = self.api.post("uploads/", content=log.read_bytes()).raise_for_status().json()
        while upload["status"] in ("queued", "importing"):
            upload = self.api.get(f"uploads/{upload['id']}/", params={"wait": 30}).json()
        return time.perf_counter() - began

    def watch(self, interval_s: int) -> Watch:
        groups = self._processes()
        before_s = {kind: list(map(_cpu_s, members)) for kind, members in groups.items()}
        runs, uploads_s, start_s = self._run_count(), [], time.time()
        while time.time() < start_s + max(WATCHED_S, FEWEST_INTERVALS * interval_s):
            uploads_s.append(self.upload_s())
            time.sleep(5)
        end_s = time.time()
        cores = {
            kind: ((np.array(list(map(_cpu_s, members))) - before_s[kind]) / (end_s - start_s)).tolist()
            for kind, members in groups.items()
        }
        assert self._run_count() == runs + len(uploads_s)
        pollers_mb = sum(poller.memory_info().rss for (poller,) in groups["polls"]) / 2**20
        metrics = self.api.get(self.api.base_url.join("/metrics")).text
        pollers = int(re.findall(r"^benchhub_pollers (\d+)", metrics, re.M)[0])
        return Watch(interval_s, start_s, end_s, pollers, cores, pollers_mb, uploads_s)

    def report(self, watch: Watch) -> None:
        """Reads the samples back as a user would; at a larger scale, those of every so many hosts."""
        times = [self._sampled_at(host, watch) for host in self.live[:: self.bench.scale]]
        # A poll is late if it has not come by the time that the next is due.
        steps = [np.diff([watch.start_s, *t_s, watch.end_s]) / watch.interval_s for t_s in times]
        missed = sum(int(np.maximum(np.rint(step) - 1, 0).sum()) for step in steps)
        doubled = sum(int((step[1:-1] < 1 / 4).sum()) for step in steps)
        watched_s = watch.end_s - watch.start_s
        due = len(times) * int(watched_s / watch.interval_s)
        work = f"{len(self.live):,} live sources every {watch.interval_s} s, {watch.pollers} polling"
        report_limit(f"{work}: polls missed", 100 * missed / due, 1, "%")
        polls_per_s = sum(map(len, times)) / watched_s * self.bench.scale
        shares = (f"{kind} {' + '.join(f'{one:.0%}' for one in used)}" for kind, used in watch.cores.items())
        click.echo(
            f"  {doubled} doubled; {polls_per_s:.0f} polls a second, "
            f"at {1000 * sum(watch.cores['polls']) / polls_per_s:.1f} ms of CPU\n"
            f"  Of a core: {', '.join(shares)}\n"
            f"  Polling holds {watch.pollers_mb:,.0f} MB; "
            f"an upload takes {statistics.median(watch.uploads_s):.2f} s"
        )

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

    def _run_count(self) -> int:
        return int(self.api.get("experiments/unsorted/").json()["run_count"])

    def _sampled_at(self, host: str, watch: Watch) -> list[float]:
        asked = {"metric": METRIC, "start": watch.start_s, "end": watch.end_s}
        reply = self.api.get(f"hosts/{host}/series/", params=asked).raise_for_status().json()
        return [t for t, value in zip(reply["t"], reply["series"][METRIC], strict=True) if value is not None]


def _serving(family: list[Any], queue: str) -> list[Any]:
    return [process for process in family if queue in " ".join(process.cmdline())]


def _cpu_s(processes: list[Any]) -> float:
    """With that of their children that have ended."""
    return float(sum(sum(process.cpu_times()[:4]) for process in processes if process.is_running()))
