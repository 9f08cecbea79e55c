"""Accuracy and speed of the stall detector, beside four baselines.

usage: python -m benchmarks.stalls [FOLDER] [--seeds FIRST STOP]
"""

import argparse
import json
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from apps.analysis.analyse import analyse
from apps.analysis.arrays.intervals import Intervals
from apps.analysis.arrays.stretches import Mask, Stretches
from apps.analysis.model import RunTrace
from apps.analysis.verdicts.window_check import ComparedRun, compare_windows
from apps.formats.files.documents import Document
from apps.formats.logs import read_logs
from apps.formats.model import Column
from benchmarks.stall_baselines import BASELINES
from benchmarks.stall_labels import LabelledRun, Score, Span, score
from benchmarks.stall_simulator import play, scatter, simulate, warmup, wobble

MILLION = 1_000_000


def read_folder(folder: Path) -> list[LabelledRun]:
    """`labels.json` lists `file`, `interval_s`, `stalls` and `either` for each run."""
    runs = []
    for label in json.loads((folder / "labels.json").read_text()):
        parsed = read_logs([Document(label["file"], folder / label["file"])]).runs[0]
        stalls, either = (tuple((a, b) for a, b in label[key]) for key in ("stalls", "either"))
        runs.append(
            LabelledRun(Path(label["file"]).stem, RunTrace.of(parsed), label["interval_s"], stalls, either)
        )
    return runs


def detected(trace: RunTrace) -> list[Span]:
    return [(f.start_s, f.end_s) for f in analyse(trace).findings if f.kind == "stall"]


def flagged(baseline: Callable[[Column], Mask], trace: RunTrace) -> list[Span]:
    intervals = Intervals.of(trace)
    low = Stretches.where(baseline(intervals.rate))
    return list(zip(intervals.starts_s[low.first], intervals.ends_s[low.stop - 1], strict=True))


def report_accuracy(runs: list[LabelledRun]) -> None:
    methods: dict[str, Callable[[RunTrace], list[Span]]] = {"BenchHub": detected}
    methods |= {name: partial(flagged, baseline) for name, baseline in BASELINES.items()}
    print(f"{len(runs)} runs\n\n{'Method':36}{'F1':>6}{'found':>8}{'missed':>8}{'false':>8}")
    by_case: dict[str, Score] = defaultdict(Score)
    for name, method in methods.items():
        total = Score()
        for run in runs:
            result = score(run, method(run.trace))
            total += result
            if method is detected:
                by_case[run.case] += result
        print(_row(name, total))
    faults = [_row(case, result) for case, result in by_case.items() if result.missed or result.false]
    if faults:
        print("\nWhere BenchHub is wrong", *faults, sep="\n")


def _row(name: str, result: Score) -> str:
    return f"{name:36}{result.f1:6.3f}{result.found:8}{result.missed:8}{result.false:8}"


def report_speed() -> None:
    random = np.random.default_rng(0)
    level = 3000 * wobble(random, MILLION)
    traces = {
        "no stalls": play(random, level).trace,
        "100 stalls": play(random, level, scatter(random, 100, 0, MILLION, 2, 300)).trace,
        "a stall a minute": play(random, level, [(at, at + 4) for at in range(30, MILLION - 30, 60)]).trace,
        "4 tps": play(random, np.full(MILLION, 4.0)).trace,
    }
    print("\nProcessor time, best of three")
    for name, trace in traces.items():
        print(f"{'A million intervals, ' + name:44}{_best_s(partial(analyse, trace)):6.2f} s")
    repeats = [warmup(random).trace for _ in range(1000)]
    runs = [ComparedRun(at, f"v{at % 10}", trace, analyse(trace).steady) for at, trace in enumerate(repeats)]
    print(f"{'Comparing 1,000 runs of 600 intervals':44}{_best_s(partial(compare_windows, runs)):6.2f} s")


def _best_s(work: Callable[[], object]) -> float:
    times_s = []
    for _ in range(3):
        began = time.process_time()
        work()
        times_s.append(time.process_time() - began)
    return min(times_s)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folder", nargs="?", type=Path, help="runs with a labels.json; default: the simulator"
    )
    parser.add_argument("--seeds", nargs=2, type=int, default=(1000, 1050), metavar=("FIRST", "STOP"))
    arguments = parser.parse_args()
    if arguments.folder:
        report_accuracy(read_folder(arguments.folder))
    else:
        report_accuracy(simulate(range(*arguments.seeds)))
        report_speed()


if __name__ == "__main__":
    main()
