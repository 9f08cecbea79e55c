"""Puts runs in order of time. A step is a commit; failing that a batch, and failing that a day."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from datetime import UTC, datetime
from typing import TypeVar

from apps.runs.models import Run

COMMIT = "commit"
SHORT_COMMIT = 10
Key = TypeVar("Key", bound=Hashable)


def time_of(run: Run) -> datetime:
    return run.started_at or run.created_at


def in_order(runs: Iterable[Run]) -> list[Run]:
    return sorted(runs, key=lambda run: (time_of(run), run.pk))


def commit_of(run: Run) -> str | None:
    return run.labels.get(COMMIT) or None


def step_of(run: Run) -> str:
    return commit_of(run) or run.batch or time_of(run).astimezone(UTC).date().isoformat()


def grouped(runs: Iterable[Run], key: Callable[[Run], Key]) -> dict[Key, list[Run]]:
    """In the order of each group's first run."""
    groups = defaultdict(list)
    for run in runs:
        groups[key(run)].append(run)
    return dict(groups)


def shortened(step: str) -> str:
    """A full hash, as people write it."""
    is_hash = len(step) >= 32 and all(character in "0123456789abcdef" for character in step)
    return step[:SHORT_COMMIT] if is_hash else step
