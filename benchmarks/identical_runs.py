"""Real sysbench runs in which nothing differs between the sides, and what each method makes of them.

python -m benchmarks.identical_runs                # judges the recording
python -m benchmarks.identical_runs --record JOBS  # first adds to it; needs Debian's sysbench and MariaDB
"""

import argparse
import csv
import itertools
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median

import numpy as np

from apps.analysis.verdicts.judge import judge
from apps.analysis.verdicts.model import CellSample, combined
from apps.analysis.verdicts.recent import baseline_start, cuts_in
from apps.formats.model import Column
from benchmarks import stall_servers
from benchmarks.verdicts import simple_methods

RECORDING = Path(__file__).with_suffix(".csv")
THREADS = (1, 2, 3, 4, 6, 8)
REPEATS = 3
RUN_S = 2
NIGHTS_BEFORE = 5
BUCKET = 0.018  # of sysbench's percentiles
# A comparison's cells, for throughput and for p95 latency.
Cells = tuple[list[CellSample], list[CellSample]]


def record(jobs: int) -> None:
    """Records more jobs. As in docs/ci.md, the two sides of a repeat run one after the other."""
    first = len(load()) if RECORDING.exists() else 0
    with stall_servers.mariadb(RUN_S) as server, RECORDING.open("a", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        if not first:
            writer.writerow(["job", "threads", "tps", "p95_ms"])
        for job in range(first, first + jobs):
            rows = []
            for _, threads, _ in itertools.product(range(REPEATS), THREADS, range(2)):
                command = [
                    f"--threads={threads}" if word.startswith("--threads") else word
                    for word in server.benchmark
                ]
                output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
                values = re.findall(r"transactions:.*\(([\d.]+) per|95th percentile: +([\d.]+)", output)
                rows.append([job, threads, values[0][0], values[1][1]])
            writer.writerows(rows)
            file.flush()


def load() -> Column:
    """Returns the recorded results by job, concurrency, run in order of time, and measure."""
    jobs: dict[str, dict[str, list[list[float]]]] = defaultdict(lambda: defaultdict(list))
    with RECORDING.open() as file:
        for row in csv.DictReader(file):
            jobs[row["job"]][row["threads"]].append([float(row["tps"]), float(row["p95_ms"])])
    return np.array([list(cells.values()) for cells in jobs.values()])


def _within(job: Column, baseline: Sequence[int]) -> Cells:
    contender = [run for run in range(job.shape[1]) if run not in baseline]
    throughput, latency = (
        [
            CellSample(
                {"job": cell[baseline, at].tolist()},
                {"job": cell[contender, at].tolist()},
                bool(at),
                resolution=at * BUCKET,
            )
            for cell in job
        ]
        for at in range(2)
    )
    return throughput, latency


def interleaved(jobs: Column) -> Iterator[Cells]:
    for job in jobs:
        yield _within(job, [0, 3, 4])


def either_order(jobs: Column) -> Iterator[Cells]:
    """Every way of naming the sides in each repeat. They share their runs, so they are not independent."""
    for job, order in itertools.product(jobs, itertools.product(range(2), repeat=REPEATS)):
        yield _within(job, [2 * repeat + second for repeat, second in enumerate(order)])


def one_after_the_other(jobs: Column) -> Iterator[Cells]:
    for job, baseline in itertools.product(jobs, ([0, 1, 2], [3, 4, 5])):
        yield _within(job, baseline)


def one_run_a_side(jobs: Column) -> Iterator[Cells]:
    """Each repeat on its own, either way round. The runs are too short to have a wobble."""
    for job, run in itertools.product(jobs, range(2 * REPEATS)):
        first = run - run % 2
        yield _within(job[:, first : first + 2], [run % 2])


def _against_earlier(jobs: Column) -> Cells:
    cells: Cells = ([], [])
    for cell in jobs.swapaxes(0, 1):
        levels = np.exp(np.log(cell[:-1]).mean(axis=1))
        cuts = sorted({*cuts_in(levels[:, 0].tolist()), *cuts_in(levels[:, 1].tolist(), BUCKET)})
        for at, samples in enumerate(cells):
            *nights, last = cell[:, :, at].tolist()
            history = [nights[start:end] for start, end in itertools.pairwise([0, *cuts, len(nights)])]
            baseline = dict(enumerate(nights[baseline_start(len(nights), cuts) :]))
            samples.append(
                CellSample(
                    dict(baseline.items()), {"job": last}, bool(at), history=history, resolution=at * BUCKET
                )
            )
    return cells


def against_history(jobs: Column) -> Iterator[Cells]:
    for last in range(NIGHTS_BEFORE, len(jobs)):
        yield _against_earlier(jobs[: last + 1])


def _scores(comparisons: Sequence[Cells]) -> list[object]:
    found = [judge([throughput], [latency]) for throughput, latency in comparisons]
    verdicts = [
        combined([one.overall().verdict, *(cell.verdict for cell in (*one.main[0], *one.tail[0]))])
        for one in found
    ]
    cells = [cell for one in found for cell in one.main[0]]
    return [
        len(found),
        verdicts.count("regression"),
        verdicts.count("improvement"),
        *np.sum([simple_methods([*throughput, *latency]) for throughput, latency in comparisons], axis=0),
        f"{np.mean([cell.ci_low <= 1 <= cell.ci_high for cell in cells]):.0%}",
        f"{median(cell.detectable_loss or 0 for cell in cells):.0%}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--record", type=int, metavar="JOBS")
    if jobs_to_record := parser.parse_args().record:
        record(jobs_to_record)
    jobs = load()
    logs = np.log(jobs[..., 0])
    within, between = np.median(logs.std(axis=2, ddof=1)), np.median(logs.mean(axis=2).std(axis=0, ddof=1))
    print(f"{logs.size} runs. Throughput varies by {within:.0%} within a job and {between:.0%} between jobs.")
    print("| Sides | Comparisons | Regressions | Improvements | Fixed 5% | t test | Coverage | Detectable |")
    for design in (interleaved, either_order, one_after_the_other, one_run_a_side, against_history):
        if comparisons := list(design(jobs)):
            print(f"| {design.__name__} | {' | '.join(map(str, _scores(comparisons)))} |")


if __name__ == "__main__":
    main()
