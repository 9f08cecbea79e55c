"""How long the command and the server take to start."""

import statistics
import time

from benchmarks.speed import made_up
from benchmarks.speed.sites import new_installation
from benchmarks.speed.timing import Bench, medians, report_limit


def starting(bench: Bench) -> None:
    site, log = new_installation(bench), bench.folder / "run.txt"
    (help_s,) = medians(bench.rounds, lambda: site.command("--help").check_returncode())
    report_limit("benchhub --help", help_s, 0.3, "s")
    first_s, again_s = [], []
    for _ in range(bench.rounds):
        site = new_installation(bench)
        began = time.perf_counter()
        with site.serving():
            first_s.append(time.perf_counter() - began)
        api = site.api()
        began = time.perf_counter()
        with site.serving():
            made_up.write_sysbench_log(log, made_up.rates(60, seed=0))
            assert api.post("uploads/", content=log.read_bytes()).status_code == 201
            again_s.append(time.perf_counter() - began)
    report_limit("The first start of serve, until it answers", statistics.median(first_s), 5, "s")
    report_limit("A later start, until an upload is imported", statistics.median(again_s), 5, "s")
