"""What pages say of the benchmark tools, and of a run's measures and operations."""

from collections.abc import Mapping, Sequence
from typing import Any

from django import template
from django.utils.text import capfirst

from apps.analysis.quantities import measure_words
from apps.formats.tools import tool_titles

register = template.Library()
register.simple_tag(tool_titles)
SHOWN_RANKS = ("avg", "p50", "p90", "p95", "p99", "p99.9", "max")
# Units that serve as the name of their measure.
RATE_NAMES = {name.lower(): name for name in ("TPS", "QPS", "TPM", "QPM", "IOPS", "NOPM", "tpmC")}


@register.filter
def in_words(measures: Mapping[str, Mapping[str, Any]]) -> list[tuple[str, float, str]]:
    """Returns each measure's title, its value and what follows that, in order of name."""
    rows = []
    for name, measure in sorted(measures.items()):
        unit = measure["unit"]
        title, ending = measure_words(name, unit)
        if ending == "/s":  # a count of the same name may stand beside it
            title, ending = f"{title} per second", ""
        elif title.lower().partition(" ")[0] == unit.lower() and unit.lower() in RATE_NAMES:
            title, ending = RATE_NAMES[unit.lower()] + title[len(unit) :], ""
        rows.append((str(capfirst(title)), measure["value"], ending))
    return rows


@register.simple_tag
def operations_table(operations: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Returns the table of a run's operations.

    It omits statements, which have their own table, and a single operation without errors.
    """
    rows = [one for one in operations if not one["is_statement"]]
    return {
        "rows": rows if len(rows) > 1 or any(one["errors"] for one in rows) else [],
        "unit": next(filter(None, (one["throughput_unit"] for one in rows)), None),
        "ranks": [rank for rank in SHOWN_RANKS if any(rank in one["latency_ms"] for one in rows)],
    }
