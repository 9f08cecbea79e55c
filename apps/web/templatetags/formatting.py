"""Template filters for numbers, colours and mappings. A missing number is written as a dash."""

from collections.abc import Callable, Mapping
from typing import Any

from django import template

from apps.analysis import quantities
from apps.analysis.findings.severity import severity_of, stall_flag
from apps.formats.sizes import size_text

register = template.Library()
ABSENT = "\N{EN DASH}"
PALETTE_SIZE = 12  # as in static/common/theme.css


def _or_dash(write: Callable[[float], str]) -> Callable[[Any], str]:
    return lambda value: ABSENT if value in (None, "") else write(value)


FORMATS = {
    "number": _or_dash(quantities.number),
    "exact": _or_dash(lambda value: f"{value:,.10g}"),
    "percent": _or_dash(lambda share: quantities.percent(share) if share else "0%"),
    "seconds": _or_dash(quantities.duration),
    "size": _or_dash(size_text),
    "moment": _or_dash(quantities.moment),
}
for name, write in FORMATS.items():
    register.filter(name, write)
register.filter(severity_of)
register.filter(stall_flag)


@register.filter
def swatch(colour: int) -> str:
    return f"swatch colour-{palette(colour)}"


@register.filter
def palette(colour: int) -> int:
    return colour % PALETTE_SIZE


@register.filter
def item(mapping: Mapping[str, Any], key: str) -> Any:
    return mapping.get(key)


@register.filter
def pairs(mapping: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """Returns the items, sorted by key. A template's `.items` would be fooled by a key of that name."""
    return sorted(mapping.items())
