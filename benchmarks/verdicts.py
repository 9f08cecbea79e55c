"""The verdict's error rates on simulated runs, beside a fixed threshold and a t test in each cell.

python -m benchmarks.verdicts [--seed N] [--share 0.1] [WORD...]

The method was designed on seeds below 100. docs/verdicts.md reports the default seed.
"""

import argparse
import math
import zlib
from collections import Counter
from collections.abc import Sequence
from functools import cache

import numpy as np

from apps.analysis.verdicts.critical import student
from apps.analysis.verdicts.judge import judge
from apps.analysis.verdicts.model import Sample
from apps.analysis.verdicts.noise import Noise, logs, mean
from benchmarks.verdict_simulator import Scenario, simulate

REPORTED_SEED = 8001
FIXED_THRESHOLD = 0.05
# A name, a scenario and its trials. Those that come close to their target get more.
CASES: list[tuple[str, Scenario, int]] = [
    *((f"{noise:.0%} noise", Scenario(noise), 10_000) for noise in (0.01, 0.02, 0.05, 0.1)),
    *(
        (f"{noise:.0%} noise, one cell 3x", Scenario(noise, noisier=3), 50_000)
        for noise in (0.01, 0.02, 0.05, 0.1)
    ),
    ("48 cells", Scenario(0.05, cells=48), 4_000),
    ("48 cells, one 3x", Scenario(0.05, cells=48, noisier=3), 10_000),
    ("all measures", Scenario(0.05, all_measures=True), 10_000),
    ("all measures, one cell 3x", Scenario(0.05, noisier=3, all_measures=True), 50_000),
    ("one run, 5 nights", Scenario(0.05, repeats=1, nights=5), 5_000),
    ("one run, 20 nights", Scenario(0.05, repeats=1, nights=20), 5_000),
    ("one run, 20 nights, one cell 3x", Scenario(0.05, repeats=1, nights=20, noisier=3), 5_000),
    *((f"5% offset, {nights} nights", Scenario(nights=nights, offset=0.05), 5_000) for nights in (2, 5, 20)),
    ("one run a side, 10% noise", Scenario(0.1, repeats=1), 10_000),
    ("loss of 10%", Scenario(loss=0.1), 100_000),
    ("loss of 10%, all measures", Scenario(loss=0.1, all_measures=True), 20_000),
    ("loss of 10%, 5 repeats", Scenario(loss=0.1, repeats=5), 10_000),
    ("loss of 10%, another cell 10x", Scenario(loss=0.1, noisier=10), 10_000),
    ("loss of 10%, 48 cells", Scenario(loss=0.1, cells=48), 4_000),
    ("loss of 10%, one run, 20 nights", Scenario(loss=0.1, repeats=1, nights=20), 4_000),
    ("loss of 10%, 5% offset, 20 nights", Scenario(loss=0.1, nights=20, offset=0.05), 4_000),
    ("beyond: one cell 10x", Scenario(noisier=10), 10_000),
    ("beyond: two cells 3x", Scenario(noisier=3, noisy_cells=2), 10_000),
    ("beyond: every cell's noise differs", Scenario(0.05, unevenness=0.5), 10_000),
    ("beyond: 48 cells, every cell's noise differs", Scenario(0.05, cells=48, unevenness=0.5), 4_000),
    ("beyond: long tails", Scenario(0.05, tails_df=3), 10_000),
]


@cache
def _critical_t(df: int) -> float:
    return student(df, 0.025)


def simple_methods(samples: Sequence[Sample]) -> tuple[bool, bool]:
    """Whether any cell is 5% worse; and whether any is worse by a two-sided t test at 5%."""
    fixed = tested = False
    for sample in samples:
        before, after = (
            logs(value for values in side.values() for value in values)
            for side in (sample.baseline, sample.contender)
        )
        gap, sign = mean(after) - mean(before), 1 if sample.lower_is_better else -1
        fixed |= sign * math.expm1(gap) > FIXED_THRESHOLD
        if (noise := Noise.within([before, after])).df:
            error = math.sqrt(noise.variance * (1 / len(before) + 1 / len(after)))
            tested |= sign * gap > _critical_t(noise.df) * error
    return fixed, tested


def measure(scenario: Scenario, trials: int, random: np.random.Generator) -> dict[str, float]:
    """The share of trials called a regression by each method, and of intervals that hold the truth."""
    counts: Counter[str] = Counter()
    truth = [1.0] * (scenario.cells - 1) + [1 - scenario.loss]
    for _ in range(trials):
        runs = simulate(scenario, random)
        found = judge([runs.throughput], [runs.latency] if runs.latency else [], runs.stalls)
        cells, samples = [*found.main[0], *sum(found.tail, found.stalls)], [*runs.throughput, *runs.latency]
        if scenario.loss:  # only an alarm in the cell that has the loss counts
            cells, samples = found.main[0][-1:], runs.throughput[-1:]
        fixed, tested = simple_methods(samples)
        covered = sum(
            cell.ci_low <= ratio <= cell.ci_high for cell, ratio in zip(found.main[0], truth, strict=True)
        )
        called = any(cell.verdict == "regression" for cell in cells)
        counts.update(benchhub=called, fixed=fixed, t_test=tested, covered=covered)
    return {name: count / trials for name, count in counts.items()} | {
        "covered": counts["covered"] / trials / scenario.cells
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="Only the cases whose name holds one of these.")
    parser.add_argument("--seed", type=int, default=REPORTED_SEED)
    parser.add_argument("--share", type=float, default=1.0, help="Of each case's trials.")
    options = parser.parse_args()
    print("| Case | Trials | Called | Standard error | Fixed 5% | t test | Coverage |\n" + "|---" * 7 + "|")
    for name, scenario, trials in CASES:
        if options.words and not any(word in name for word in options.words):
            continue
        trials = math.ceil(trials * options.share)
        rates = measure(scenario, trials, np.random.default_rng([options.seed, zlib.crc32(name.encode())]))
        error = math.sqrt(rates["benchhub"] * (1 - rates["benchhub"]) / trials)
        print(
            f"| {name} | {trials:,} | {rates['benchhub']:.2%} | {error:.2%} | {rates['fixed']:.1%} "
            f"| {rates['t_test']:.1%} | {rates['covered']:.1%} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
