"""Puts runs in order of time. A step is a commit; failing that a batch, and failing that a day."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from datetime import UTC, datetime
from typing import TypeVar

from apps.runs.models import Run

COMMIT = "commit"
SHORT_COMMIT = 10
SHORTEST_PREFIX = 7
Key = TypeVar("Key", bound=Hashable)


def time_of(run: Run) -> datetime:
    return run.started_at or run.created_at


def in_order(runs: Iterable[Run]) -> list[Run]:
    return sorted(runs, key=lambda run: (time_of(run), run.pk))


def commit_of(run: Run) -> str | None:
    return run.labels.get(COMMIT) or None


def step_of(run: Run) -> str:
    return commit_of(run) or run.batch or time_of(run).astimezone(UTC).date().isoformat()


def line_of(run: Run) -> str:
    """What a run is one result of, over time, written as the side of a verdict."""
    commit, branch = commit_of(run), run.labels.get("branch")
    if not branch:
        return run.variant
    # A variant that is named after its commit has no history of its own.
    is_commit = commit and commit[:SHORTEST_PREFIX] in run.variant
    return f"branch={branch}" if is_commit else f"variant={run.variant},branch={branch}"


def line_title(line: str) -> str:
    found = re.fullmatch("variant=(.*),branch=(.*)", line)
    return line if not found else found[1] if found[1] == found[2] else f"{found[1]} on {found[2]}"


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
