"""Counts runs by variant, workload and concurrency, and finds the combinations that are missing."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from apps.formats.model import ParsedRun
from apps.formats.ordering import natural_key

MAX_HOLES = 1_000


@dataclass(frozen=True)
class Cell:
    variant: str
    workload: str | None
    concurrency: int | None
    runs: int
    incomplete: int


@dataclass(frozen=True)
class Hole:
    variant: str
    workload: str | None
    concurrency: int | None


@dataclass(frozen=True)
class Coverage:
    cells: tuple[Cell, ...]
    holes: tuple[Hole, ...]  # the first MAX_HOLES
    hole_count: int = 0


def coverage(runs: Iterable[ParsedRun]) -> Coverage:
    """A hole is a workload and concurrency that some variant has and this one lacks."""
    counts: Counter[tuple[str, str | None, int | None]] = Counter()
    incomplete: Counter[tuple[str, str | None, int | None]] = Counter()
    for run in runs:
        key = (run.variant or "", run.workload, run.concurrency)
        counts[key] += 1
        incomplete[key] += not run.complete
    keys = sorted(counts, key=lambda key: (natural_key(key[0]), natural_key(key[1]), key[2] or 0))
    variants = dict.fromkeys(key[0] for key in keys)
    settings = sorted({key[1:] for key in keys}, key=lambda pair: (natural_key(pair[0]), pair[1] or 0))
    holes = (
        Hole(variant, *pair) for variant in variants for pair in settings if (variant, *pair) not in counts
    )
    return Coverage(
        cells=tuple(Cell(*key, counts[key], incomplete[key]) for key in keys),
        holes=tuple(islice(holes, MAX_HOLES)),
        hole_count=len(variants) * len(settings) - len(counts),
    )
