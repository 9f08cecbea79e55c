"""Finds experiments, and keeps their totals and colours in step with their runs."""

import itertools
from collections.abc import Iterable

from django.db import transaction
from django.db.models import Count, Q, QuerySet

from apps.formats.ordering import natural_key
from apps.runs.models import Experiment


def search(experiments: QuerySet[Experiment], words: str) -> QuerySet[Experiment]:
    for word in words.replace("\0", " ").split()[:10]:
        in_names = Q(slug__icontains=word) | Q(title__icontains=word) | Q(description__icontains=word)
        experiments = experiments.filter(in_names | Q(keywords__contains=word.casefold()))
    return experiments


def half_regrouped() -> QuerySet[Experiment]:
    """Returns the experiments whose runs are being renamed. Nothing may be stored that rests on the names."""
    return Experiment.objects.filter(regroupings__job__isnull=False)


def lock_experiments(experiment_ids: Iterable[int]) -> list[Experiment]:
    """Locks the experiments until the transaction ends, and returns them.

    To avoid deadlocks, they are locked in the order of their ids, and before any run.
    """
    return list(Experiment.objects.select_for_update().filter(pk__in=set(experiment_ids)).order_by("id"))


@transaction.atomic
def refresh_totals(experiment_ids: Iterable[int]) -> None:
    """Recounts the experiments' runs and stalls, and updates their tools, colours and keywords."""
    for experiment in lock_experiments(experiment_ids):
        groups = list(
            experiment.runs.values("variant", "tool").annotate(
                runs=Count("id"),
                hit=Count("id", filter=Q(stalled=True, excluded=None)),
                minor=Count("id", filter=Q(stalled=True, excluded=None, stability__severity="minor")),
            )
        )
        experiment.run_count = sum(group["runs"] for group in groups)
        experiment.stalled_run_count = sum(group["hit"] for group in groups)
        experiment.minor_stall_run_count = sum(group["minor"] for group in groups)
        experiment.tools = sorted({group["tool"] for group in groups})
        experiment.colours = _assign_colours(experiment.colours, {group["variant"] for group in groups})
        experiment.keywords = " ".join([*experiment.tools, *experiment.colours]).casefold()
        experiment.save()


def _assign_colours(before: dict[str, int], variants: set[str]) -> dict[str, int]:
    """Returns each variant's colour: the one that it had, or else the first that is free."""
    colours = {variant: colour for variant, colour in before.items() if variant in variants}
    taken = set(colours.values())
    free = (colour for colour in itertools.count() if colour not in taken)
    return colours | dict(zip(sorted(variants - set(colours), key=natural_key), free, strict=False))
