"""Times GET verdict/ on experiments of about 1,000 runs, with 100,000 runs stored in others, on SQLite.

Run: .venv/bin/python -m benchmarks.verdict_speed [--others N]
"""

import argparse
import statistics
import time
from collections.abc import Callable
from typing import Any

from benchmarks.installation import temporary_installation

REQUESTS = 15
LOADS = (1, 4, 8, 16, 32, 64)


def two_variants(results: Any) -> None:
    for variant in ("main", "new"):
        results.add(variant, loads=LOADS, repeats=84)


def many_cells(results: Any) -> None:
    for workload in range(28):
        for variant in ("main", "new"):
            results.add(variant, loads=LOADS, workload=f"workload-{workload}", batch="job")


def nightly(results: Any) -> None:
    results.nightly([1000] * 140 + [1100] * 24, loads=LOADS, repeats=1, offset=0.01)
    results.add("new", loads=LOADS, batch="job", labels={"commit": "abc"})


def nightly_with_many_cells(results: Any) -> None:
    for workload in range(8):
        results.nightly([1000] * 20, loads=LOADS, repeats=1, offset=0.01, workload=f"workload-{workload}")
        results.add("new", loads=LOADS, repeats=1, batch="job", workload=f"workload-{workload}")


SHAPES: tuple[Callable[[Any], None], ...] = (two_variants, many_cells, nightly, nightly_with_many_cells)


def measure(others: int) -> None:
    from django.core.management import call_command

    from tests.support.api import Api
    from tests.support.results import Results

    call_command("migrate", verbosity=0)
    api = Api.with_role("viewer")
    for number in range(others // 1000):
        Results(f"other-{number}").add("main", repeats=1000)
    for shape in SHAPES:
        results = Results(shape.__name__, noise=0.02)
        shape(results)
        wall_ms, cpu_ms = [], []
        for _ in range(REQUESTS):
            started = time.perf_counter(), time.process_time()
            reply = api.get(f"experiments/{shape.__name__}/verdict/", baseline="main", contender="new")
            wall_ms.append(1000 * (time.perf_counter() - started[0]))
            cpu_ms.append(1000 * (time.process_time() - started[1]))
        runs, rows = results.experiment.runs.count(), len(reply.json()["cells"])
        print(
            f"{shape.__name__}: {runs} runs, {rows} rows; median "
            f"{statistics.median(cpu_ms):.0f} ms of CPU time, {statistics.median(wall_ms):.0f} ms in all"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--others", type=int, default=100_000)
    with temporary_installation():
        measure(parser.parse_args().others)


if __name__ == "__main__":
    main()
