"""The verdict's error rates on simulated runs, beside a fixed threshold and a t test in each cell.

python -m benchmarks.verdicts [--seed N] [--share 0.1] [WORD...]

The method was designed on seeds below 100. docs/verdict-method.md reports the default seed.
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
from apps.analysis.verdicts.model import CellSample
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
    ("two cells 3x", Scenario(noisier=3, noisy_cells=2), 30_000),
    ("two cells 3x, 5% noise", Scenario(0.05, noisier=3, noisy_cells=2), 30_000),
    ("one cell 10x", Scenario(noisier=10), 10_000),
    ("every cell's noise differs", Scenario(0.05, unevenness=0.5), 10_000),
    ("48 cells, every cell's noise differs", Scenario(0.05, cells=48, unevenness=0.5), 10_000),
    ("long tails", Scenario(0.05, tails_df=3), 10_000),
    *(
        (
            f"side off, {cells} x {repeats}, {noise:.0%} noise",
            Scenario(noise, cells, repeats, side_offset=0.01),
            4_000,
        )
        for cells, repeats in ((6, 3), (24, 3), (12, 1), (37, 1))
        for noise in (0.01, 0.02, 0.05)
    ),
    *(
        (
            f"single, {cells} cells, {noise:.0%} noise, {wobble:.1%} wobble",
            Scenario(noise, cells, 1, wobble=wobble),
            4_000,
        )
        for cells in (1, 2, 3, 4, 6, 12, 48)
        for noise in (0.01, 0.03, 0.05, 0.1)
        for wobble in (0, 0.003)
    ),
    *(
        (f"single, 3 cells, 5 variants, {noise:.0%} noise", Scenario(noise, 3, 1, other_variants=3), 4_000)
        for noise in (0.01, 0.03, 0.05, 0.1)
    ),
    ("single, 24 cells, two 8x that wobble", Scenario(0.01, 24, 1, 8, 2, shown=0.5), 4_000),
    ("apart, 3% offset", Scenario(offset=0.03, apart=True), 4_000),
    ("apart, 3% offset, 12 x 1", Scenario(0.02, 12, 1, offset=0.03, apart=True), 4_000),
    ("broad loss of 10%, 6 x 3, 5% noise", Scenario(0.05, loss=0.1, broad=True), 10_000),
    ("broad loss of 6%, 24 x 3, 3% noise", Scenario(0.03, 24, loss=0.06, broad=True), 4_000),
    ("broad loss of 12%, 12 x 1, 3% noise", Scenario(0.03, 12, 1, loss=0.12, broad=True), 4_000),
    ("loss of 20%, 12 x 1", Scenario(0.02, 12, 1, loss=0.2), 4_000),
    ("loss of 10%", Scenario(loss=0.1), 50_000),
    ("loss of 10%, all measures", Scenario(loss=0.1, all_measures=True), 20_000),
    ("loss of 10%, 5 repeats", Scenario(loss=0.1, repeats=5), 10_000),
    ("loss of 10%, another cell 10x", Scenario(loss=0.1, noisier=10), 10_000),
    ("loss of 10%, 48 cells", Scenario(loss=0.1, cells=48), 4_000),
    ("loss of 10%, one run, 20 nights", Scenario(loss=0.1, repeats=1, nights=20), 4_000),
    ("loss of 10%, 5% offset, 20 nights", Scenario(loss=0.1, nights=20, offset=0.05), 4_000),
    ("beyond: one cell 3x, side off", Scenario(noisier=3, side_offset=0.01), 10_000),
    ("beyond: 12 x 1, one cell 3x unseen", Scenario(0.03, 12, 1, noisier=3), 4_000),
    ("beyond: 12 x 1, 20% noise", Scenario(0.2, 12, 1), 4_000),
    ("beyond: apart, 5% offset", Scenario(offset=0.05, apart=True), 4_000),
]


@cache
def _critical_t(df: int) -> float:
    return student(df, 0.025)


def simple_methods(samples: Sequence[CellSample]) -> tuple[bool, bool]:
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
    truth = scenario.ratios.tolist()
    overall_truth = math.exp(mean(logs(truth)))
    for _ in range(trials):
        runs = simulate(scenario, random)
        tail = [runs.latency] if runs.latency else []
        found = judge([runs.throughput], tail, runs.stalls, variants=runs.variants)
        cells, samples = [*found.main[0], *sum(found.tail, found.stalls)], [*runs.throughput, *runs.latency]
        overall = found.overall()
        verdicts = [overall.verdict, *(cell.verdict for cell in cells)]
        if scenario.loss and not scenario.broad:  # only an alarm in the cell that has the loss counts
            verdicts, samples = [found.main[0][-1].verdict], runs.throughput[-1:]
        fixed, tested = simple_methods(samples)
        covered = sum(
            cell.ci_low <= ratio <= cell.ci_high for cell, ratio in zip(found.main[0], truth, strict=True)
        )
        counts.update(
            benchhub="regression" in verdicts,
            overall=overall.verdict == "regression",
            fixed=fixed,
            t_test=tested,
            covered=covered,
            overall_covered=overall.ci_low <= overall_truth <= overall.ci_high,
        )
    return {name: count / trials for name, count in counts.items()} | {
        "covered": counts["covered"] / trials / scenario.cells
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="Only the cases whose name holds one of these.")
    parser.add_argument("--seed", type=int, default=REPORTED_SEED)
    parser.add_argument("--share", type=float, default=1.0, help="Of each case's trials.")
    options = parser.parse_args()
    print("| Case | Trials | Called | Standard error | Overall | Fixed 5% | t test | Coverage | Of overall |")
    print("|---" * 9 + "|")
    for name, scenario, trials in CASES:
        if options.words and not any(word in name for word in options.words):
            continue
        trials = math.ceil(trials * options.share)
        rates = measure(scenario, trials, np.random.default_rng([options.seed, zlib.crc32(name.encode())]))
        error = math.sqrt(rates["benchhub"] * (1 - rates["benchhub"]) / trials)
        print(
            f"| {name} | {trials:,} | {rates['benchhub']:.2%} | {error:.2%} | {rates['overall']:.2%} "
            f"| {rates['fixed']:.1%} | {rates['t_test']:.1%} | {rates['covered']:.1%} "
            f"| {rates['overall_covered']:.1%} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
