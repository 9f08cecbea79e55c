"""How often the gate fails over the measures of single operations, on simulated runs.

python -m benchmarks.operation_verdicts [--seed N] [--trials N]
"""

import argparse
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from apps.analysis.verdicts.judge import judge
from apps.analysis.verdicts.model import CellSample
from benchmarks.verdicts import REPORTED_SEED

CALM = 0.05
# Cells, and runs a side in each.
DESIGNS = ((1, 1), (1, 2), (1, 3), (1, 5), (3, 1), (3, 3), (6, 1), (6, 3))
# The far tail varies half as much again, and mostly for the same reasons.
P99_NOISIER, CORRELATION = 1.5, 0.7


class Mix(NamedTuple):
    """Operations with a p95 and a p99 each. The p95 of the first `noisy` varies by `noise`."""

    noise: float
    noisy: int = 1
    cells: int = 1
    repeats: int = 1
    operations: int = 2
    slower: float = 1.0  # the first operation's p95 alone, in every cell


def failure_rate(mix: Mix, trials: int, random: np.random.Generator) -> float:
    noises = np.where(np.arange(mix.operations) < mix.noisy, mix.noise, CALM)[:, None, None, None]
    failed = 0
    for _ in range(trials):
        own, other = noises * random.normal(size=(2, mix.operations, mix.cells, 2, mix.repeats))
        p95, p99 = (
            np.exp(own),
            np.exp(P99_NOISIER * (CORRELATION * own + (1 - CORRELATION**2) ** 0.5 * other)),
        )
        p95[0, :, 1] *= mix.slower
        # Grouped as a verdict groups them.
        kinds: dict[object, list[CellSample]] = defaultdict(list)
        for is_far, measures in enumerate((p95, p99)):
            for operation, cells in enumerate(measures.tolist()):
                kinds[is_far, operation if mix.repeats == 1 else None] += [
                    CellSample(
                        {"job": before},
                        {"job": after},
                        lower_is_better=True,
                        workload=operation,
                        concurrency=2**step,
                        is_far_tail=bool(is_far),
                    )
                    for step, (before, after) in enumerate(cells)
                ]
        found = judge([], operations=list(kinds.values())).operations
        failed += any(cell.verdict == "regression" for cells in found for cell in cells)
    return failed / trials


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=REPORTED_SEED)
    parser.add_argument("--trials", type=int, default=4000, help="With nothing changed; a quarter otherwise.")
    options = parser.parse_args()
    random = np.random.default_rng(options.seed)
    noises = (0.05, 0.15, 0.3, 0.45)
    print("| Operations | Cells x repeats | Change |", " | ".join(f"{noise:.0%}" for noise in noises), "|")
    designs = [Mix(0, cells=cells, repeats=repeats) for cells, repeats in DESIGNS]
    designs += [Mix(0, noisy=5, operations=5, repeats=repeats) for repeats in (1, 3)]
    for slower, trials in ((1, options.trials), (3, options.trials // 4)):
        for design in designs:
            mixes = (design._replace(noise=noise, slower=slower) for noise in noises)
            rates = " | ".join(f"{failure_rate(mix, trials, random):.1%}" for mix in mixes)
            shape = f"{design.noisy} of {design.operations} noisy | {design.cells} x {design.repeats}"
            print(f"| {shape} | {slower}-fold | {rates} |", flush=True)


if __name__ == "__main__":
    main()
