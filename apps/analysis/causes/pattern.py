"""Finds the causes that a pattern's findings show together, and which findings share them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from apps.analysis.causes.candidates import Candidate, roots_of
from apps.analysis.causes.case import Case
from apps.analysis.causes.contrast import MetricChange
from apps.analysis.causes.model import Chart, Movement
from apps.analysis.causes.movements import movements
from apps.analysis.causes.overlay import Overlay
from apps.analysis.causes.registry import candidates_of
from apps.analysis.causes.repeats import is_repeated, repeats_sentence
from apps.analysis.causes.suspect import Grade

MAX_OVERLAID = 200
# A finding bears the pattern out if its own metric moves this much of the way.
MIN_AGREEMENT = 0.25


class Pattern:
    def __init__(self, kind: str, members: Sequence[Case], controls: Sequence[Case], recurs: bool) -> None:
        self._kind, self._members, self._controls = kind, members, controls
        chosen = sorted(members[:: -(-len(members) // MAX_OVERLAID)], key=lambda case: case.window.depth)
        overlays = [Overlay(alike) for alike in zip(*(case.contrasts for case in chosen), strict=True)]
        self.size = len(chosen)
        self.case = Case(chosen[len(chosen) // 2].window, chosen[0].telemetry, overlays, recurs)
        regraded = map(self._regraded, candidates_of(self.case))
        self.candidates = list(filter(None, regraded))

    @cached_property
    def moved(self) -> tuple[Movement, ...]:
        return movements(self.case)

    def candidates_for(self, member: Case, own: Sequence[Candidate]) -> list[Candidate]:
        """Returns the pattern's candidates that a finding's own metrics and causes do not contradict."""
        rivals = [root for root in roots_of(own) if root.sign.grade >= Grade.FAIR]
        found = []
        for candidate in self.candidates:
            moved_alike = self._moved_alike(member, candidate)
            if moved_alike is not False and all(
                one.key == candidate.key or candidate.brings(one) for one in rivals
            ):
                # A finding that no sample fell into is only taken to be like the others.
                grade = candidate.sign.grade if moved_alike else min(candidate.sign.grade, Grade.FAIR)
                found.append(replace(candidate, sign=replace(candidate.sign, grade=grade)))
        return found

    def _regraded(self, candidate: Candidate) -> Candidate | None:
        seen, steady = (
            [moved_alike for case in cases if (moved_alike := self._moved_alike(case, candidate)) is not None]
            for cases in (self._members, self._controls)
        )
        if not is_repeated(sum(seen), len(seen), sum(steady), len(steady)):
            return None
        sign = candidate.sign
        grade = Grade(min(sign.grade + sign.gains_by_repeats, Grade.STRONG))
        repeats = repeats_sentence(sum(seen), len(seen), self._kind, sum(steady), len(steady))
        return Candidate(candidate.suspect, replace(sign, grade=grade), repeats, is_overlaid=True)

    def _moved_alike(self, case: Case, candidate: Candidate) -> bool | None:
        """Whether the candidate's first metric moved in that case as in the pattern. None if unknown."""
        chart = next(iter(candidate.sign.charts), None)
        overall, own = (chart and _change(one, chart) for one in (self.case, case))
        if not overall or not own:
            return None
        way = overall.level - overall.usual
        if way > 0:
            return own.level - own.usual >= MIN_AGREEMENT * way
        return way < 0 and own.during - own.usual <= MIN_AGREEMENT * way


def _change(case: Case, chart: Chart) -> MetricChange | None:
    changes = (one.change(chart.metric) for one in case.contrasts if one.chart(chart.metric) == chart)
    return next(filter(None, changes), None)
