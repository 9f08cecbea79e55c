"""A figure and its parts. The page, the API and the exports all show this, and compute nothing more."""

from dataclasses import dataclass, field
from typing import Any, Literal

from apps.analysis.arrays.boxes import Box
from apps.comparisons.study.usable import LeftOut
from apps.comparisons.tables import ReportTable

MAX_PANELS = 48


class NothingToDrawError(Exception):
    """The view has nothing to draw. The message says why, and what to do instead."""


@dataclass(frozen=True)
class LegendEntry:
    """An entry of the legend."""

    name: str
    # A place in the palette; None for the colour of text.
    colour: int | None
    dash: int = 0
    # False for the one series of a figure whose runs are not split into series.
    is_named: bool = True


@dataclass(frozen=True)
class Axis:
    title: str
    scale: Literal["category", "linear", "log"] = "linear"
    style: Literal["number", "ratio", "percent"] = "number"
    # The values that occur, and on a number line where they lie.
    labels: list[str] = field(default_factory=list)
    positions: list[float] = field(default_factory=list)
    # Axes with the same name here are drawn to one scale.
    shared: str = ""


@dataclass(frozen=True)
class ChartPoint:
    label: str
    y: float
    x: float | None = None
    # The range of the repeats.
    low: float | None = None
    high: float | None = None
    # In the measure's own unit, where `y` is relative.
    absolute: float | None = None
    run_ids: list[int] = field(default_factory=list)
    values: list[float] = field(default_factory=list)
    box: Box | None = None
    # From 0 to 1, darker for better; where `y` is relative, from -1 to 1.
    heat: float | None = None
    colour: int | None = None
    marked: bool = False


@dataclass(frozen=True)
class ShadedSpan:
    kind: str
    start: float
    end: float


@dataclass(frozen=True)
class ChartTrace:
    """One series in a panel: `points` for whole runs, or `columns` (x, y, low, high) for intervals."""

    series: str
    points: list[ChartPoint] = field(default_factory=list)
    columns: dict[str, Any] = field(default_factory=dict)
    run_ids: list[int] = field(default_factory=list)
    spans: list[ShadedSpan] = field(default_factory=list)
    start: float = 0.0
    # Its means over equal stretches (x and y), where dense lines would hide each other.
    trend: dict[str, Any] | None = None


@dataclass(frozen=True)
class Guide:
    """A level to read the values against."""

    y: float
    label: str = ""


@dataclass(frozen=True)
class Panel:
    title: str
    x: Axis
    y: Axis
    traces: list[ChartTrace]
    guides: list[Guide] = field(default_factory=list)


@dataclass(frozen=True)
class Choice:
    value: str
    title: str


@dataclass
class Figure:
    chart: str
    # The view with its defaults filled in, and what else each part of it could be.
    view: dict[str, list[str]] = field(default_factory=dict)
    choices: dict[str, list[Choice]] = field(default_factory=dict)
    title: str = ""
    caption: list[str] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    legend: list[LegendEntry] = field(default_factory=list)
    # The series of the legend that are switched off.
    hidden: list[str] = field(default_factory=list)
    panels: list[Panel] = field(default_factory=list)
    # The places of the panels to open with, where these are not the first.
    first_panels: list[int] = field(default_factory=list)
    tables: list[ReportTable] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)  # the same, in words
    # Why there is nothing to draw.
    empty: str | None = None


def capitalised(text: str) -> str:
    """Capitalises the first word, unless it is a name such as `p95` or `innodb_x`."""
    return text[:1].upper() + text[1:] if text.partition(" ")[0].replace("-", "").isalpha() else text
