"""Lays out a verdict's cells as small tinted tables, for templates/comparisons/cells.html."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from apps.analysis.verdicts.wording import change, interval, is_count, side_value
from apps.comparisons.grouping import grouped
from apps.comparisons.verdicts.model import CellVerdict

# A cell's tint deepens at each of these ratios.
TINT_STEPS = (1.02, 1.05, 1.15, 1.5)
MAX_PART_ROWS = 16
MAX_PARTS = 3


@dataclass(frozen=True)
class Tile:
    change: str
    interval: str
    verdict: str
    # Such as `better-2`. It shows the size of the change; the verdict says whether it is beyond chance.
    tint: str


@dataclass(frozen=True)
class HeatTable:
    title: str
    columns: list[str]
    rows: list[tuple[str, list[Tile | None]]]


def heat_map(cells: Sequence[CellVerdict]) -> list[HeatTable]:
    """Returns the tables. A long one is cut into parts that stand side by side, so that its end is seen."""
    parts = []
    for table in _tables(cells):
        count = min(math.ceil(len(table.rows) / MAX_PART_ROWS), MAX_PARTS)
        size = math.ceil(len(table.rows) / count)
        parts += [replace(table, rows=table.rows[at : at + size]) for at in range(0, len(table.rows), size)]
    return parts


def _tables(cells: Sequence[CellVerdict]) -> list[HeatTable]:
    """Returns a table for each measure, with concurrency across; or one table, with the measures across.

    The measures go across when no row has more than one concurrency.
    """
    has_tools = len({cell.tool for cell in cells if cell.main}) > 1

    def row_of(cell: CellVerdict) -> str:
        return ", ".join(filter(None, [cell.workload, cell.setup, cell.tool if has_tools else None]))

    rows = grouped(cells, lambda cell: (cell.title, row_of(cell), cell.unit))
    # A count that is zero throughout a row needs none.
    shown = {
        key: own for key, own in rows.items() if any(one.baseline or one.contender or one.main for one in own)
    }
    by_measure = grouped(shown.items(), lambda row: row[0][0])
    loads = sorted({cell.concurrency or 0 for cell in cells})
    if any(own[1:] for own in shown.values()):
        columns = [str(load or "not stated") for load in loads]
        return [
            HeatTable(title, columns, [(name, _along(own, loads)) for (_, name, _), own in members])
            for title, members in by_measure.items()
        ]

    def place_of(cell: CellVerdict) -> str:
        return cell.place if loads[1:] else row_of(cell)

    places = grouped((own[0] for own in shown.values()), place_of)
    if len(places) == 1:
        return [HeatTable("", ["Change"], [(title, [_tile(own[0])]) for (title, _, _), own in shown.items()])]
    measures = list(dict.fromkeys((title, unit) for title, _, unit in shown))
    tiles = {(title, place_of(own[0]), unit): _tile(own[0]) for (title, _, unit), own in shown.items()}
    lines = [(name, [tiles.get((title, name, unit)) for title, unit in measures]) for name in places]
    return [HeatTable("", [title for title, _ in measures], lines)] if lines else []


def _along(cells: Sequence[CellVerdict], loads: Sequence[int]) -> list[Tile | None]:
    tiles = {cell.concurrency or 0: _tile(cell) for cell in cells}
    return [tiles.get(load) for load in loads]


def _tile(cell: CellVerdict) -> Tile:
    fields = vars(cell)
    if not (cell.baseline or cell.contender):
        return Tile("\N{MIDDLE DOT}", "none on either side", "", "")
    size = abs(math.log(cell.ratio)) if cell.ratio else math.inf if cell.verdict != "inconclusive" else 0
    depth = sum(size >= math.log(step) for step in TINT_STEPS) if cell.baseline != cell.contender else 0
    # What may be chance stays pale, however large.
    depth = depth if cell.verdict in ("regression", "improvement") else min(depth, 1)
    way = "better" if (cell.contender < cell.baseline) == cell.lower_is_better else "worse"
    # A count has no ratio, and must not pass for one among those that have.
    text = f"{side_value(fields, 'baseline')} \N{RIGHTWARDS ARROW} " * is_count(fields) + change(fields)
    return Tile(text, interval(fields), cell.verdict, f"{way}-{depth}")
