"""Names the lines of a history (a variant on a branch) and their steps (a commit, batch or day)."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # a model imports this module, and every command would wait for the readers to load
    from apps.comparisons.study.results import StudyRun

SHORT_COMMIT = 10
MIN_PREFIX_CHARS = 7


def step_of(run: StudyRun) -> str:
    return run.step


def line_of(run: StudyRun) -> str:
    """Returns the history line that a run belongs to, written as the side of a verdict."""
    commit, branch = run.commit, run.labels.get("branch")
    if not branch:
        return run.variant
    # A variant that is named after its commit has no history of its own.
    is_commit = commit and commit[:MIN_PREFIX_CHARS] in run.variant
    return f"branch={branch}" if is_commit else f"variant={run.variant},branch={branch}"


def line_title(line: str) -> str:
    found = re.fullmatch("variant=(.*),branch=(.*)", line)
    return line if not found else found[1] if found[1] == found[2] else f"{found[1]} on {found[2]}"


def shortened(step: str) -> str:
    """Abbreviates a full commit hash, and leaves any other step as it is."""
    is_hash = len(step) >= 32 and all(character in "0123456789abcdef" for character in step)
    return step[:SHORT_COMMIT] if is_hash else step
