"""Finds each run of an upload again among those that a newer parser reads in its files."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import NamedTuple

from apps.runs.importing.drafts import RunDraft, UploadEntry
from apps.runs.importing.placements import RunPlacement


class _Clues(NamedTuple):
    path: str
    digest: str
    names: Hashable
    # Its place in its file, and how many runs that has. A newly understood run shifts the others.
    position: tuple[str, int, int]


KEYS: tuple[Callable[[_Clues], Hashable], ...] = (
    lambda run: (run.digest, run.names),
    lambda run: run.digest,
    lambda run: run.position,
    lambda run: run.names,
)


def pair(
    drafts: Sequence[RunDraft], entries: Sequence[UploadEntry], as_read: Mapping[int | None, RunPlacement]
) -> tuple[dict[int, UploadEntry], list[UploadEntry]]:
    """Returns each draft's entry of the last import, and the entries left over. `as_read` is by run id."""
    new = _clues([draft.entry(None) for draft in drafts], [draft.as_read for draft in drafts])
    old = _clues(entries, [as_read.get(entry["run_id"]) for entry in entries])
    paired: dict[int, int] = {}
    for key in KEYS:
        waiting, taken = defaultdict(list), set(paired.values())
        for at in reversed(range(len(old))):
            if at not in taken:
                waiting[old[at].path, key(old[at])].append(at)
        for index, clues in enumerate(new):
            if index not in paired and (candidates := waiting[clues.path, key(clues)]):
                paired[index] = candidates.pop()
    taken = set(paired.values())
    left = [entry for at, entry in enumerate(entries) if at not in taken]
    return {index: entries[at] for index, at in paired.items()}, left


def _clues(entries: Sequence[UploadEntry], placements: Sequence[RunPlacement | None]) -> list[_Clues]:
    counts = Counter(entry["path"] for entry in entries)
    return [
        _Clues(
            entry["path"],
            entry["digest"],
            _names(placement) if placement else None,
            (entry["tool"], entry["position"], counts[entry["path"]]),
        )
        for entry, placement in zip(entries, placements, strict=True)
    ]


def _names(placement: RunPlacement) -> Hashable:
    return placement.own_name, placement.workload, placement.concurrency, frozenset(placement.labels.items())
