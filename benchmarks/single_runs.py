"""Judges a real study from one repeat, and checks the intervals against another.

python -m benchmarks.single_runs FOLDER PATTERN

The pattern is that of an upload, and names at least {variant} and {repeat}.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping
from itertools import permutations, product
from pathlib import Path
from statistics import fmean, median, quantiles
from typing import NamedTuple

from apps.analysis.verdicts.judge import Judgements, judge
from apps.analysis.verdicts.model import CellSample, combined
from apps.client.inspection import inspect_paths
from apps.formats.options import ReadOptions


class Run(NamedTuple):
    throughput: float
    wobble: float | None
    steady_s: float


# One repeat of one variant, by the workload with its labels and by concurrency.
Side = Mapping[tuple[Hashable, int | None], Run]
# By variant and repeat.
Study = Mapping[tuple[str, str], Side]
# A comparison, and for each of its cells the ratio that its interval should hold.
Trial = tuple[Judgements, list[float]]


def load(folder: Path, pattern: str) -> Study:
    study: dict[tuple[str, str], dict[tuple[Hashable, int | None], Run]] = defaultdict(dict)
    for run, _ in inspect_paths([folder], ReadOptions(pattern=pattern), "normal").runs:
        labels, throughput = dict(run["labels"]), run["steady_throughput"] or run["throughput"]
        if (repeat := labels.pop("repeat", None)) is not None and throughput:
            cell = (run["workload"], *sorted(labels.items())), run["concurrency"]
            wobble = (run["stability"] or {}).get("wobble")
            steady_s = 0.0 if wobble is None else run["steady"]["end_s"] - run["steady"]["start_s"]
            study[run["variant"], repeat][cell] = Run(throughput, wobble, steady_s)
    return study


def _trial(baseline: Side, contender: Side, check: tuple[Side, Side]) -> Iterator[Trial]:
    """Nothing if the sides have no cell in common."""
    cells = [cell for cell in baseline if all(cell in side for side in (contender, *check))]
    samples = [
        CellSample(
            {None: [baseline[cell].throughput]},
            {None: [contender[cell].throughput]},
            workload=cell[0],
            concurrency=cell[1],
            wobble=[run.wobble for run in (baseline[cell], contender[cell]) if run.wobble is not None],
            steady_s=min(baseline[cell].steady_s, contender[cell].steady_s),
        )
        for cell in cells
    ]
    if samples:
        yield judge([samples]), [check[1][cell].throughput / check[0][cell].throughput for cell in cells]


def between_variants(study: Study) -> Iterator[Trial]:
    """Every pair in both directions. The other repeat has noise of its own, so this asks more than 95%."""
    variants, repeats = (sorted(set(names)) for names in zip(*study, strict=True))
    for (one, other), (judged, checked) in product(permutations(variants, 2), permutations(repeats, 2)):
        sides = [study.get(key, {}) for key in product((one, other), (judged, checked))]
        yield from _trial(sides[0], sides[2], (sides[1], sides[3]))


def between_repeats(study: Study) -> Iterator[Trial]:
    """A variant against itself, where every true ratio is 1."""
    for one, other in permutations(study, 2):
        if one[0] == other[0]:
            yield from _trial(study[one], study[other], (study[one], study[one]))


def lone_pairs(study: Study) -> Iterator[Trial]:
    """Yields the trials of `between_variants`, as if only one cell had been run."""
    for cell in {cell for side in study.values() for cell in side}:
        yield from between_variants({key: {cell: side[cell]} for key, side in study.items() if cell in side})


def scores(trials: list[Trial]) -> list[object]:
    cells = [pair for found, ratios in trials for pair in zip(found.main[0], ratios, strict=True)]
    widths = [cell.ci_high / cell.ratio - 1 for cell, _ in cells]
    verdicts = [
        combined([found.overall().verdict, *(cell.verdict for cell in found.main[0])]) for found, _ in trials
    ]
    return [
        len(trials),
        verdicts.count("regression"),
        len(cells),
        f"{fmean(cell.ci_low <= ratio <= cell.ci_high for cell, ratio in cells):.1%}",
        f"{median(widths):.1%}",
        f"{quantiles(widths, n=10)[-1]:.1%}",
        ", ".join(f"{basis} {count}" for basis, count in Counter(cell.basis for cell, _ in cells).items()),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("pattern")
    options = parser.parse_args()
    if not (study := load(options.folder, options.pattern)):
        parser.error("The pattern gives no run a {repeat}.")
    print("| Sides | Comparisons | Regressions | Cells | Coverage | Median ± | 90th percentile ± | Basis |")
    for design in (between_variants, between_repeats, lone_pairs):
        if trials := list(design(study)):
            print(f"| {design.__name__} | {' | '.join(map(str, scores(trials)))} |")


if __name__ == "__main__":
    main()
