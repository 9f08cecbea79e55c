"""Seeded runs with known stalls: one function for each case that is hard to judge."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from apps.analysis.model import RunTrace
from apps.formats.model import Column
from benchmarks.stall_labels import LabelledRun, Span

THREADS = 32
# What is left of the level during a stall.
REMAINDERS = (0.0, 0.0, 0.02, 0.1, 0.2, 0.3)


def wobble(random: Generator, size: int, sigma: float = 0.05, memory: float = 0.6) -> Column:
    """Lognormal noise in which each second remembers the last."""
    weights = memory ** np.arange(60)
    noise = np.convolve(random.normal(size=size + 59), weights, mode="valid")
    return np.exp(sigma * noise / np.sqrt(weights @ weights))


def scatter(
    random: Generator, count: int, first_s: int, last_s: int, shortest_s: int, longest_s: int
) -> list[Span]:
    """One stall in each of `count` equal parts of a range."""
    part_s = (last_s - first_s) // count
    lengths_s = random.integers(shortest_s, longest_s + 1, count)
    starts_s = first_s + part_s * np.arange(count) + random.integers(0, part_s - lengths_s - shortest_s)
    return [(float(a), float(a + b)) for a, b in zip(starts_s, lengths_s, strict=True)]


def play(
    random: Generator,
    level: Column,
    stalls: Sequence[Span] = (),
    remainders: Sequence[float] = REMAINDERS,
    interval_s: int = 1,
) -> LabelledRun:
    """Count the transactions of a run whose expected rate in each second is `level`."""
    expected = level.copy()
    for start_s, end_s in stalls:
        expected[int(start_s) : int(end_s)] *= random.choice(remainders)
    rate = random.poisson(expected).reshape(-1, interval_s).mean(axis=1)
    t_s = interval_s * np.arange(1.0, len(rate) + 1)
    threads = np.full(len(rate), float(THREADS))
    trace = RunTrace(t_s, rate, threads=threads, unit="tps", tool="sysbench", concurrency=THREADS)
    return LabelledRun("", trace, interval_s, tuple(stalls))


def _flat(random: Generator, size: int = 600, sigma: float = 0.05) -> Column:
    return random.uniform(300, 10_000) * wobble(random, size, sigma)


def plain(random: Generator) -> LabelledRun:
    return play(random, _flat(random), scatter(random, 3, 10, 590, 1, 10))


def brief_and_noisy(random: Generator) -> LabelledRun:
    level = 1000 * wobble(random, 60, 0.18, 0.8)
    return play(random, level, scatter(random, 2, 8, 56, 2, 8))


def noisy_hour(random: Generator) -> LabelledRun:
    return play(random, _flat(random, 3600, random.uniform(0.1, 0.25)))


def warmup(random: Generator) -> LabelledRun:
    climb = np.minimum(np.arange(1, 601) / random.integers(30, 150), 1)
    return play(random, _flat(random) * climb, scatter(random, 3, 40, 590, 2, 6))


def decay(random: Generator) -> LabelledRun:
    fall = 0.1 + 0.9 * np.exp(-np.arange(900) / random.uniform(80, 250))
    return play(random, _flat(random, 900) * fall, scatter(random, 3, 20, 890, 3, 40))


def shift(random: Generator) -> LabelledRun:
    level, at = _flat(random), int(random.integers(150, 450))
    level[at:] *= random.choice([0.2, 0.3, 3.0])
    return play(
        random, level, scatter(random, 1, 10, at - 10, 2, 8) + scatter(random, 1, at + 10, 590, 2, 40)
    )


def mostly_stalled(random: Generator) -> LabelledRun:
    stalled_s, working_s = int(random.integers(6, 40)), int(random.integers(3, 12))
    starts_s = range(12, 295 - stalled_s, stalled_s + working_s)
    return play(random, _flat(random, 300), [(a, a + stalled_s) for a in starts_s], (0.0, 0.02, 0.1))


def minutes_long(random: Generator) -> LabelledRun:
    return play(random, _flat(random, 900), scatter(random, 1, 30, 890, 120, 500))


def slow(random: Generator) -> LabelledRun:
    return play(random, np.full(600, 4.0), scatter(random, 2, 20, 590, 8, 60), (0.0,))


def slow_without_stalls(random: Generator) -> LabelledRun:
    return play(random, np.full(3600, random.uniform(0.5, 30)))


def slow_and_partial(random: Generator) -> LabelledRun:
    return play(random, np.full(600, 4.0), scatter(random, 1, 20, 590, 25, 80), (0.1, 0.2))


def coarse(random: Generator) -> LabelledRun:
    interval_s = int(random.choice([10, 30]))
    spans = scatter(random, 2, 5, 235, 1, 2) + scatter(random, 1, 240, 295, 8, 20)
    stalls = [(a * interval_s, b * interval_s) for a, b in spans]
    return play(random, _flat(random, 300 * interval_s), stalls, interval_s=interval_s)


def swings(random: Generator) -> LabelledRun:
    swing = 1 + 0.45 * np.sin(np.arange(3000) * 2 * np.pi / random.uniform(400, 900))
    return play(random, _flat(random, 3000) * swing, scatter(random, 10, 10, 2990, 2, 6))


def dips_only(random: Generator) -> LabelledRun:
    run = play(random, _flat(random, sigma=0.04), scatter(random, 4, 10, 590, 2, 40), (0.65, 0.75))
    return replace(run, stalls=())


def never_recovers(random: Generator) -> LabelledRun:
    return play(random, _flat(random), [(float(random.integers(30, 595)), 600.0)], (0.0, 0.02))


def shutdown(random: Generator) -> LabelledRun:
    level, at = _flat(random, 400), int(random.integers(250, 398))
    level[at:] = 0
    run = play(random, level, scatter(random, 1, 10, 240, 2, 8))
    return replace(run, trace=replace(run.trace, threads=np.where(level > 0, THREADS, 11.0)))


def pgbench_gap(random: Generator) -> LabelledRun:
    """A blocked pgbench prints nothing, and then one line for the whole gap."""
    run = play(random, _flat(random, 300), scatter(random, 2, 10, 290, 3, 70), (0.0, 0.01))
    t_s = run.trace.t_s
    printed = ~np.any([(t_s > start_s) & (t_s < end_s) for start_s, end_s in run.stalls], axis=0)
    work = np.diff(np.cumsum(run.trace.throughput)[printed], prepend=0)
    rate = work / np.diff(t_s[printed], prepend=0)
    return replace(run, trace=RunTrace(t_s[printed], rate, unit="tps", tool="pgbench"))


def row_driven(random: Generator) -> LabelledRun:
    """iiBench prints a line every million rows, ever more slowly, and stalls every hundred million."""
    rows = np.linspace(1e6, 6e8, 600)
    lengths_s = 1e6 / (40_000 / (1 + rows / 7e7) * wobble(random, 600))
    stalled = np.arange(99, 599, 100)
    lengths_s[stalled] *= random.uniform(3, 12, len(stalled))
    t_s = np.cumsum(lengths_s)
    trace = RunTrace(t_s, 1e6 / lengths_s, rows=rows, unit="rows/s", tool="iibench")
    return LabelledRun("", trace, 1.0, tuple((t_s[at - 1], t_s[at]) for at in stalled))


def rate_limited(random: Generator) -> LabelledRun:
    """Work queues up during a stall and is then done in a burst. Half of the runs do not state their rate."""
    target, stalls = random.uniform(100, 2000), scatter(random, 3, 10, 280, 2, 15)
    capacity = target * random.uniform(1.5, 6) * wobble(random, 300)
    for start_s, end_s in stalls:
        capacity[int(start_s) : int(end_s)] = 0
    rate, backlog, queue = np.zeros(300), np.zeros(300), 0.0
    for second, arrivals in enumerate(random.poisson(target, 300)):
        rate[second] = min(queue + arrivals, capacity[second] // 1)
        backlog[second], queue = queue, queue + arrivals - rate[second]
    trace = RunTrace(
        np.arange(1.0, 301), rate, unit="tps", tool="pgbench", lag_ms=1 + 1000 * backlog / target
    )
    if random.random() < 0.5:
        trace = replace(trace, tool="sysbench", lag_ms=None, target_rate=target)
    return LabelledRun("", trace, 1, tuple(stalls))


CASES: tuple[Callable[[Generator], LabelledRun], ...] = (
    plain,
    brief_and_noisy,
    noisy_hour,
    warmup,
    decay,
    shift,
    mostly_stalled,
    minutes_long,
    slow,
    slow_without_stalls,
    slow_and_partial,
    coarse,
    swings,
    dips_only,
    never_recovers,
    shutdown,
    pgbench_gap,
    row_driven,
    rate_limited,
)


def simulate(seeds: range) -> list[LabelledRun]:
    return [
        replace(case(np.random.default_rng([seed, number])), case=case.__name__.replace("_", " "))
        for number, case in enumerate(CASES)
        for seed in seeds
    ]
