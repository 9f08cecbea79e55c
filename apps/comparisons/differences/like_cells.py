"""Finds the cells that sides have in common, and names subsets of them."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import combinations

from apps.comparisons.comparability import listed
from apps.comparisons.dimensions import NOT_STATED
from apps.comparisons.study.cells import Cell, axes_of, label_values, sort_into_cells
from apps.comparisons.study.results import StudyRun
from apps.runs.models import concurrency_text

Sides = Sequence[Sequence[StudyRun]]
# The runs in each cell, by the side's place.
Cells = Mapping[Cell, Mapping[int, Sequence[StudyRun]]]

ANYWHERE = Cell(None, "", "", None)


def like_cells(sides: Sides) -> Cells:
    """Returns the cells that two or more sides have.

    If there is none, all runs make the one cell ANYWHERE.
    """
    runs = [run for side in sides for run in side]
    members = [set(side) for side in sides]
    cells = {}
    for cell, own in sort_into_cells(runs, sides, _unpaired_labels(sides)).items():
        present = {
            at: some for at, side in enumerate(members) if (some := [one for one in own if one in side])
        }
        if len(present) > 1:
            cells[cell] = present
    return cells or {ANYWHERE: dict(enumerate(sides))}


def where(some: Collection[Cell], every: Sequence[Cell]) -> str:
    """Names some cells by the fewest dimensions that set them apart, such as `tier=2G`.

    Empty for all cells.
    """
    if len(some) == len(every):
        return ""
    chosen = set(some)
    inside, outside = ([_words(one) for one in every if (one in chosen) == side] for side in (True, False))
    dimensions = list(dict.fromkeys(name for words in inside for name in words))
    for names in (*combinations(dimensions, 1), *combinations(dimensions, 2), dimensions):
        ours, others = (
            [", ".join(filter(None, map(words.get, names))) for words in cells] for cells in (inside, outside)
        )
        if all(ours) and set(ours).isdisjoint(others):
            break
    return listed(ours, "; " if names[1:] else ", ")


def _words(cell: Cell) -> dict[str, str]:
    return {
        "workload": cell.workload or "",
        **{f"label.{name}": f"{name}={value}" for name, value in cell.traits},
        "concurrency": concurrency_text(cell.concurrency, cell.tool),
        "tool": cell.tool,
    }


def _unpaired_labels(sides: Sides) -> set[str]:
    """Returns the swept labels of which no two sides share a value. They are part of what differs."""
    stated = Counter(
        (name, value) for side in sides for name, values in label_values(side).items() for value in values
    )
    return axes_of(sides) - {
        name for (name, value), count in stated.items() if count > 1 and value != NOT_STATED
    }
