"""Change points in simulated nightly results: BenchHub's detector beside Apache Otava and ruptures.

    python3 -m venv /tmp/peers && /tmp/peers/bin/pip install apache-otava ruptures
    /tmp/peers/bin/python -m benchmarks.change_points [--seed N] [--series 100]

Otava pins its own NumPy, hence the separate environment. The detector was designed on seeds below 100.
"""

import argparse
import math
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import ruptures
from otava.analysis import compute_change_points

from apps.analysis.verdicts.change_points import find_changes

REPORTED_SEED = 8001
NIGHTS = 180
NOISE = 0.02
# A change counts as found this many nights from the truth.
NEAR = 2


@dataclass(frozen=True)
class Case:
    name: str
    changes: int = 0
    sizes: tuple[float, float] = (0.05, 0.15)
    # The share of nights on which the machine was 10 to 30% slower.
    bad_nights: float = 0.0
    # How much of a night's batch effect is still there the next night.
    persistence: float = 0.0
    nights: int = NIGHTS
    newest_lasts: int | None = None


CASES = (
    Case("No change"),
    Case("No change, 3% bad nights", bad_nights=0.03),
    Case("No change, correlated noise", persistence=0.5),
    Case("Three changes of 5 to 15%", 3),
    Case("The same, 3% bad nights", 3, bad_nights=0.03),
    Case("Three changes of 3 to 4%", 3, (0.03, 0.04)),
    Case("10% two nights ago", 1, (0.1, 0.1), newest_lasts=2),
    Case("10% within 14 nights", 1, (0.1, 0.1), nights=14),
)


def otava(values: list[float]) -> list[int]:
    """Returns Otava's change points, with its defaults but BenchHub's minimum change of 2%."""
    return [point.index for point in compute_change_points(values, min_magnitude=0.02)[0]]


def pelt(values: list[float]) -> list[int]:
    """Returns PELT's change points in the logarithms, with a penalty of 3 variances times log(length)."""
    series = np.log(values)
    noise = np.median(np.abs(np.diff(series))) / 0.954
    search = ruptures.KernelCPD("linear", min_size=2).fit(series)
    return list(search.predict(pen=3 * noise**2 * math.log(len(series)))[:-1])


METHODS: dict[str, Callable[[list[float]], list[int]]] = {
    "BenchHub": find_changes,
    "Otava": otava,
    "ruptures": pelt,
}


def simulate(case: Case, random: np.random.Generator) -> tuple[list[float], list[int]]:
    series = random.normal(0, NOISE, case.nights)
    for night in range(1, case.nights):
        series[night] = (
            case.persistence * series[night - 1] + math.sqrt(1 - case.persistence**2) * series[night]
        )
    changes = sorted(random.choice(np.arange(5, case.nights - 4, 5), case.changes, replace=False).tolist())
    if case.newest_lasts:
        changes = [case.nights - case.newest_lasts]
    for night in changes:
        series[night:] += random.choice([-1, 1]) * random.uniform(*case.sizes)
    series += (random.random(case.nights) < case.bad_nights) * np.log(random.uniform(0.7, 0.9, case.nights))
    return (1000 * np.exp(series)).tolist(), changes


def score(method: Callable[[list[float]], list[int]], runs: list[tuple[list[float], list[int]]]) -> str:
    near = exact = false = 0
    for values, changes in runs:
        found = method(values)
        hits = sum(any(abs(night - change) <= NEAR for night in found) for change in changes)
        near, exact, false = near + hits, exact + len(set(found) & set(changes)), false + len(found) - hits
    total = sum(len(changes) for _, changes in runs)
    return (f"{near / total:.0%} ({exact / total:.0%}), " if total else "") + f"{false / len(runs):.2f} false"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=REPORTED_SEED)
    parser.add_argument("--series", type=int, default=200)
    options = parser.parse_args()
    spent_s = dict.fromkeys(METHODS, 0.0)
    print(f"| Case | {' | '.join(METHODS)} |\n" + "|---" * (len(METHODS) + 1) + "|")
    for number, case in enumerate(CASES):
        random = np.random.default_rng([options.seed, number])
        runs = [simulate(case, random) for _ in range(options.series)]
        scores = []
        for name, method in METHODS.items():
            started = time.process_time()
            scores.append(score(method, runs))
            spent_s[name] += time.process_time() - started
        print(f"| {case.name} | {' | '.join(scores)} |", flush=True)
    each = (f"{1000 * seconds / len(CASES) / options.series:.1f} ms" for seconds in spent_s.values())
    print(f"| CPU time a series | {' | '.join(each)} |")


if __name__ == "__main__":
    main()
