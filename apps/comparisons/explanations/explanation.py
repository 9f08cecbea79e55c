"""Explains a study's gap. The page, the API, the exports, the gate and a sweep all show the result."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from apps.analysis.quantities import counted
from apps.comparisons.explanations import sentences
from apps.comparisons.explanations.cases import CellGap, cases_of, evidence_of, typical
from apps.comparisons.explanations.curves import collapses_of, curves_of
from apps.comparisons.explanations.model import (
    CellReasons,
    Collapse,
    GapExplanation,
    GivenReason,
    ReasonGroup,
)
from apps.comparisons.explanations.observations import observations, would_help
from apps.comparisons.explanations.reasons import given, led_by, ranked
from apps.comparisons.explanations.usages import Usages
from apps.comparisons.grouping import grouped
from apps.comparisons.study.question import Unanswerable
from apps.comparisons.study.study import MAX_RANKED, Study
from apps.comparisons.verdicts.answer import answer
from apps.comparisons.verdicts.main_result import CALLED
from apps.comparisons.verdicts.model import OverallVerdict
from apps.comparisons.verdicts.phrases import in_cells
from apps.reasons.model import TITLES

ALIKE = "The sides are not shown to differ, so there is no gap to explain."
APART = "The sides have no result in common, so there is no gap to explain."
NOT_OF_SPEED = "Only a gap in throughput, latency or time is explained, and neither side may be at zero."


def explanation(study: Study, concurrency: int | None = None, place: str | None = None) -> GapExplanation:
    """Returns why the slower side is slower, or why a lone variant collapses.

    `place` chooses the cell of the evidence. Raises Unanswerable if a side has no run.
    """
    if (key := (GapExplanation, concurrency, place)) not in study.memo:
        made = _of_one(study) if _is_alone(study) else _of_two(study, concurrency, place)
        parts = [made.sentence] * bool(made.reasons) + made.observations
        summary = " ".join(parts) or None
        study.memo[key] = replace(made, summary=summary, brief=made.brief or summary)
    found: GapExplanation = study.memo[key]
    return found


def _is_alone(study: Study) -> bool:
    """Whether there is only one side to explain.

    One name as both sides may also mean its latest commit or batch against those before.
    """
    if not study.contender or study.contender != study.baseline:
        return not study.contender
    if study.asked.for_gate or len({run.commit for run in study.runs if run.variant == study.baseline}) > 1:
        return False
    try:
        found = answer(study)
    except Unanswerable:
        return True
    has_commits = len({*found.baseline.commits, *found.contender.commits}) > 1
    return not (has_commits or any(cell.main and cell.verdict in CALLED for cell in found.cells))


def _of_one(study: Study) -> GapExplanation:
    runs = [run for run in study.everything.runs if run.variant == study.baseline]
    if not runs:
        raise Unanswerable("baseline", "It has no usable run.")
    usages = Usages.of(study)
    name = str(study.baseline)
    limits, collapses = curves_of(name, runs, usages), list(collapses_of(name, runs, usages))
    if not collapses:
        return GapExplanation(
            f"{study.baseline} has no collapse to explain, and no variant to compare with.", limits=limits
        )
    worst = max(collapses, key=lambda one: (bool(one.reasons), one.loss))
    is_sure = bool(worst.reasons) and worst.reasons[0].confidence == "high"
    hints = [] if is_sure else would_help([*filter(None, [usages.usage(runs[-1:])])])
    return GapExplanation(
        worst.sentence, reasons=worst.reasons, would_help=hints, limits=limits, collapses=collapses
    )


def _of_two(study: Study, concurrency: int | None, place: str | None) -> GapExplanation:
    found, comparison, usages = answer(study), study.comparison(), Usages.of(study)
    cases = cases_of(study, found, concurrency)
    if not cases and concurrency:
        raise Unanswerable("concurrency", "The sides have no cell in common there.")
    sides = ((found.baseline.title, comparison.baseline), (found.contender.title, comparison.contender))
    lagging = _lagging(cases)
    reasons = ranked(lagging) if lagging else []
    usual = typical(led_by(reasons[0].reason, lagging) if reasons else lagging or cases) if cases else None
    shown = next((case for case in cases if case.cell.place == place), usual)
    watched = (
        shown if shown and shown.has_telemetry else next((case for case in cases if case.has_telemetry), None)
    )
    explained = GapExplanation(
        ALIKE if cases else NOT_OF_SPEED if found.cells else APART,
        groups=list(_groups(cases)),
        cells=list(map(_cell_reasons, cases)),
        limits=[curve for name, runs in sides for curve in curves_of(name, runs, usages)],
        collapses=_collapses(study),
        evidence=evidence_of(watched, usages) if watched else None,
    )
    if not (lagging and usual and found.overall):
        return explained
    is_sure = bool(reasons) and reasons[0].confidence == "high"
    overall = found.overall
    is_confirmed = not concurrency and overall.verdict in CALLED
    seen = observations(study, usual)
    if seen and cases[1:] and not reasons:  # or else the sentence has named the cell
        seen[0] = f"At {usual.cell.place}: {seen[0]}"
    sentence, brief = _sentences(cases, lagging, reasons, usual, overall, is_confirmed)
    return replace(
        explained,
        sentence=sentence,
        brief=brief,
        slower=usual.names[0],
        faster=usual.names[1],
        reasons=reasons,
        observations=seen,
        would_help=would_help([usual.gap.slow, usual.gap.fast]) if usual.gap and not is_sure else [],
    )


def _lead(cases: Sequence[CellGap], slower: str) -> float:
    """Returns the logarithm of the other side's lead over all the cells."""
    return sum(case.weight * (1 if case.names[0] == slower else -1) for case in cases) / len(cases)


def _lagging(cases: Sequence[CellGap]) -> list[CellGap]:
    """Returns the differing cells in which the side that loses more overall is the slower."""
    sides = grouped((case for case in cases if case.differs), lambda case: case.names[0])
    return max(sides.values(), key=lambda own: sum(case.weight for case in own), default=[])


def _collapses(study: Study) -> list[Collapse]:
    """Returns the collapses of every drawn variant, not only of the two sides.

    Those with a reason come first.
    """
    sides = grouped(study.selection.runs, lambda run: run.side).items()
    # A side that pools several variants has no one peak.
    own = [(name, runs) for name, runs in sides if len({run.variant for run in runs}) == 1][:MAX_RANKED]
    found = (one for name, runs in own for one in collapses_of(name, runs, Usages.of(study)))
    return sorted(found, key=lambda one: (not one.reasons, -one.loss))


def _sentences(
    cases: Sequence[CellGap],
    lagging: Sequence[CellGap],
    reasons: Sequence[GivenReason],
    usual: CellGap,
    overall: OverallVerdict,
    is_confirmed: bool,
) -> tuple[str, str | None]:
    """Returns the whole sentence, and a brief one if that is long."""
    if not cases[1:]:
        return sentences.case_sentence(usual), None
    slower, faster = usual.names
    if (lead := _lead(cases, slower)) > 0 and (is_confirmed or 2 * len(lagging) > len(cases)):
        opening = f"{slower} {sentences.lag(overall, math.exp(lead), faster)}"
    else:
        opening = f"{slower} is clearly behind {faster} {in_cells(len(lagging), len(cases))}"
    if not reasons:
        return opening + sentences.without_reason(any(case.has_telemetry for case in lagging)), None
    counts = {one.reason: len(led_by(one.reason, lagging)) for one in reasons}
    others = [
        f"{_lower(one.title)} in {counted(counts[one.reason], 'cell')}"
        for one in reasons[1:]
        if counts[one.reason]
    ]
    first = reasons[0]
    mostly = "" if counts[first.reason] == len(lagging) else f" (in {counted(counts[first.reason], 'cell')})"
    claim = f"{opening}{sentences.HEDGES[first.confidence]} of {_lower(first.title)}{mostly}"
    return (
        f"{claim}: at {usual.cell.place}, where it {sentences.lag(usual.cell, usual.size)}, "
        f"{sentences.accounted(usual.reasons[0])}."
        + (f" Elsewhere it is {' and '.join(others)}." if others else sentences.besides(usual.reasons))
    ), f"{claim}."


def _lower(title: str) -> str:
    return title[0].lower() + title[1:]


def _groups(cases: Sequence[CellGap]) -> Iterator[ReasonGroup]:
    groups = grouped(
        (case for case in cases if case.differs),
        lambda case: (case.names[0], case.reasons[0].reason if case.reasons else None),
    )
    for (slower, reason), own in sorted(
        groups.items(), key=lambda group: -sum(case.weight for case in group[1])
    ):
        usual, places = typical(own), [case.cell.place for case in own]
        title = TITLES[reason] if reason else "No reason found"
        yield ReasonGroup(
            slower,
            reason,
            title,
            sentences.where(own, cases),
            places,
            usual.cell.place,
            sentences.case_sentence(usual),
        )


def _cell_reasons(case: CellGap) -> CellReasons:
    cell = case.cell
    return CellReasons(
        *(cell.place, cell.workload, cell.setup, cell.concurrency),
        slower=case.names[0] if case.differs else None,
        ratio=cell.ratio or 1,
        sentence=sentences.case_sentence(case),
        reasons=list(map(given, case.reasons)),
        has_telemetry=case.has_telemetry,
        baseline_run_ids=cell.baseline_run_ids,
        contender_run_ids=cell.contender_run_ids,
    )
