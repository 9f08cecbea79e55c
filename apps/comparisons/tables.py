"""A table of plain values, which pages show and every export writes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from apps.analysis import quantities as say

Style = Literal["text", "number", "ratio", "percent"]
Value = str | float | None


@dataclass(frozen=True)
class Heading:
    title: str
    style: Style = "number"


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    columns: Sequence[Heading]
    rows: Iterable[Sequence[Value]]
    # Part of the answer, and so shown without a click.
    prominent: bool = False


def texts(*titles: str) -> list[Heading]:
    return [Heading(title, "text") for title in titles]


def numbers(*titles: str) -> list[Heading]:
    return [Heading(title) for title in titles]


def written(value: Value, style: Style) -> str:
    """As static/comparisons/figure-table.js writes it."""
    if value is None:
        return "" if style == "text" else "\N{EN DASH}"
    if isinstance(value, str):
        return value
    if style == "ratio":
        return f"{value:,.2f}\N{MULTIPLICATION SIGN}"
    if style == "percent":
        return say.percent(value) if value else "0%"
    return say.number(value) if style == "number" else str(value)
