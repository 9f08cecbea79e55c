"""The same pages in a small installation and in a large one."""

import statistics
from contextlib import ExitStack
from functools import partial
from typing import Any

import click

from benchmarks.speed import made_up
from benchmarks.speed.sites import fill, kept_connection, new_installation
from benchmarks.speed.timing import Bench, in_turns, largest_peak, report, report_limit

CONCURRENCIES, REPEATS = (1, 4, 16, 64), 5
RUNS_AN_EXPERIMENT = 2 * len(CONCURRENCIES) * REPEATS
PAGES = {
    "Experiment list": "/",
    "Experiment page": "/experiments/study/",
    "Verdict": "/api/v1/experiments/study/verdict/?baseline=a&contender=b",
}


def pages(bench: Bench) -> None:
    sizes = (100_000 * bench.scale, 1000)
    with ExitStack() as stack:
        servers, clients = zip(*(_serving(stack, bench, runs) for runs in sizes), strict=True)
        for title, path in PAGES.items():
            large, small = in_turns(20 * bench.rounds, *(partial(_fetch, api, path) for api in clients))
            ours_ms, peer_ms = (1000 * statistics.median(seconds) for seconds in (large, small))
            report(f"{title} with {sizes[0]:,} runs and with {sizes[1]:,}", ours_ms, peer_ms, 1.5, "ms")
            report_limit("Its 95th percentile", 1000 * statistics.quantiles(large, n=20)[-1], 200, "ms")
        click.echo(f"  A web process has {' and '.join(largest_peak(web.pid) for web in servers)}")


def _fetch(api: Any, path: str) -> None:
    api.get(api.base_url.join(path)).raise_for_status()


def _serving(stack: ExitStack, bench: Bench, runs: int) -> tuple[Any, Any]:
    site, log = new_installation(bench), bench.folder / "run.txt"
    files: list[Any] = []
    for variant in "ab":
        for threads in CONCURRENCIES:
            for repeat in range(REPEATS):
                made_up.write_sysbench_log(log, made_up.rates(60, seed=len(files)), threads)
                files.append(("file", (f"{variant}/{threads}-{repeat}.txt", log.read_bytes())))
    with site.serving():
        fields = {"experiment": "study", "pattern": "{variant}/*", "wait": 60}
        assert (
            len(site.api().post("uploads/", params=fields, files=files).json()["runs"]) == RUNS_AN_EXPERIMENT
        )
    fill(site, "copies", runs // RUNS_AN_EXPERIMENT - 1)
    return stack.enter_context(site.serving(command="web")), stack.enter_context(kept_connection(site))
