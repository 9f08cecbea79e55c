"""Records benchmarks with provoked stalls, and their telemetry, for `benchmarks.cause_lab.score`.

usage: python -m benchmarks.cause_lab.record FOLDER [SCENE...] [--seed N] [--repeats N] [--duration S]

All scenes take about 50 minutes, 5 GB of memory and 8 GB in the temporary folder, which must be on a disk.
"""

import argparse
import math
import random
import re
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from benchmarks.cause_lab.provocations import Stage
from benchmarks.cause_lab.proxy import proxy_to
from benchmarks.cause_lab.recording import Provoked, save
from benchmarks.cause_lab.scenes import SCENES
from benchmarks.cause_lab.watcher import Watcher

LEAD_IN_S = 5
MAX_TURN_S = 45
PROGRESS = re.compile(r"(?:\[ |progress: )([\d.]+) ?s")


def record(folder: Path, name: str, repeats: int, draw: random.Random, duration_s: int | None) -> None:
    """Records one scene. Without a duration, it ends after the last provocation, with no summary."""
    scene = SCENES[name]
    ways = list(scene.ways) * (repeats + scene.spare_repeats)
    draw.shuffle(ways)
    with ExitStack() as stack:
        servers = scene.start(stack)
        instances = [f"db{number + 1}" for number in range(len(servers))]
        watchers = [Watcher("proc://", ""), *map(Watcher, (server.url for server in servers), instances)]
        for watcher in watchers:
            watcher.start()
            stack.callback(watcher.finish)
        command = [*servers[0].benchmark, *scene.benchmark_options]
        proxy = stack.enter_context(proxy_to(servers[0].port)) if scene.through_proxy else None
        if proxy:
            command = [re.sub(rf"\b{servers[0].port}$", str(proxy.port), word) for word in command]
        if duration_s:
            command.append(f"--time={duration_s}")
        ends_at = time.time() + (duration_s or math.inf)
        benchmark = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, start_new_session=True
        )
        reader = stack.enter_context(ThreadPoolExecutor(1))
        stack.callback(benchmark.terminate)
        stamped = reader.submit(lambda: [(time.time(), line) for line in benchmark.stdout or ()])
        time.sleep(LEAD_IN_S)
        spans = []
        for way in ways:
            if time.time() > ends_at - MAX_TURN_S:
                break
            time.sleep(draw.uniform(*scene.calm_s))
            stage = Stage(servers[way.server], benchmark.pid, draw.uniform(*scene.length_s), proxy)
            spans.append(way.provoke(stage))
        time.sleep(max(scene.calm_s))
        if duration_s:
            benchmark.wait()
    lines = stamped.result()
    # The line that came soonest after its time gives the moment when the run began.
    began_at = min(at - float(found[1]) for at, line in lines if (found := PROGRESS.match(line)))
    provoked = [
        Provoked(
            way.provoke.__name__.replace("_", " "),
            round(start_at - began_at, 2),
            round(end_at - began_at, 2),
            way.cause,
            instances[way.server] if way.blames_instance else "",
            way.also,
        )
        for way, (start_at, end_at) in zip(ways, spans, strict=False)
    ]
    output = "".join(line for _, line in lines)
    save(folder, name, output, scene.view([watcher.readings(began_at) for watcher in watchers]), provoked)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("scenes", nargs="*", help=", ".join(SCENES))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--duration", type=int, help="let the benchmark end by itself after this long")
    arguments = parser.parse_args()
    if unknown := set(arguments.scenes) - SCENES.keys():
        parser.error(f"No such scene: {', '.join(sorted(unknown))}.")
    arguments.folder.mkdir(parents=True, exist_ok=True)
    # So that the servers are stopped, and none stays paused.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    for name in arguments.scenes or SCENES:
        draw = random.Random(f"{arguments.seed} {name}")
        record(arguments.folder, name, arguments.repeats, draw, arguments.duration)
        print(name, flush=True)


if __name__ == "__main__":
    main()
