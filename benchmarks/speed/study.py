"""A whole study with its monitors, beside one pass of gawk over its files."""

import json
import statistics
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

from benchmarks.speed.logs import BENCHHUB
from benchmarks.speed.made_up_study import write_study
from benchmarks.speed.sites import kept_connection, new_installation
from benchmarks.speed.timing import Bench, report, report_limit

SUM_A_COLUMN = "{s += $7} END {print s}"
WATCH_EVERY_S = 0.1


class Stopwatch:
    """Notes the wall time of jobs, and the CPU time of this process and all below it."""

    def __init__(self) -> None:
        self._taken: dict[str, list[tuple[float, float]]] = defaultdict(list)

    @contextmanager
    def timing(self, job: str) -> Iterator[None]:
        cpu_s, began = _cpu_s(), time.perf_counter()
        yield
        self._taken[job].append((time.perf_counter() - began, _cpu_s() - cpu_s))

    def report(self, work: str, job: str, peer: str, most: float) -> None:
        (ours_s, our_cpu_s), (peer_s, peer_cpu_s) = (
            map(statistics.median, zip(*self._taken[name], strict=True)) for name in (job, peer)
        )
        cpu = f"CPU {our_cpu_s:.2f} against {peer_cpu_s:.2f} s, ratio {our_cpu_s / peer_cpu_s:.2f}"
        report(work, ours_s, peer_s, most, "s", cpu)


def study(bench: Bench) -> None:
    folder = bench.study or bench.folder / "study"
    if not bench.study:
        write_study(folder, bench.scale)
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    output, watch = bench.folder / "output.json", Stopwatch()
    inspect: list[str | Path] = [BENCHHUB, "inspect", "--json", folder]
    memory_mb = _peak_of_all_mb(inspect, output)  # which also warms the caches
    runs = json.loads(output.read_bytes())["runs"]
    assert bench.study or any(finding["causes"] for run in runs for finding in run["findings"])
    for _ in range(bench.rounds):
        with watch.timing("gawk"):
            subprocess.run(["gawk", SUM_A_COLUMN, *files], stdout=subprocess.DEVNULL, check=True)
        with watch.timing("inspect"):
            subprocess.run(inspect, stdout=subprocess.DEVNULL, check=True)
        site = new_installation(bench, BENCHHUB_MAX_UPLOAD_MB=str(512 * bench.scale))
        with site.serving(), kept_connection(site) as api:
            for job, status in (("upload", "imported"), ("again", "duplicate")):
                with watch.timing(job):
                    reply = _upload(api, folder, files)
                assert reply["status"] == status, reply["detail"]
    size_mb = sum(path.stat().st_size for path in files) / 1e6
    watch.report(f"inspect a study of {len(runs):,} runs ({size_mb:,.0f} MB)", "inspect", "gawk", 10)
    report_limit("The memory of all its processes", memory_mb, 500 * bench.scale, "MB")
    watch.report("Its upload, from the request to the conclusion", "upload", "gawk", 20)
    watch.report("The same folder again, beside its first upload", "again", "upload", 0.2)


def _upload(api: Any, folder: Path, files: list[Path]) -> Any:
    with ExitStack() as stack:
        parts = [
            ("file", (str(path.relative_to(folder)), stack.enter_context(path.open("rb")))) for path in files
        ]
        reply = api.post("uploads/", params={"experiment": "study", "wait": 60}, files=parts).json()
    while reply["status"] in ("queued", "importing"):
        reply = api.get(f"uploads/{reply['id']}/", params={"wait": 60}).json()
    api.get("experiments/study/verdict/").raise_for_status()
    return reply


def _cpu_s() -> float:
    total_s = 0.0
    for process in [psutil.Process(), *psutil.Process().children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            times = process.cpu_times()
            total_s += times.user + times.system + times.children_user + times.children_system
    return total_s


def _peak_of_all_mb(command: list[str | Path], output: Path) -> float:
    """Returns the peak memory of the command and its children together. Shared pages count once."""
    peak_bytes = 0
    with output.open("wb") as sink, psutil.Popen(command, stdout=sink) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children()]
                peak_bytes = max(peak_bytes, sum(one.memory_full_info().pss for one in family))
            time.sleep(WATCH_EVERY_S)
    assert process.returncode == 0
    return peak_bytes / 2**20
