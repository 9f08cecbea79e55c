"""Notices runs that count as repeats only because their names leave out where they came from."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from apps.formats.ordering import natural_key

# Runs that differ in any of these were told apart by whoever uploaded them.
PLACE = ("variant", "workload", "concurrency", "labels", "hosts", "batch")
LISTED_ORIGINS = 4
# Loose files have no origin to name, and nor has an archive whose name was not kept.
UNNAMED = "another upload"


def place_of(run: Mapping[str, Any], names: Sequence[str] = PLACE) -> str:
    return json.dumps([run[name] for name in names], sort_keys=True)


def mixed_origins(runs: Sequence[Mapping[str, Any]]) -> list[list[str]]:
    """For each run, the origins of those that nothing else tells from it; empty if that is one origin."""
    if len({run["origin"] for run in runs} - {None}) < 2:
        return [[] for _ in runs]
    places = [place_of(run) for run in runs]
    found = defaultdict(set)
    for run, place in zip(runs, places, strict=True):
        if run["origin"] is not None:
            found[place].add(run["origin"])
    mixed = {place: sorted(origins, key=natural_key) for place, origins in found.items() if len(origins) > 1}
    return [mixed.get(place, []) for place in places]


def pooling_sentence(mixed: Iterable[Sequence[str]]) -> list[str]:
    """One sentence, or none."""
    origins = sorted(
        {origin for some in mixed for origin in some}, key=lambda one: (not one, natural_key(one))
    )
    if not origins:
        return []
    names = [origin or UNNAMED for origin in origins[:LISTED_ORIGINS]]
    names += [f"{len(origins) - len(names):,} more"] if origins[LISTED_ORIGINS:] else []
    return [
        f"Runs from {', '.join(names[:-1])} and {names[-1]} have the same names, and are pooled as repeats. "
        "If they are different set-ups, give them different variants in the table of runs."
    ]
