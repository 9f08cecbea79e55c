"""Hands an experiment's naming to the readers, and keeps what an import has added to it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from apps.formats.design.memory import NamingMemory
from apps.formats.options import ReadOptions
from apps.runs.importing.fields import experiment_slug, read_options
from apps.runs.models import Experiment, Run, Upload


class NamingConflict(Exception):
    """Another upload has given a name a different meaning, so this one has to be named again."""


def naming_options(fields: Mapping[str, Any]) -> tuple[ReadOptions, Experiment | None]:
    """Returns the upload's read options with its experiment's naming, and that experiment if it exists."""
    options = read_options(fields)
    experiment = Experiment.objects.filter(slug=experiment_slug(fields)).first()
    if experiment is None:
        return options, None
    return replace(options, naming=_naming_of(experiment), variants=set(experiment.colours)), experiment


def remember(experiment: Experiment, naming: Mapping[str, Any] | None) -> None:
    """Merges an import's naming into the experiment's, or raises NamingConflict.

    Call it with the experiment locked, and before the new runs are shown.
    """
    current = _naming_of(Experiment.objects.only("naming").get(pk=experiment.pk))
    if naming is None or current is None:
        return
    if (merged := NamingMemory.load(naming).merged(NamingMemory.load(current))) is None:
        raise NamingConflict
    Experiment.objects.filter(pk=experiment.pk).update(naming=merged.dump())


def _naming_of(experiment: Experiment) -> Mapping[str, Any] | None:
    """Returns the experiment's naming, which starts afresh if it has no runs, not even in the trash."""
    runs = Run.stored.filter(experiment=experiment).exclude(upload__status__in=Upload.HIDING)
    return experiment.naming if experiment.naming is None or runs.exists() else {}
