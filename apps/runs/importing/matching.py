"""Finds the stored runs that drafts repeat or continue."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from apps.runs.importing.drafts import Draft, current_placement
from apps.runs.models import Run
from apps.runs.storage.series import load_series

IDS_PER_QUERY = 900  # older SQLite allows 999 parameters


class StoredTwins:
    """The stored runs that have the same results as some draft."""

    def __init__(self, drafts: Sequence[Draft]) -> None:
        self._by_digest: dict[str, list[Run]] = defaultdict(list)
        digests = sorted({draft.digest for draft in drafts})
        runs = (
            Run.objects.select_related("experiment")
            .defer("findings", "histogram", "statements")
            .order_by("id")
        )
        for start in range(0, len(digests), IDS_PER_QUERY):
            for run in runs.filter(digest__in=digests[start : start + IDS_PER_QUERY]):
                self.add(run)

    def add(self, run: Run) -> None:
        self._by_digest[run.digest].append(run)

    def same_run(self, draft: Draft) -> Run | None:
        """The one that was imported with the draft's fields, or has been edited to have them."""
        wanted = draft.values["as_read"]
        twins = self._by_digest[draft.digest]
        return next((run for run in twins if wanted in (run.as_read, current_placement(run))), None)

    def copy_warning(self, draft: Draft) -> list[str]:
        """A log stored twice under different fields could pass for a repeat."""
        if draft.parsed.tool == "table" or not draft.parsed.throughput:
            return []
        slug = draft.values["as_read"]["experiment"]
        twins = [run for run in self._by_digest[draft.digest] if run.experiment.slug == slug]
        return [f"The same output is also stored as run {run.pk}, with other fields." for run in twins[:1]]


def find_continued(drafts: Sequence[Draft], slug: str, taken: set[int]) -> dict[int, Run]:
    """For each index into `drafts`, the stored run that was read from a part of the same output.

    That happens when a folder is uploaded while a benchmark is still writing to it.
    """
    partial = Run.objects.filter(experiment__slug=slug, error=None).exclude(tool="table")
    partial = partial.filter(complete=False) | partial.filter(intervals=0)
    by_path = defaultdict(list)
    for run in partial.select_related("experiment").order_by("id"):
        by_path[run.paths[0]].append(run)
    continued, taken = {}, set(taken)
    for index, draft in enumerate(drafts):
        candidates = (run for path in draft.parsed.paths for run in by_path[path] if run.pk not in taken)
        if earlier := next((run for run in candidates if _continues(draft, run)), None):
            continued[index] = earlier
            taken.add(earlier.pk)
    return continued


def _continues(draft: Draft, run: Run) -> bool:
    new, place = draft.parsed, draft.values["as_read"]
    if run.tool != new.tool or run.position != new.position or run.intervals > new.intervals:
        return False
    # What the missing part would have told may have been unknown.
    if any(run.as_read[name] not in (None, place[name]) for name in ("concurrency", "started_at", "batch")):
        return False
    if run.as_read["labels"] != place["labels"] or (
        run.paths[0] == new.paths[0] and run.as_read["variant"] != new.variant
    ):
        return False
    if run.complete:
        return run.throughput == new.throughput and len(new.paths) > len(run.paths)
    if new.series is None or not run.intervals:
        return True
    stored = load_series([run.pk], ["throughput"])[run.pk]["throughput"]
    return np.array_equal(stored, new.series["throughput"][: len(stored)], equal_nan=True)
