"""Each experiment's conclusion as its page first shows it, kept for the list of experiments."""

import logging
import time
from collections.abc import Iterable, Sequence

from django.db import transaction
from django.db.models import F, QuerySet

from apps.comparisons.models import KeptConclusion
from apps.comparisons.study.study import Study
from apps.comparisons.thumbnail import thumbnail
from apps.comparisons.verdicts.page import verdict_of
from apps.formats.disclosure.audience import Audience
from apps.runs.experiments import lock_experiments
from apps.runs.models import Experiment

logger = logging.getLogger(__name__)

# Raise it when a change alters what conclusions say, so that the kept ones are drawn again.
CONCLUSION_VERSION = 6
# What a request works out itself; the sweep does the rest.
REQUEST_BUDGET_S = 1
MAX_RUNS = 2000


def conclusions_of(experiments: Sequence[Experiment]) -> dict[int, KeptConclusion]:
    """Returns the conclusions that are up to date, by experiment id, after a short try at the others.

    Load the experiments with `select_related("conclusion")`.
    """
    known = {one.pk: one.conclusion for one in experiments if _has_current_conclusion(one)}
    if len(known) == len(experiments):
        return known
    listed = Experiment.objects.filter(pk__in=[experiment.pk for experiment in experiments])
    catch_up(outdated(listed).filter(run_count__lte=MAX_RUNS).order_by("-updated_at"), REQUEST_BUDGET_S)
    current = KeptConclusion.objects.filter(experiment__in=listed, updated_at=F("experiment__updated_at"))
    return {kept.experiment_id: kept for kept in current}


def _has_current_conclusion(experiment: Experiment) -> bool:
    kept = getattr(experiment, "conclusion", None)
    return kept is not None and (kept.updated_at, kept.version) == (experiment.updated_at, CONCLUSION_VERSION)


def outdated(experiments: QuerySet[Experiment]) -> QuerySet[Experiment]:
    return experiments.exclude(conclusion__updated_at=F("updated_at"), conclusion__version=CONCLUSION_VERSION)


def catch_up(experiments: Iterable[Experiment], budget_s: float) -> None:
    """Works out and stores the experiments' conclusions, until the time is used up."""
    deadline = time.monotonic() + budget_s
    for experiment in experiments:
        if time.monotonic() > deadline:
            return
        values = {
            "updated_at": experiment.updated_at,
            "version": CONCLUSION_VERSION,
            "sentence": "",
            "chart": {},
        }
        try:
            study = Study(experiment, {}, Audience.VIEWER)
            if found := verdict_of(study)[0]:
                values |= {"sentence": found.sentence, "chart": thumbnail(study, found)}
        except Exception:
            # One experiment must cost neither the list nor the others their conclusions.
            logger.exception("No conclusion could be drawn on %s", experiment.slug)
        with transaction.atomic():
            if lock_experiments([experiment.pk]):
                KeptConclusion.objects.update_or_create(experiment=experiment, defaults=values)
