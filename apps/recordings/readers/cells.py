"""Turns the rows that a monitor printed into columns, many rows at a time."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from apps.formats.model import Column
from apps.recordings.readers.samples import check_size

NUMBER = re.compile(r"(\d{1,20}(?:[.,]\d{1,15})?(?:[eE][+-]?\d\d?)?)([%bBkKMGTP]?)", re.ASCII)
# Cells that are all bare numbers, a line each. Those need no closer look.
BARE_NUMBERS = re.compile(r"(?:\d{1,20}+(?:\.\d{1,15}+)?+\n)++", re.ASCII)
POWERS = {"b": 0, "B": 0, "k": 1, "K": 1, "M": 2, "G": 3, "T": 4, "P": 5}
ROWS_AT_ONCE = 20_000
WAITING = ("iowait", "steal")


class MetricColumn(NamedTuple):
    """The metric that a column holds, and its scale. Two columns of one metric are added up."""

    metric: str
    scale: float = 1  # of a number that has no letter after it
    base: int = 1024  # of k, M and G


@dataclass(frozen=True, eq=False)
class RowLayout:
    """The metric columns of a row, by the index of their cells."""

    metrics: Mapping[int, MetricColumn]


class Cells:
    """Collects rows of text, and converts them to numeric columns in batches."""

    def __init__(self) -> None:
        self._waiting: dict[tuple[RowLayout, str], list[tuple[int, Sequence[str]]]] = defaultdict(list)
        self._parts: dict[str, list[tuple[NDArray[np.intp], Column]]] = defaultdict(list)
        self._rows = 0

    def add(self, sample: int, layout: RowLayout, cells: Sequence[str], device: str = "") -> None:
        """Adds a row to the sample of that number. `device` is its disk or its interface."""
        self._waiting[layout, device].append((sample, cells))
        self._rows += 1
        if self._rows % ROWS_AT_ONCE == 0:
            self._convert()
            check_size(sample, len(self._parts))

    def columns(self, samples: int) -> dict[str, Column]:
        """Returns each metric's column, with NaN for a missing row.

        An unreadable cell is infinite, so that no sum with it passes for valid.
        """
        self._convert()
        check_size(samples, len(self._parts))
        columns = {name: np.full(samples, np.nan) for name in self._parts}
        for name, parts in self._parts.items():
            for rows, values in parts:
                columns[name][rows] = values
        return columns

    def _convert(self) -> None:
        for (layout, device), waiting in self._waiting.items():
            samples, lines = zip(*waiting, strict=True)
            rows = np.array(samples)
            sums: dict[str, Column] = {}
            for index, column in layout.metrics.items():
                name = f"{column.metric}:{device}" if device else column.metric
                sums[name] = sums.get(name, 0) + _numbers(list(map(itemgetter(index), lines)), column)
            for name, values in sums.items():
                self._parts[name].append((rows, values))
        self._waiting.clear()


def layout_of(names: Iterable[str], metrics: Mapping[str, MetricColumn]) -> RowLayout:
    """Returns the layout of rows that end in cells of those names, whatever stands before them."""
    names = list(names)
    return RowLayout(
        {index - len(names): metrics[name] for index, name in enumerate(names) if name in metrics}
    )


def add_busy(columns: dict[str, Column]) -> None:
    """Adds `cpu.busy_pct`, which is all but idle, I/O wait and steal."""
    if "cpu.idle_pct" in columns:
        waiting = sum(np.nan_to_num(columns.get(f"cpu.{mode}_pct", 0), posinf=np.nan) for mode in WAITING)
        idle = columns["cpu.idle_pct"] + waiting
        columns["cpu.busy_pct"] = np.where(np.isfinite(idle), np.maximum(100 - idle, 0).round(2), np.nan)


def _numbers(cells: list[str], column: MetricColumn) -> Column:
    if cells.count(cells[0]) == len(cells):  # as for an idle disk
        return np.full(len(cells), _number(cells[0], column))
    if BARE_NUMBERS.fullmatch("\n".join(cells) + "\n"):
        bare: Column = np.fromiter(map(float, cells), float, len(cells))
        return bare * column.scale
    known = {cell: _number(cell, column) for cell in set(cells)}
    return np.fromiter(map(known.__getitem__, cells), float, len(cells))


def _number(cell: str, column: MetricColumn) -> float:
    found = NUMBER.fullmatch(cell)
    if found is None:
        return np.inf
    scale: float = column.base ** POWERS[found[2]] if found[2] in POWERS else column.scale
    return float(found[1].replace(",", ".")) * scale
