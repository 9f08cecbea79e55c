"""A cell of a verdict as text, the same on the page and in every report. Takes the API's own fields."""

from collections.abc import Mapping
from typing import Any

from apps.analysis import quantities

Cell = Mapping[str, Any]


TIMES_FROM = 3


def signed(ratio: float, as_times: bool = False) -> str:
    if ratio >= TIMES_FROM or as_times:
        return f"{quantities.number(ratio, 2)}\N{MULTIPLICATION SIGN}"
    return f"{ratio - 1:+.1%}".replace("-0.0%", "+0.0%")


def is_count(cell: Cell) -> bool:
    return cell["basis"] == "counts" or cell["ci_low"] is None


def change(cell: Cell) -> str:
    """Returns the change as text. A count is given as it is, since a ratio to zero means nothing."""
    return side_value(cell, "contender") if is_count(cell) else signed(cell["ratio"])


def interval(cell: Cell) -> str:
    if is_count(cell):
        return f"against {side_value(cell, 'baseline')}"
    return " to ".join(signed(cell[end], cell["ci_high"] >= TIMES_FROM) for end in ("ci_low", "ci_high"))


def side_value(cell: Cell, side: str) -> str:
    if cell["basis"] == "counts" and not cell[side]:
        return "none"
    return f"{quantities.number(cell[side])}{'' if cell['unit'] == '%' else ' '}{cell['unit']}".strip()
