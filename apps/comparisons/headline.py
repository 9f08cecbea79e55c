"""The sentences that open an experiment's page. They describe the runs, and claim no more."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from apps.analysis import quantities as say
from apps.comparisons.boxes import CellBox, Group, Summary, ranked
from apps.comparisons.cells import copies_in_variants
from apps.comparisons.measures import title_of
from apps.formats.ordering import natural_key
from apps.runs.models import Run

NAMED_VARIANTS = 3
# With fewer a side, ranges that do not overlap are common by chance: one time in three with two runs.
TELLING_REPEATS = 3


@dataclass(frozen=True)
class Lead:
    """The best box of a group, and the best of another variant."""

    first: CellBox
    second: CellBox

    @classmethod
    def of(cls, group: Group) -> Self | None:
        first, *others = ranked(group.boxes)
        return next((cls(first, second) for second in others if second.variant != first.variant), None)

    @property
    def is_repeated(self) -> bool:
        return min(len(self.first.run_values), len(self.second.run_values)) >= TELLING_REPEATS

    @property
    def overlaps(self) -> bool:
        one, other = self.first.run_values, self.second.run_values
        return min(one) <= max(other) and min(other) <= max(one)


def headline(summary: Summary, runs: Sequence[Run]) -> str:
    return " ".join(filter(None, [_standing(summary.groups), stall_sentence(runs)]))


def _named(variant: str) -> str:
    return f"“{variant}”"


def _figure(box: CellBox) -> str:
    return f"{'median ' if len(box.run_values) > 1 else ''}{title_of(box.measure)}"


def _standing(groups: Sequence[Group]) -> str:
    leads = list(filter(None, map(Lead.of, groups)))
    if not leads:
        return _alone([box for group in groups for box in group.boxes])
    sample = leads[0].first
    if all(lead.overlaps for lead in leads):
        return f"No variant is clearly ahead in {title_of(sample.measure)}: the runs of the best two overlap."
    ahead = [lead for lead in leads if lead.first.result != lead.second.result]
    leader = Counter(lead.first.variant for lead in ahead).most_common(1)[0][0]
    won = [lead for lead in ahead if lead.first.variant == leader]
    alike = len({(lead.first.workload, lead.first.tool, lead.first.unit) for lead in leads}) == 1
    where = f" at {len(won)} of {len(leads)} {'concurrencies' if alike else 'settings'}"
    best = "lowest" if sample.lower_is_better else "highest"
    claim = f"{_named(leader)} has the {best} {_figure(sample)}{where if len(leads) > 1 else ''}"
    return f"{claim}{_margin(won)}{_caution(won, groups)}."


def _margin(won: Sequence[Lead]) -> str:
    if not all(lead.second.result > 0 for lead in won):
        return ""
    gaps = sorted(abs(lead.first.result / lead.second.result - 1) for lead in won)
    size = " to ".join(dict.fromkeys([say.percent(gaps[0]), say.percent(gaps[-1])]))
    rivals = {lead.second.variant for lead in won}
    rival = _named(rivals.pop()) if len(rivals) == 1 else "the next"
    return f", {size} {'below' if won[0].first.lower_is_better else 'above'} {rival}"


def _caution(won: Sequence[Lead], groups: Sequence[Group]) -> str:
    if not all(group.comparable for group in groups):
        return ", but some of the runs are not set up alike"
    if any(group.sign_depends_on_cut for group in groups):
        return ", but the order of the variants depends on where the warm-up is cut"
    if not all(lead.is_repeated for lead in won):
        return "; with so few repeats, that may be chance"
    if overlapping := sum(lead.overlaps for lead in won):
        return f"; at {overlapping} of those their runs overlap, so it may be chance there"
    return ""


def _alone(boxes: Sequence[CellBox]) -> str:
    if len({box.variant for box in boxes}) > 1:
        return "No two variants share a tool, workload and concurrency, so none can be compared."
    if len({(box.workload, box.tool, box.unit) for box in boxes}) != 1:
        return "There is one variant so far: add another to compare." if boxes else ""
    best = ranked(boxes)[0]
    subject = f"{'best ' if len(boxes) > 1 else ''}{_figure(best)} of {_named(best.variant)}"
    figure = f"{say.number(best.result)} {best.unit}".strip()
    where = f" at a concurrency of {best.concurrency}" if best.concurrency else ""
    return f"The {subject} is {figure}{where}."


def stall_sentence(runs: Sequence[Run]) -> str:
    copies = copies_in_variants(runs)
    runs = [run for run in runs if not run.excluded and run.pk not in copies]
    judged = [run for run in runs if run.judged]
    if not judged:
        from_logs = any(run.tool != "table" for run in runs)
        return "Stalls cannot be judged without enough interval reports." if from_logs else ""
    among = say.counted(len(judged), "run") + (" with enough intervals" if len(judged) < len(runs) else "")
    stalled = Counter(run.variant for run in judged if run.stalled)
    if not stalled:
        shortest_s = max((run.stability or {})["shortest_visible_stall_s"] for run in judged)
        return f"No stall shows in the {among} (the shortest visible is {say.duration(shortest_s)})."
    sentence = f"{stalled.total():,} of {among} stalled"
    if len({run.variant for run in judged}) > 1 and len(stalled) <= NAMED_VARIANTS:
        names = sorted(stalled, key=natural_key)
        sentence += ": " + ", ".join(f"{stalled[name]} of {_named(name)}" for name in names)
    return f"{sentence}."
