"""Turns the rows that a monitor printed into columns, many rows at a time."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from apps.analysis.arrays.stretches import Index
from apps.formats.model import Column
from apps.recordings.readers.samples import check_size
from apps.recordings.readers.words import Row, Words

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

    def read(self, words: Words, rows: Index) -> dict[str, Column]:
        """Returns the metrics in those rows."""
        sums: dict[str, Column] = {}
        for place, (metric, scale, base) in self.metrics.items():
            sums[metric] = sums.get(metric, 0) + words.numbers(rows, place, scale, base)
        return sums


class Cells:
    """Collects rows of text, and converts them to numeric columns in batches."""

    def __init__(self) -> None:
        self._rows: list[Row] = []
        self._samples: list[int] = []
        self._alike: dict[tuple[RowLayout, str], list[int]] = defaultdict(list)
        self._parts: dict[str, list[tuple[Index, Column]]] = defaultdict(list)

    def add(self, sample: int, layout: RowLayout, row: Row, device: str = "") -> None:
        """Adds a row to the sample of that number. `device` is its disk or its interface."""
        self._alike[layout, device].append(len(self._rows))
        self._rows.append(row)
        self._samples.append(sample)
        if len(self._rows) == ROWS_AT_ONCE:
            self._convert()

    def put(self, samples: Index, metrics: Mapping[str, Column], device: str = "") -> None:
        """Adds what has been read from a row of each of those samples."""
        for metric, values in metrics.items():
            self._parts[f"{metric}:{device}" if device else metric].append((samples, values))
        check_size(int(samples[-1]), len(self._parts))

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
        if self._rows:
            words, samples = Words(self._rows), np.array(self._samples)
            for (layout, device), alike in self._alike.items():
                rows = np.array(alike)
                self.put(samples[rows], layout.read(words, rows), device)
        self._rows, self._samples, self._alike = [], [], defaultdict(list)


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
