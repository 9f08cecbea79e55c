"""Notices runs that count as repeats only because their names leave out where they came from."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

from apps.formats.ordering import natural_key

# Runs that differ in any of these were told apart by whoever uploaded them.
PLACE = ("variant", "workload", "concurrency", "labels", "hosts", "batch")
LISTED_ORIGINS = 4
# Loose files have no origin to name, and nor has an archive whose name was not kept.
UNNAMED = "another upload"


class Named(Protocol):
    @property
    def variant(self) -> str: ...
    @property
    def workload(self) -> str | None: ...
    @property
    def concurrency(self) -> int | None: ...
    @property
    def labels(self) -> Mapping[str, str]: ...
    @property
    def hosts(self) -> Sequence[str]: ...
    @property
    def batch(self) -> str | None: ...


class RunOrigin(NamedTuple):
    """Where a run came from, and what tells it from others."""

    origin: str | None
    names: Hashable
    batch: str | None

    @classmethod
    def of(cls, origin: str | None, run: Named) -> "RunOrigin":
        names = run.variant, run.workload, run.concurrency, frozenset(run.labels.items()), tuple(run.hosts)
        return cls(origin, names, run.batch)

    @property
    def top(self) -> str:
        """Its archive or top folder."""
        return (self.origin or "").partition("/")[0]


def mixed_origins(runs: Sequence[RunOrigin]) -> list[list[str]]:
    """Returns, for each run, the origins of the runs with its names and batch; empty if there is only one."""
    if len({run.origin for run in runs} - {None}) < 2:
        return [[] for _ in runs]
    found = defaultdict(set)
    for run in runs:
        if run.origin is not None:
            found[run.names, run.batch].add(run.origin)
    mixed = {key: sorted(origins, key=natural_key) for key, origins in found.items() if len(origins) > 1}
    return [mixed.get((run.names, run.batch), []) for run in runs]


def pooling_sentence(mixed: Iterable[Sequence[str]]) -> list[str]:
    """Returns a warning that runs from several origins are pooled, or an empty list."""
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
