"""Times two ways of doing one job in turns, so that both meet the same machine."""

import os
import re
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import click
import psutil


@dataclass(frozen=True)
class Bench:
    folder: Path
    scale: int
    rounds: int
    recording_s: int
    logs: Sequence[Path]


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
    """The most memory that any of a server's processes has held."""
    children = psutil.Process(parent).children(recursive=True)
    texts = (Path(f"/proc/{child.pid}/status").read_text() for child in children)
    peaks_kb = [int(kb) for text in texts for kb in re.findall(r"VmHWM:\s*(\d+)", text)]
    return f"{max(peaks_kb) / 1024:.0f} MB"


def report(work: str, ours: float, peer: float, most: float, unit: str, remark: str = "") -> None:
    ratio = ours / peer
    outcome = "met" if ratio <= most else "MISSED"
    figures = f"{_figure(ours)} against {_figure(peer)} {unit}"
    click.echo(f"{work}: {figures}; ratio {ratio:.2f}, target {most:g}, {outcome}{remark and '; '}{remark}")


def report_limit(work: str, value: float, most: float, unit: str) -> None:
    click.echo(f"{work}: {_figure(value)} {unit}; limit {most:g}, {'met' if value <= most else 'MISSED'}")


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
