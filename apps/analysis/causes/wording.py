"""Formats a metric's values for the sentences of evidence."""

from collections.abc import Callable

from apps.analysis.causes.contrast import MetricChange
from apps.analysis.quantities import number
from apps.formats.sizes import size_text

MIB = 2**20


def size(count: float) -> str:
    return size_text(count, digits=2)


def amount(value: float) -> str:
    return number(round(value, 2), 2) if value < 10 else f"{value:,.0f}"


def pct(value: float) -> str:
    """Formats a percentage, capped at 100: shares of time can pass it by a tick."""
    return f"{min(value, 100):.0f}%"


def speed(bytes_per_s: float) -> str:
    return f"{size(bytes_per_s)}/s"


def milliseconds(value: float) -> str:
    return f"{amount(value)} ms"


def against(change: MetricChange, spell: Callable[[float], str] = amount, unit: str = "") -> str:
    """Formats a change, such as "80% busy (usually 20%)"."""
    return f"{spell(change.level)}{unit and ' '}{unit} (usually {spell(change.usual)})"
