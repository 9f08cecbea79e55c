"""Finds the causes that a pattern's findings show together, and which findings share them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from apps.analysis.causes.case import Case
from apps.analysis.causes.contrast import Change
from apps.analysis.causes.lead import Lead, roots_of
from apps.analysis.causes.model import Chart, Movement
from apps.analysis.causes.movements import movements
from apps.analysis.causes.overlay import Overlay
from apps.analysis.causes.registry import leads_of
from apps.analysis.causes.repeats import is_repeated, repeats_sentence
from apps.analysis.causes.suspect import Grade

MAX_OVERLAID = 200
# A finding bears the pattern out if its own figure goes this much of the way.
LEANING = 0.25


class Pattern:
    def __init__(self, kind: str, members: Sequence[Case], controls: Sequence[Case], recurs: bool) -> None:
        self._kind, self._members, self._controls = kind, members, controls
        chosen = sorted(members[:: -(-len(members) // MAX_OVERLAID)], key=lambda case: case.window.depth)
        overlays = [Overlay(alike) for alike in zip(*(case.contrasts for case in chosen), strict=True)]
        self.size = len(chosen)
        self.case = Case(chosen[len(chosen) // 2].window, chosen[0].evidence, overlays, recurs)
        weighed = map(self._weighed, leads_of(self.case))
        self.leads = list(filter(None, weighed))

    @cached_property
    def moved(self) -> tuple[Movement, ...]:
        return movements(self.case)

    def leads_for(self, member: Case, own: Sequence[Lead]) -> list[Lead]:
        """Returns the pattern's candidates that a finding's own metrics and causes do not contradict."""
        rivals = [root for root in roots_of(own) if root.sign.grade >= Grade.FAIR]
        found = []
        for lead in self.leads:
            leans = self._leans(member, lead)
            if leans is not False and all(one.key == lead.key or lead.brings(one) for one in rivals):
                # A finding that no sample fell into is only taken to be like the others.
                grade = lead.sign.grade if leans else min(lead.sign.grade, Grade.FAIR)
                found.append(replace(lead, sign=replace(lead.sign, grade=grade)))
        return found

    def _weighed(self, lead: Lead) -> Lead | None:
        seen, steady = (
            [leans for case in cases if (leans := self._leans(case, lead)) is not None]
            for cases in (self._members, self._controls)
        )
        if not is_repeated(sum(seen), len(seen), sum(steady), len(steady)):
            return None
        sign = lead.sign
        grade = Grade(min(sign.grade + sign.gains_by_repeats, Grade.STRONG))
        repeats = repeats_sentence(sum(seen), len(seen), self._kind, sum(steady), len(steady))
        return Lead(lead.suspect, replace(sign, grade=grade), repeats, is_overlaid=True)

    def _leans(self, case: Case, lead: Lead) -> bool | None:
        """Whether the candidate's first metric moved in that case as in the pattern. None if unknown."""
        chart = next(iter(lead.sign.charts), None)
        overall, own = (chart and _change(one, chart) for one in (self.case, case))
        if not overall or not own:
            return None
        way = overall.level - overall.usual
        if way > 0:
            return own.level - own.usual >= LEANING * way
        return way < 0 and own.during - own.usual <= LEANING * way


def _change(case: Case, chart: Chart) -> Change | None:
    changes = (one.change(chart.metric) for one in case.contrasts if one.chart(chart.metric) == chart)
    return next(filter(None, changes), None)
