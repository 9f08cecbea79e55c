"""Keeps the stored change points in step with the runs, so that each is reviewed and alerted on once."""

import math
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict

from django.db import transaction
from django.db.models import F, QuerySet

from apps.analysis.verdicts.recent import MAX_CUT_DRIFT
from apps.comparisons.grouping import grouped
from apps.comparisons.study.results import StudyRun
from apps.comparisons.study.steps import step_of
from apps.comparisons.study.study import Study
from apps.formats.disclosure.audience import Audience
from apps.history.models import ChangePoint, Scan
from apps.history.series import LevelChange, Series, lines_of, series_of
from apps.history.wording import size_of, summary, unconfirmed_sentence
from apps.runs.experiments import half_regrouped, lock_experiments
from apps.runs.models import Experiment

SCANNED_FIELDS = ("step", "previous_step", "commit", "at", "summary", "cells", "run_ids")


def unscanned() -> QuerySet[Experiment]:
    return Experiment.objects.exclude(scan__updated_at=F("updated_at")).exclude(pk__in=half_regrouped())


def catch_up(experiments: QuerySet[Experiment], budget_s: float) -> None:
    """Scans those of `experiments` that have changed, for about `budget_s`."""
    deadline = time.monotonic() + budget_s
    for experiment in (experiments & unscanned()).order_by("updated_at"):
        scan(experiment)
        if time.monotonic() > deadline:
            return


def scan(experiment: Experiment) -> None:
    # What is found is stored for every reader, and sent in alerts.
    study = Study(experiment, {}, Audience.VIEWER)
    lines = {name: grouped(runs, step_of) for name, runs in lines_of(study).items()}
    series = {
        name: series_of([run for runs in steps.values() for run in runs]) for name, steps in lines.items()
    }
    found = [point for name in lines for point in _change_points(experiment, name, lines[name], series[name])]
    drops = {name: sentence for name in lines if (sentence := unconfirmed_sentence(name, series[name]))}
    with transaction.atomic():
        # If its runs have changed meanwhile, it gets another turn.
        if [locked.updated_at for locked in lock_experiments([experiment.pk])] == [experiment.updated_at]:
            positions = {(name, step): at for name, steps in lines.items() for at, step in enumerate(steps)}
            _store(found, list(experiment.change_points.all()), positions)
            Scan.objects.update_or_create(
                experiment=experiment, defaults={"updated_at": experiment.updated_at, "drops": drops}
            )


def _change_points(
    experiment: Experiment, line: str, steps: Mapping[str, list[StudyRun]], every: Sequence[Series]
) -> Iterator[ChangePoint]:
    """Yields one change point for each group of cells that change together.

    Noise may put a cell's change a step or two away from the others.
    """
    positions = {step: at for at, step in enumerate(steps)}
    at_step = defaultdict(list)
    for series in every:
        for change in series.changes:
            at_step[change.step].append(change)
    leaders: dict[str, list[LevelChange]] = {}
    for step in sorted(at_step, key=lambda step: -sum(map(size_of, at_step[step]))):
        near = (
            leader
            for leader, changes in leaders.items()
            if abs(positions[leader] - positions[step]) <= MAX_CUT_DRIFT
            and _belong_together(changes, at_step[step])
        )
        leaders.setdefault(next(near, step), []).extend(at_step[step])
    for step in sorted(leaders, key=positions.__getitem__):
        changes, first = leaders[step], steps[step][0]
        yield ChangePoint(
            experiment=experiment,
            line=line,
            step=step,
            previous_step=min((one.previous_step for one in at_step[step]), key=positions.__getitem__),
            commit=first.commit,
            at=first.at,
            worse=any(change.worse for change in changes),
            summary=summary(changes),
            cells=[asdict(change) for change in changes],
            run_ids=[run.pk for run in steps[step]],
        )


def _belong_together(some: Sequence[LevelChange], others: Sequence[LevelChange]) -> bool:
    """Returns whether two groups of changes go the same way and are in different series."""
    series, more = ({(change.place, change.measure) for change in changes} for changes in (some, others))
    return not series & more and len({change.worse for change in (*some, *others)}) == 1


def _store(
    found: Sequence[ChangePoint], stored: Sequence[ChangePoint], positions: Mapping[tuple[str, str], int]
) -> None:
    """Updates the stored change points to those found. Reviewed ones are neither moved nor deleted."""

    def distance(new: ChangePoint, old: ChangePoint) -> float:
        if new.line != old.line or (new.worse != old.worse and new.step != old.step):
            return math.inf
        return abs(positions[new.line, new.step] - positions.get((old.line, old.step), math.inf))

    fresh, unmatched = dict(enumerate(found)), dict(enumerate(stored))
    pairs = (
        (distance(new, old), at, old_at) for at, new in fresh.items() for old_at, old in unmatched.items()
    )
    for _, at, old_at in sorted(pair for pair in pairs if pair[0] <= MAX_CUT_DRIFT):
        if at in fresh and old_at in unmatched:
            new, old = fresh.pop(at), unmatched.pop(old_at)
            # A review names a commit, so the change stays where it was reviewed.
            if old.state == ChangePoint.State.NEW or old.step == new.step:
                values = {name: getattr(new, name) for name in (*SCANNED_FIELDS, "worse")}
                ChangePoint.objects.filter(pk=old.pk).update(**values)
    ChangePoint.objects.bulk_create(fresh.values())
    ChangePoint.objects.filter(
        pk__in=[old.pk for old in unmatched.values()], state=ChangePoint.State.NEW
    ).delete()
