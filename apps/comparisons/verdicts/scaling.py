"""Finds the concurrency at which each variant peaks, and where it collapses past its peak."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from apps.comparisons.study.cells import Cell

# A collapse loses this share of the peak, and never wins it back.
COLLAPSE = 0.2


@dataclass(frozen=True)
class Peak:
    """A variant's highest throughput in one workload and set-up."""

    workload: str | None
    setup: str
    tool: str
    unit: str
    concurrency: int
    value: float
    # At the highest concurrency that was run, so the true peak may lie beyond.
    still_rising: bool
    # The first concurrency of the collapse, and the share of the peak that is lost there.
    collapses_at: int | None
    loss: float | None


def peaks(means: Mapping[Cell, float]) -> list[Peak]:
    """Returns the peak of each workload and set-up, given one variant's throughput in each cell."""
    curves: dict[Cell, list[tuple[int, float]]] = defaultdict(list)
    for cell, value in means.items():
        if cell.concurrency:
            curves[cell._replace(concurrency=None)].append((cell.concurrency, value))
    return [_peak(row, sorted(curve)) for row, curve in curves.items() if curve[1:]]


def _peak(row: Cell, curve: list[tuple[int, float]]) -> Peak:
    values = [value for _, value in curve]
    top = values.index(max(values))
    fallen = (at for at in range(top + 1, len(curve)) if max(values[at:]) < (1 - COLLAPSE) * values[top])
    fall = next(fallen, None)
    return Peak(
        *(row.workload, row.setup, row.tool, row.unit, *curve[top]),
        still_rising=top == len(curve) - 1,
        collapses_at=None if fall is None else curve[fall][0],
        loss=None if fall is None else 1 - values[fall] / values[top],
    )
