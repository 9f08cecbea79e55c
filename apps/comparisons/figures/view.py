"""The view that was asked for. Whatever is left empty gets the default that suits the runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

CHARTS = ("lines", "bars", "boxes", "table", "tradeoff", "distribution", "time")
SHOWS = ("value", "ratio", "speedup", "efficiency")


@dataclass(frozen=True)
class View:
    chart: str = ""
    measure: Sequence[str] = ()
    x: str = ""
    series: str = ""
    facet: Sequence[str] = ()
    show: str = ""
    base: Sequence[tuple[str, str]] = ()
    pool: Sequence[str] = ()
    over: str = ""
    x_scale: str = ""
    y_scale: str = ""
    y_axes: str = ""
    # Names in the legend. None leaves it to the figure.
    hide: Sequence[str] | None = None
    target: float | None = None
    limit_ms: float | None = None
    # Over time only.
    runs: Sequence[int] | None = None
    repeats: str = ""
    # For each line. None keeps every interval.
    points: int | None = 2000
    start: float | None = None
    end: float | None = None

    @classmethod
    def of(cls, query: Mapping[str, Any]) -> Self:
        return cls(**{field.name: query[field.name] for field in fields(cls) if field.name in query})
