"""Counts runs by variant, workload and concurrency, and finds the combinations that are missing."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from itertools import islice
from typing import Any, NamedTuple

from apps.formats.model import ParsedRun
from apps.formats.names.label_kinds import is_setting
from apps.formats.ordering import natural_key

MAX_HOLES = 1_000


@dataclass(frozen=True)
class CoverageCell:
    variant: str
    workload: str | None
    concurrency: int | None
    runs: int
    incomplete: int
    setup: str = ""  # the labels that the paths sweep, such as "tier=2G"


@dataclass(frozen=True)
class Hole:
    variant: str
    workload: str | None
    concurrency: int | None
    setup: str = ""


@dataclass(frozen=True)
class Coverage:
    cells: tuple[CoverageCell, ...]
    holes: tuple[Hole, ...]  # the first MAX_HOLES
    hole_count: int = 0

    def as_json(self) -> dict[str, Any]:
        """Returns the coverage as JSON values. A cell has a `setup` only where labels are swept."""
        return asdict(self, dict_factory=lambda pairs: dict(pair for pair in pairs if pair != ("setup", "")))


class _Conditions(NamedTuple):
    workload: str | None
    concurrency: int | None
    setup: str

    @property
    def order(self) -> tuple[object, ...]:
        return natural_key(self.workload), natural_key(self.setup), self.concurrency or 0


def coverage(runs: Iterable[ParsedRun]) -> Coverage:
    """Counts the runs of each cell, and lists the holes.

    A hole is a workload and concurrency that some variant has and another lacks.
    A sweep of labels is often uneven by design, so there it takes half of the variants to make a hole.
    """
    runs = list(runs)
    swept = _swept(runs)
    counts: Counter[tuple[str, _Conditions]] = Counter()
    incomplete: Counter[tuple[str, _Conditions]] = Counter()
    for run in runs:
        setup = ", ".join(f"{name}={run.labels[name]}" for name in swept if name in run.labels)
        key = run.variant or "", _Conditions(run.workload, run.concurrency, setup)
        counts[key] += 1
        incomplete[key] += not run.complete
    keys = sorted(counts, key=lambda key: (natural_key(key[0]), key[1].order))
    variants = dict.fromkeys(variant for variant, _ in keys)
    having = Counter(conditions for _, conditions in keys)
    usual = [
        conditions
        for conditions, count in having.items()
        if not conditions.setup or 2 * count >= len(variants)
    ]
    usual.sort(key=lambda conditions: conditions.order)
    holes = (
        Hole(variant, *conditions)
        for variant in variants
        for conditions in usual
        if (variant, conditions) not in counts
    )
    return Coverage(
        cells=tuple(
            CoverageCell(key[0], *key[1][:2], counts[key], incomplete[key], key[1].setup) for key in keys
        ),
        holes=tuple(islice(holes, MAX_HOLES)),
        hole_count=sum(len(variants) - having[conditions] for conditions in usual),
    )


def _swept(runs: Iterable[ParsedRun]) -> list[str]:
    """Returns the settings from the paths of which some variant has several values."""
    values = defaultdict(set)
    for run in runs:
        for name in run.path_labels:
            if is_setting(name, run.labels.get(name, "")):
                values[name, run.variant].add(run.labels[name])
    return sorted({name for (name, _), found in values.items() if len(found) > 1})
