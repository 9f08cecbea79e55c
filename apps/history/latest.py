"""The newest change in each experiment's history, for the pages outside it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from urllib.parse import urlencode

from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from apps.comparisons.study.steps import line_title, shortened
from apps.history.models import ChangePoint, Scan
from apps.runs.models import Experiment

# The dashboard forgets a regression after this long, reviewed or not.
RECENT = timedelta(days=30)


@dataclass(frozen=True)
class LatestChange:
    experiment: Experiment
    sentence: str
    address: str
    worse: bool


def latest_changes(experiments: Iterable[Experiment]) -> dict[int, LatestChange]:
    """Returns by experiment id its unconfirmed drop, or else its last change point that is not dismissed."""
    ids = [experiment.pk for experiment in experiments]
    points = ChangePoint.objects.filter(experiment__in=ids).exclude(state=ChangePoint.State.DISMISSED)
    found = [*_confirmed(points.order_by("at")), *_unconfirmed(Scan.objects.filter(experiment__in=ids))]
    return {change.experiment.pk: change for change in found}


def open_regressions(limit: int) -> list[LatestChange]:
    """Returns the unconfirmed drops, then the change points for the worse that nobody has reviewed."""
    since = timezone.now() - RECENT
    scans = Scan.objects.filter(experiment__in=Experiment.objects.all(), updated_at__gte=since)
    points = ChangePoint.objects.filter(worse=True, state=ChangePoint.State.NEW, at__gte=since)
    return [*_unconfirmed(scans.order_by("-updated_at")), *_confirmed(points.order_by("-at")[:limit])][:limit]


def _confirmed(points: QuerySet[ChangePoint]) -> Iterator[LatestChange]:
    for point in points.prefetch_related("experiment").defer("cells", "run_ids"):
        sentence = f"{line_title(point.line)} changed at {shortened(point.step)}. {point.summary}"
        yield LatestChange(point.experiment, sentence, point.get_absolute_url(), point.worse)


def _unconfirmed(scans: QuerySet[Scan]) -> Iterator[LatestChange]:
    for scan in scans.exclude(drops={}).prefetch_related("experiment"):
        page = reverse("history", args=[scan.experiment.slug])
        for line, sentence in scan.drops.items():
            yield LatestChange(scan.experiment, sentence, f"{page}?{urlencode({'line': line})}", True)
