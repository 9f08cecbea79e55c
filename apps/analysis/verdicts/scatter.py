"""What the cells' differences say of their own noise.

True effects differ between cells too, so each of these estimates is an upper bound.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import pairwise
from statistics import median

import scipy

from apps.analysis.verdicts.model import CellSample
from apps.analysis.verdicts.noise import Noise, mean

# A value is set aside beyond this many median deviations (four standard ones), if there are enough to tell.
OUTLYING = 6.0
MIN_TO_TRIM = 10
# Two steps that share a cell are not independent, so three are worth two degrees of freedom.
DF_PER_STEP = 2 / 3
# The furthest cell falls short of its reach, in deviations, with this chance. A few cells have no sure reach.
SWING_CHANCE = 0.05
MIN_REACH = 0.5


def around_the_mean(differences: Sequence[float]) -> list[Noise]:
    """Returns for each cell the scatter of the others, so that a loss in one cell cannot hide itself."""
    centre = median(differences)
    limit = _limit([abs(value - centre) for value in differences])
    kept = [value for value in differences if abs(value - centre) <= limit]
    if len(kept) < 3:
        return [Noise()] * len(differences)
    total, level, weight = Noise.within([kept]), mean(kept), len(kept) / (len(kept) - 1)
    return [
        total - Noise(weight * (value - level) ** 2, 1) if abs(value - centre) <= limit else total
        for value in differences
    ]


def between_neighbours(differences: Sequence[float], samples: Sequence[CellSample]) -> list[Noise]:
    """Returns for each cell the scatter of the others' steps from one concurrency to the next.

    A smooth trend adds little to it.
    """
    rows: dict[Hashable, list[tuple[int, int]]] = defaultdict(list)
    for cell, sample in enumerate(samples):
        if sample.concurrency is not None:
            rows[sample.workload].append((sample.concurrency, cell))
    steps = {
        (one, other): abs(differences[one] - differences[other])
        for row in rows.values()
        for (_, one), (_, other) in pairwise(sorted(row))
    }
    limit = _limit(list(steps.values()))
    total, touching = Noise(), [Noise()] * len(differences)
    for cells, step in steps.items():
        if step <= limit:
            noise = Noise(DF_PER_STEP * step**2 / 2, DF_PER_STEP)
            total += noise
            for cell in cells:
                touching[cell] += noise
    return [total - own for own in touching]


def across_variants(table: Sequence[Sequence[float]]) -> Noise:
    """Estimates one run's noise from what is left once each variant's level and each cell's are removed."""
    if len(table) < 2:
        return Noise()
    cells = Noise.within(zip(*([value - mean(row) for value in row] for row in table), strict=True))
    return Noise(cells.squares, (len(table) - 1) * (len(table[0]) - 1))


def swing(differences: Sequence[float]) -> float:
    """Returns the largest error that fits how far the cells move in both directions."""
    both_ways = max(min(max(differences), -min(differences)), 0.0)
    return both_ways / max(float(scipy.special.ndtri(SWING_CHANCE ** (1 / len(differences)))), MIN_REACH)


def _limit(sizes: Sequence[float]) -> float:
    return OUTLYING * median(sizes) if len(sizes) >= MIN_TO_TRIM else float("inf")
