"""Caches what a large experiment's page computes, in this process, until the experiment changes."""

import threading
from collections.abc import Callable, Hashable
from typing import Any

from apps.comparisons.study.study import Study

# A smaller experiment is computed in well under a second.
MIN_RUNS = 500
MAX_PAGES = 16

_pages: dict[Hashable, dict[str, Any]] = {}
_lock = threading.Lock()


def cached(study: Study, address: str, compute: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """Returns the result of `compute`, cached by URL and audience. Callers must not change it."""
    experiment = study.experiment
    if experiment.run_count < MIN_RUNS:
        return compute()
    # Every change to a run moves `updated_at`. Dismissing a change point moves the baseline without it.
    key = (experiment.pk, experiment.updated_at, frozenset(study.dismissed), study.screen.audience, address)
    with _lock:
        found = _pages.pop(key, None)
    found = found or compute()
    with _lock:
        _pages[key] = found
        if len(_pages) > MAX_PAGES:
            del _pages[next(iter(_pages))]
    return found
