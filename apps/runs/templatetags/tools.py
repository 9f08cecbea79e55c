"""What pages say of the benchmark tools, and of a run's operations."""

from collections.abc import Mapping, Sequence
from typing import Any

from django import template

from apps.formats.tools import tool_titles

register = template.Library()
register.simple_tag(tool_titles)
SHOWN_RANKS = ("avg", "p50", "p90", "p95", "p99", "p99.9", "max")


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
