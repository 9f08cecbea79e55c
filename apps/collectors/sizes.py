"""Keeps the number of size metrics bounded on a server with very many tables."""

import heapq
from collections.abc import Mapping

MAX_SCHEMAS = 50
MAX_TABLES = 20


def largest(sizes: Mapping[str, float], count: int) -> list[str]:
    """Returns the names of the largest. Ties go by name, so that the same ones are kept from poll to poll."""
    return heapq.nsmallest(count, sizes, key=lambda name: (-sizes[name], name))
