"""Finds the stored runs that were read from a part of the same output, while it was still being written."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping
from datetime import datetime

import numpy as np
from django.db.models import Q

from apps.runs.importing.drafts import Draft
from apps.runs.importing.known import Known, load_known, path_keys
from apps.runs.models import Run
from apps.runs.storage.series import load_series

# The start is worked out from the lines' timestamps, and more lines can move it a little.
SAME_START_S = 2
OTHER_START_S = 60


def find_continued(
    drafts: Mapping[int, Draft], slug: str, naming: str, taken: Collection[int | None], live_path: str | None
) -> dict[int, Known]:
    """By the keys of `drafts`. `live_path` is the file of a live run, whose name no other run has."""
    logs = ~Q(tool="table") & (Q(complete=False) | Q(intervals=0))
    partial = Run.objects.filter(logs | Q(tool="table", intervals__gt=1), experiment__slug=slug, error=None)
    by_path: dict[Hashable, list[int]] = defaultdict(list)
    for pk, paths, tool, position in partial.order_by("id").values_list("id", "paths", "tool", "position"):
        for key in path_keys(paths[0], stored=True) if paths else ():
            by_path[tool, position, key].append(pk)
    continued, taken = {}, set(taken)
    for index, draft in drafts.items() if by_path else ():
        new = draft.parsed
        keys = [(new.tool, new.position, key) for path in new.paths for key in path_keys(path, stored=False)]
        for run in load_known("id", {pk for key in keys for pk in by_path.get(key, ())} - taken):
            if _may_be_one(draft, run, naming) and _has_evidence(draft, run, live_path):
                continued[index] = run
                taken.add(run.run_id)
                break
    return continued


def _may_be_one(draft: Draft, run: Known, naming: str) -> bool:
    old, new = run.as_read, draft.as_read
    # What the missing part would have told may have been unknown.
    if any(old[name] not in (None, new[name]) for name in ("concurrency", "batch")):
        return False
    is_named_alike = run.naming == naming or run.path != draft.path or old["variant"] == new["variant"]
    is_same_file = run.path in draft.parsed.paths or run.naming == naming
    return is_named_alike and is_same_file and old["labels"] == new["labels"]


def _has_evidence(draft: Draft, known: Known, live_path: str | None) -> bool:
    """A header is none: the next night's run prints the same, down to a seed that its script fixes."""
    new = draft.parsed
    run = (
        Run.objects.only("complete", "intervals", "throughput", "paths").filter(pk=known.run_id or 0).first()
    )
    if run is None or run.intervals > new.intervals:
        return False
    if run.complete and not run.intervals:
        return run.throughput == new.throughput and len(new.paths) > len(run.paths)
    started_at = known.as_read["started_at"] and datetime.fromisoformat(known.as_read["started_at"])
    apart_s = abs((new.started_at - started_at).total_seconds()) if started_at and new.started_at else None
    if apart_s is not None and apart_s > OTHER_START_S:
        return False
    is_same_start = known.path == live_path or (apart_s is not None and apart_s <= SAME_START_S)
    if new.series is None or not run.intervals:
        return is_same_start
    stored = load_series([run.pk], ["throughput"])[run.pk]["throughput"]
    # The last of several intervals may have been summed from lines that were not all there yet.
    shared = stored[:-1] if len(stored) > 3 and new.intervals > len(stored) else stored
    is_prefix = np.array_equal(shared, new.series["throughput"][: len(shared)], equal_nan=True)
    return is_prefix and (is_same_start or bool((shared > 0).any()))
