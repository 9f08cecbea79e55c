"""For each cell of the contender, the runs that it is held against."""

import math
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from apps.analysis.verdicts.noise import logs, mean
from apps.analysis.verdicts.recent import REMEMBERED, baseline_start, cuts_in
from apps.comparisons.grouping import grouped
from apps.comparisons.verdicts.figures import Gauge, usual_measures
from apps.comparisons.verdicts.places import (
    Place,
    differing,
    is_axis,
    partly_shared_labels,
    picked,
    place_of,
    setup_with,
    shared_labels,
    traits_of,
)
from apps.comparisons.verdicts.results import Result
from apps.comparisons.verdicts.sides import Sides
from apps.comparisons.verdicts.steps import line_of, step_of

# Runs on fewer days than this are one study, and no history.
FEWEST_DAYS = 4
EARLIER_RUNS = 100
ENOUGH_BATCHES = 5


@dataclass
class Pairing:
    """One cell. Its runs are usable, and in order of time."""

    place: Place
    contender: list[Result]
    candidates: list[Result]
    line: list[Result]
    # Of any variant, the contender's own runs included.
    everyone: list[Result]
    baseline_is_named: bool
    measure: str | None
    # The lines and steps of change points that someone has dismissed.
    dismissed: Collection[tuple[str, str]]
    unlike: Sequence[str] = ()
    pooled_labels: Sequence[str] = ()

    @cached_property
    def steps(self) -> dict[str, list[Result]]:
        return dict(list(grouped(self.line, step_of).items())[-REMEMBERED:])

    @cached_property
    def has_history(self) -> bool:
        return len(self.steps) >= (2 if self.line and self.line[-1].commit else FEWEST_DAYS)

    def batch_of(self, run: Result) -> Hashable:
        """Where no batch is named, the runs of a commit or a night have still shared their luck."""
        return run.batch or (("step", run.step) if self.has_history else None)

    @cached_property
    def partners(self) -> list[Result]:
        """The baseline's runs in the contender's batches."""
        batches = set(map(self.batch_of, self.contender))
        found = [run for run in self.candidates if self.batch_of(run) in batches]
        return [run for run in found if run.commit == found[-1].commit]

    @property
    def is_paired(self) -> bool:
        """By a named batch, and not just for want of one."""
        return any(run.batch for run in self.partners)

    @cached_property
    def cuts(self) -> list[int]:
        dismissed = [
            at
            for at, (step, runs) in enumerate(self.steps.items())
            if (line_of(runs[0]), step) in self.dismissed
        ]
        cuts: set[int] = set()
        for measure in filter(None, {self.measure, *usual_measures(self.line)}):
            if gauge := Gauge.of(measure, reversed(self.line)):
                results = [list(filter(None, map(gauge.read, runs))) for runs in self.steps.values()]
                if places := [at for at, values in enumerate(results) if values]:
                    levels = [math.exp(mean(logs(results[at]))) for at in places]
                    known = [sum(at < step for at in places) for step in dismissed]
                    found = cuts_in(levels, gauge.resolution(self.place.tool, levels[-1]), known)
                    cuts.update(places[cut] for cut in found)
        return sorted(cuts)

    @cached_property
    def baseline(self) -> list[Result]:
        if self.partners or self.baseline_is_named or not self.candidates:
            return self.partners or self.candidates
        recent = list(self.steps.values())[baseline_start(len(self.steps), self.cuts) :]
        return [run for runs in recent for run in runs]

    @cached_property
    def judged(self) -> list[Result]:
        """The contender's runs, without those that have no partner when others do."""
        batches = set(map(self.batch_of, self.partners))
        return [run for run in self.contender if not batches or self.batch_of(run) in batches]

    @property
    def changed_at(self) -> str | None:
        """The change point at which the baseline begins."""
        if self.partners or self.baseline_is_named or not self.cuts:
            return None
        return (
            list(self.steps)[self.cuts[-1]]
            if baseline_start(len(self.steps), self.cuts) in self.cuts
            else None
        )

    @cached_property
    def repeats(self) -> list[list[Result]]:
        """Groups of other runs that differ by nothing but chance."""
        sides = {run.pk for run in (*self.baseline, *self.judged)}
        others = [run for run in self.everyone if run.pk not in sides][-EARLIER_RUNS:]
        if len({(run.variant, run.batch, run.step) for run in others}) == len(others):
            return []
        return list(grouped(others, lambda run: (run.variant, run.batch, run.step, traits_of(run))).values())

    @cached_property
    def history(self) -> list[list[list[Result]]]:
        """Stretches of batches between which nothing is known to have changed."""
        if self.partners and len(self.baseline) + len(self.judged) > 4:
            return []
        steps = list(self.steps.values())
        stretches = [
            [run for runs in steps[start:end] for run in runs]
            for start, end in pairwise([0, *self.cuts, len(steps)])
        ]
        if len(set(map(self.batch_of, self.line))) < ENOUGH_BATCHES:
            known = {run.pk for run in (*self.line, *self.contender)}
            others = [run for run in self.everyone if run.pk not in known and run.batch][-EARLIER_RUNS:]
            stretches += grouped(others, lambda run: (run.variant, traits_of(run))).values()
        return [list(grouped(runs, self.batch_of).values()) for runs in (*stretches, self.judged)]


def pair(
    sides: Sides, usable: Sequence[Result], measure: str | None, dismissed: Collection[tuple[str, str]]
) -> list[Pairing]:
    """Includes the cells that only one side has."""
    pairings = []
    members = [set(runs) for runs in (sides.contender, sides.candidates, sides.line)]
    for place, runs in grouped(usable, place_of).items():
        contender, candidates, line = ([run for run in runs if run in side] for side in members)
        if contender or candidates:
            whole = Pairing(
                place, contender, candidates, line, runs, sides.baseline_is_named, measure, dismissed
            )
            pairings += _by_setup(whole)
    return sorted(pairings, key=lambda pairing: pairing.place.order)


def _by_setup(whole: Pairing) -> list[Pairing]:
    labels = shared_labels(whole.candidates, whole.contender)
    axes = [name for name in labels if is_axis(name, whole.contender)]
    whole.pooled_labels = [name for name in labels if name not in axes]
    axes += partly_shared_labels(whole.candidates, whole.contender)
    setups = {run.pk: setup_with(axes, run) for run in whole.everyone}
    names = differing([setups[run.pk] for run in (*whole.contender, *whole.candidates)])
    if not names:
        return [whole]
    within = {
        name
        for side in (whole.contender, whole.candidates)
        for name in differing([setups[run.pk] for run in side])
    }
    # What differs only between the sides may be the very thing under test.
    whole.unlike, names = [name for name in names if name not in within], sorted(within)
    traits = {pk: picked(setup, names) for pk, setup in setups.items()}

    def part(setup: tuple[tuple[str, str], ...]) -> Pairing:
        contender, candidates, line, everyone = (
            [run for run in runs if traits[run.pk] == setup]
            for runs in (whole.contender, whole.candidates, whole.line, whole.everyone)
        )
        place = whole.place._replace(traits=setup)
        return replace(
            whole, place=place, contender=contender, candidates=candidates, line=line, everyone=everyone
        )

    return [part(setup) for setup in {traits[run.pk] for run in (*whole.contender, *whole.candidates)}]
