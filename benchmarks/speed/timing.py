"""Times two ways of doing one job in turns, so that both meet the same machine."""

import os
import re
import statistics
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import click
import psutil

WATCH_EVERY_S = 0.5


@dataclass(frozen=True)
class Bench:
    folder: Path
    scale: int
    rounds: int
    recording_s: int
    logs: Sequence[Path]
    study: Path | None = None


def in_turns(rounds: int, *jobs: Callable[[], object]) -> list[list[float]]:
    """Each job's seconds in each round, after one round that warms the caches."""
    taken: list[list[float]] = [[] for _ in jobs]
    for _ in range(rounds + 1):
        for job, seconds in zip(jobs, taken, strict=True):
            began = time.perf_counter()
            job()
            seconds.append(time.perf_counter() - began)
    return [seconds[1:] for seconds in taken]


def medians(rounds: int, *jobs: Callable[[], object]) -> list[float]:
    return list(map(statistics.median, in_turns(rounds, *jobs)))


def peak_mb(*command: str | Path, output: Path = Path(os.devnull)) -> float:
    """Runs it under GNU time: a child of this process would start with this one's peak."""
    with output.open("wb") as sink:
        done = subprocess.run(["time", "-f", "%M", *command], stdout=sink, stderr=subprocess.PIPE, check=True)
    return int(done.stderr.split()[-1]) / 1024


def largest_peak(parent: int) -> str:
    """The most memory that any of a server's present processes has held."""
    return f"{max(_peaks_mb(parent)):.0f} MB"


@contextmanager
def watched_peaks_mb(parent: int) -> Iterator[list[float]]:
    """Read all along, since a worker that has grown large is replaced, and its peak goes with it."""
    peaks_mb: list[float] = []
    stopped = threading.Event()

    def watch() -> None:
        while not stopped.wait(WATCH_EVERY_S):
            peaks_mb.extend(_peaks_mb(parent))

    with ThreadPoolExecutor(1) as pool:
        watching = pool.submit(watch)
        try:
            yield peaks_mb
        finally:
            stopped.set()
        watching.result()


def _peaks_mb(parent: int) -> Iterator[float]:
    for child in psutil.Process(parent).children(recursive=True):
        with suppress(FileNotFoundError, ProcessLookupError):
            status = Path(f"/proc/{child.pid}/status").read_text()
            yield from (int(kb) / 1024 for kb in re.findall(r"VmHWM:\s*(\d+)", status))


def report(work: str, ours: float, peer: float, most: float, unit: str, remark: str = "") -> None:
    ratio = ours / peer
    outcome = "met" if ratio <= most else "MISSED"
    both = f"{_rounded(ours)} against {_rounded(peer)} {unit}"
    click.echo(f"{work}: {both}; ratio {ratio:.2f}, target {most:g}, {outcome}{remark and '; '}{remark}")


def report_limit(work: str, value: float, most: float, unit: str) -> None:
    click.echo(f"{work}: {_rounded(value)} {unit}; limit {most:g}, {'met' if value <= most else 'MISSED'}")


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
