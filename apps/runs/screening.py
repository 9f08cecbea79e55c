"""A stored run as one audience may see it."""

from copy import copy

from apps.formats.disclosure.screen import Screen
from apps.runs.models import Run


def screened(run: Run, screen: Screen) -> Run:
    """A copy, so that what was hidden cannot be saved over the run."""
    if screen.shows_all:
        return run
    shown = copy(run)
    vars(shown).update(screen.run_fields(vars(run)))
    return shown
