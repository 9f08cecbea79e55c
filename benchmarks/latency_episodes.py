"""How many latency episodes are found, and how many are invented, on simulated runs.

usage: python -m benchmarks.latency_episodes [--seeds FIRST STOP]
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from apps.analysis.analyse import analyse
from apps.analysis.model import RunTrace
from apps.formats.model import Column
from benchmarks.stall_labels import LabelledRun, Score, score
from benchmarks.stall_simulator import THREADS, play, scatter, simulate, wobble


def with_latency(trace: RunTrace, factor: Column) -> RunTrace:
    """Returns the run with the latency that its throughput implies for busy threads, times `factor`."""
    rate = np.where(trace.throughput > 0, trace.throughput, np.nan)
    return replace(trace, latency_ms=2000 * THREADS / rate * factor, latency_figure="p95")


def _steady(random: Generator, size: int) -> RunTrace:
    return play(random, random.uniform(300, 10_000) * wobble(random, size)).trace


def noisy_tail(random: Generator) -> RunTrace:
    noise = wobble(random, 3600, random.uniform(0.1, 0.5), random.uniform(0, 0.8))
    return with_latency(_steady(random, 3600), noise)


def brief_and_noisy_tail(random: Generator) -> RunTrace:
    return with_latency(_steady(random, 120), wobble(random, 120, 0.3))


def jumping_tail(random: Generator) -> RunTrace:
    """The percentile lies on the edge between fast and slow transactions, and falls on either side."""
    is_slow = random.random(3600) < random.uniform(0.02, 0.5)
    return with_latency(_steady(random, 3600), np.where(is_slow, 5.0, 1.0))


QUIET: tuple[Callable[[Generator], RunTrace], ...] = (noisy_tail, brief_and_noisy_tail, jumping_tail)


def without_episodes(seeds: range) -> Iterator[LabelledRun]:
    for number, run in enumerate(simulate(seeds)):
        noise = wobble(np.random.default_rng([seeds.start, number]), len(run.trace.t_s), 0.1)
        yield replace(run, case="the cases for stalls", trace=with_latency(run.trace, noise), stalls=())
    for number, case in enumerate(QUIET):
        for seed in seeds:
            yield LabelledRun(
                case.__name__.replace("_", " "), case(np.random.default_rng([seed, number])), 1, ()
            )


def with_episodes(seeds: range) -> Iterator[LabelledRun]:
    for rise, sigma in ((2, 0.1), (5, 0.1), (2, 0.3), (5, 0.3)):
        for seed in seeds:
            random = np.random.default_rng([seed, rise])
            factor, spans = wobble(random, 900, sigma), scatter(random, 2, 20, 880, 10, 120)
            for start_s, end_s in spans:
                factor[int(start_s) : int(end_s)] *= rise
            trace = with_latency(_steady(random, 900), factor)
            yield LabelledRun(f"{rise} times higher, noise {sigma:.0%}", trace, 1, tuple(spans))


def scores(runs: Iterator[LabelledRun]) -> dict[str, Score]:
    by_case: dict[str, Score] = {}
    for run in runs:
        found = [(f.start_s, f.end_s) for f in analyse(run.trace).findings if f.kind == "latency"]
        by_case[run.case] = by_case.get(run.case, Score()) + score(run, found)
    return by_case


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", nargs=2, type=int, default=(1000, 1050), metavar=("FIRST", "STOP"))
    seeds = range(*parser.parse_args().seeds)
    print(f"{'Case':36}{'found':>8}{'missed':>8}{'false':>8}")
    for case, result in (scores(without_episodes(seeds)) | scores(with_episodes(seeds))).items():
        print(f"{case:36}{result.found:8}{result.missed:8}{result.false:8}")


if __name__ == "__main__":
    main()
