"""Hides the fields of a run that an audience may not see."""

from copy import copy

from apps.formats.disclosure.screen import Screen
from apps.runs.models import Run


def screened(run: Run, screen: Screen) -> Run:
    """Returns the run as the audience may see it. It is a copy, so that hidden fields cannot be saved."""
    if screen.shows_all:
        return run
    shown = copy(run)
    vars(shown).update(screen.run_fields(vars(run)))
    return shown
