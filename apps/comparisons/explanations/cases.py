"""Each cell's gap: whether it is real, the reasons for it, and the costs and metrics that show it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from apps.comparisons.explanations.model import CellTelemetry, CostPair
from apps.comparisons.explanations.usages import MAX_REPEATS, Usages
from apps.comparisons.study.measures import THROUGHPUT, TIME_UNITS
from apps.comparisons.study.results import StudyRun
from apps.comparisons.study.study import Study
from apps.comparisons.study.values import Gauge
from apps.comparisons.verdicts.main_result import CALLED
from apps.comparisons.verdicts.model import Answer, CellVerdict
from apps.reasons.gap import Gap
from apps.reasons.metrics import differing_metrics
from apps.reasons.model import Reason
from apps.reasons.ranking import MOST, diluted, reasons_for
from apps.recordings.costs import COSTS

# A smaller gap cannot be apportioned, since each cost is itself a percent or two off.
MIN_GAP, SURE_GAP = 1.03, 1.05
# A gap that no verdict calls needs a clear sign, or this size where a noisy machine would give that sign too.
UNCONFIRMED_GAP, GROSS_GAP = 1.1, 1.5
LIKE_NOISE = ("cpu-per-transaction", "slower-storage")


@dataclass(frozen=True, eq=False)
class CellGap:
    """The gap in one cell. Each pair has the slower side first."""

    cell: CellVerdict
    names: tuple[str, str]
    runs: tuple[list[StudyRun], list[StudyRun]]
    size: float
    gap: Gap | None
    is_confirmed: bool
    reasons: Sequence[Reason] = ()

    @property
    def differs(self) -> bool:
        return self.is_confirmed or bool(self.reasons)

    @property
    def weight(self) -> float:
        return math.log(self.size)

    @property
    def has_telemetry(self) -> bool:
        return bool(self.gap and self.gap.slow.means and self.gap.fast.means)


def cases_of(study: Study, found: Answer, concurrency: int | None) -> list[CellGap]:
    overall, usages = found.overall, Usages.of(study)
    cells = [
        cell
        for cell in found.cells
        if overall and overall.covers(cell) and _is_of_speed(cell) and concurrency in (None, cell.concurrency)
    ]
    runs = {run.pk: run for run in study.all_runs}
    sides = [
        ([runs[pk] for pk in cell.baseline_run_ids], [runs[pk] for pk in cell.contender_run_ids])
        for cell in cells
    ]
    usages.load(side for both in sides for side in both)
    return [_case(found, cell, both, usages) for cell, both in zip(cells, sides, strict=True)]


def _is_of_speed(cell: CellVerdict) -> bool:
    """Whether the cell measures a rate or a time.

    The reasons cannot explain a size, a cost or a variation.
    """
    is_time = cell.unit in TIME_UNITS and cell.measure not in COSTS
    return bool(cell.ratio) and (is_time or not cell.lower_is_better)


def _case(
    found: Answer, cell: CellVerdict, runs: tuple[list[StudyRun], list[StudyRun]], usages: Usages
) -> CellGap:
    ratio, names = cell.ratio or 1, (found.baseline.title, found.contender.title)
    is_worse = (ratio > 1) == cell.lower_is_better
    if is_worse:
        names, runs = names[::-1], runs[::-1]
    size, verdict = max(ratio, 1 / ratio), CALLED[0] if is_worse else CALLED[1]
    is_part = bool(found.overall and found.overall.verdict == verdict) and size > 1 + found.threshold
    slow, fast = map(usages.usage, runs)
    # Where only some repeats have telemetry, it is their gap that the telemetry can account for.
    own = fast.throughput / slow.throughput if slow and fast and cell.measure == THROUGHPUT else size
    gap = Gap(slow, fast, own) if slow and fast else None
    case = CellGap(
        cell, names, runs, size, gap, is_confirmed=size >= MIN_GAP and (cell.verdict == verdict or is_part)
    )
    if not gap or gap.size < MIN_GAP or not (case.is_confirmed or size >= UNCONFIRMED_GAP):
        return case
    reasons = reasons_for(gap)
    if (seen := math.log(gap.size) / case.weight) < MOST:
        reasons = [diluted(one, seen) for one in reasons]
    if reasons and not case.is_confirmed and size < GROSS_GAP:
        is_clear = reasons[0].confidence == "high" and reasons[0].reason not in LIKE_NOISE
        reasons = reasons if is_clear else []
    if not case.is_confirmed or size < SURE_GAP:
        reasons = [replace(one, confidence="medium") if one.confidence == "high" else one for one in reasons]
    return replace(case, reasons=reasons)


def typical(cases: Sequence[CellGap]) -> CellGap:
    """Returns the cell with the median gap, among those whose first reason is surest."""
    sure = [
        [case for case in cases if case.reasons and case.reasons[0].confidence == level]
        for level in ("high", "medium", "low")
    ]
    chosen = sorted(next(filter(None, sure), cases), key=lambda case: case.size)
    return chosen[len(chosen) // 2]


def evidence_of(case: CellGap, usages: Usages) -> CellTelemetry | None:
    if not case.gap or not case.has_telemetry:
        return None
    watched = [[run for run in runs[-MAX_REPEATS:] if usages.profile(run).get("means")] for runs in case.runs]
    metrics = differing_metrics(case.gap.slow, case.gap.fast)
    return CellTelemetry(
        case.cell.place, *case.names, [runs[-1].pk for runs in watched], [*_costs(case, usages)], metrics
    )


def _costs(case: CellGap, usages: Usages) -> Iterator[CostPair]:
    for name, cost in COSTS.items():
        slow, fast = (Gauge(name, cost.unit, lower_is_better=True).mean(runs) for runs in case.runs)
        lacking = (runs[-1] for runs, mean in zip(case.runs, (slow, fast), strict=True) if mean is None)
        absent = next(
            filter(None, (usages.profile(run).get("absent_costs", {}).get(name) for run in lacking)), ""
        )
        if absent or slow is not None or fast is not None:
            yield CostPair(name, cost.title, cost.unit, slow, fast, absent)
