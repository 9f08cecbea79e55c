"""A table of plain values, which pages show and every export writes."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

from apps.analysis.quantities import number, percent

Style = Literal["text", "number", "ratio", "percent"]
Value = str | float | None


@dataclass(frozen=True)
class Heading:
    title: str
    style: Style = "number"


@dataclass(frozen=True)
class ReportTable:
    name: str
    title: str
    columns: Sequence[Heading]
    rows: Iterable[Sequence[Value]]
    # Part of the answer, and so shown without a click.
    prominent: bool = False
    # Of a figure's table: the series of the legend that each row belongs to.
    series: Sequence[str] = ()

    def without(self, hidden: Collection[str]) -> Self:
        if not (self.series and hidden):
            return self
        kept = [pair for pair in zip(self.rows, self.series, strict=True) if pair[1] not in hidden]
        return replace(self, rows=[row for row, _ in kept], series=[name for _, name in kept])


def texts(*titles: str) -> list[Heading]:
    return [Heading(title, "text") for title in titles]


def numbers(*titles: str) -> list[Heading]:
    return [Heading(title) for title in titles]


def written(value: Value, style: Style) -> str:
    """Formats a value as static/comparisons/figure-table.js does."""
    if value is None:
        return "" if style == "text" else "\N{EN DASH}"
    if isinstance(value, str):
        return value
    if style == "ratio":
        return f"{value:,.2f}\N{MULTIPLICATION SIGN}"
    if style == "percent":
        return percent(value) if value else "0%"
    return number(value) if style == "number" else str(value)
