"""Parses labels as users type them: `key=value`."""

from collections.abc import Iterable


def parse_labels(pairs: Iterable[str]) -> dict[str, str]:
    labels: dict[str, str] = {}
    for pair in pairs:
        key, equals, value = (part.strip() for part in pair.partition("="))
        if not key or not equals:
            raise ValueError(f"A label is written key=value, which {pair!r} is not.")
        if labels.setdefault(key, value) != value:
            raise ValueError(f"The label {key!r} is given twice, with different values.")
    return labels
