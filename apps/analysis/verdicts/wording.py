"""A cell of a verdict as text, the same on the page and in every report. Takes the API's own fields."""

from collections.abc import Mapping
from typing import Any

from apps.analysis import quantities as say

Cell = Mapping[str, Any]


def signed(ratio: float) -> str:
    if ratio >= 3:
        return f"{say.number(ratio, 2)}\N{MULTIPLICATION SIGN}"
    return f"{ratio - 1:+.1%}".replace("-0.0%", "+0.0%")


def change(cell: Cell) -> str:
    """A ratio to zero would be an artefact, so a count is given as it is."""
    if cell["basis"] != "counts":
        return signed(cell["ratio"])
    return figure(cell, "contender")


def interval(cell: Cell) -> str:
    if cell["basis"] == "counts":
        return f"against {figure(cell, 'baseline')}"
    return f"{signed(cell['ci_low'])} to {signed(cell['ci_high'])}"


def figure(cell: Cell, side: str) -> str:
    if cell["basis"] == "counts" and not cell[side]:
        return "none"
    return f"{say.number(cell[side])}{'' if cell['unit'] == '%' else ' '}{cell['unit']}".strip()
