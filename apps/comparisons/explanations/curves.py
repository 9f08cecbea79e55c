"""What limits a side along the concurrency, and why it collapses past its peak."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from apps.analysis.quantities import percent
from apps.comparisons.explanations.model import CellLimit, Collapse, LimitCurve
from apps.comparisons.explanations.reasons import given
from apps.comparisons.explanations.sentences import because, loads, without_reason
from apps.comparisons.explanations.usages import Usages
from apps.comparisons.grouping import grouped
from apps.comparisons.study.cells import Cell, sort_into_cells
from apps.comparisons.study.measures import THROUGHPUT
from apps.comparisons.study.results import StudyRun
from apps.comparisons.study.values import Gauge
from apps.comparisons.verdicts.scaling import peaks
from apps.reasons.gap import Gap
from apps.reasons.limits import limits_along
from apps.reasons.model import LIMITS, Reason
from apps.reasons.ranking import reasons_for
from apps.reasons.usage import SideUsage
from apps.runs.models import concurrency_text


def curves_of(side: str, runs: Sequence[StudyRun], usages: Usages) -> list[LimitCurve]:
    cells = sort_into_cells(runs)
    usages.load(cells.values())
    used = {cell: usage for cell, own in cells.items() if (usage := usages.usage(own))}
    rows = grouped(used, lambda cell: cell._replace(concurrency=None))
    return [_curve(side, row, {cell: used[cell] for cell in members}) for row, members in rows.items()]


def _curve(side: str, row: Cell, along: dict[Cell, SideUsage]) -> LimitCurve:
    limits = limits_along(list(along.values()))
    cells = [
        CellLimit(cell.concurrency, one.limit, one.evidence) for cell, one in zip(along, limits, strict=True)
    ]
    every, parts = [cell.concurrency or 0 for cell in cells], []
    for name, members in groupby(cells, lambda cell: cell.limit):
        own = [cell.concurrency or 0 for cell in members]
        if name == "unknown":
            continue
        if len(own) == len(every) or not all(every):
            parts.append(LIMITS[name] + (" throughout" if own[1:] else ""))
        elif own[-1] == every[-1] and own[1:]:
            parts.append(f"{LIMITS[name]} from {concurrency_text(own[0], row.tool)}")
        else:
            parts.append(f"{LIMITS[name]} at {loads(own, every, row.tool)}")
    sentence = ", ".join(parts)
    return LimitCurve(
        side, row.workload, row.setup, sentence and f"{sentence[0].upper()}{sentence[1:]}.", cells
    )


def collapses_of(side: str, runs: Sequence[StudyRun], usages: Usages) -> Iterator[Collapse]:
    cells = sort_into_cells(runs)
    for row, members in grouped(cells, lambda cell: cell._replace(concurrency=None)).items():
        gauge = Gauge(THROUGHPUT, row.unit, lower_is_better=False)
        for peak in peaks({cell: mean for cell in members if (mean := gauge.mean(cells[cell]))}):
            if peak.collapses_at and peak.loss:
                ends = (peak.collapses_at, peak.concurrency)
                slow, fast = (usages.usage(cells[row._replace(concurrency=load)]) for load in ends)
                sentence = f"{side} loses {percent(peak.loss)} from {peak.concurrency} to "
                sentence += concurrency_text(peak.collapses_at, row.tool) + (
                    f" ({row.row})" if row.row else ""
                )
                reasons, ending = _why(slow, fast)
                fall = (peak.concurrency, peak.collapses_at, peak.loss)
                yield Collapse(
                    side, row.workload, row.setup, *fall, sentence + ending, [*map(given, reasons)]
                )


def _why(slow: SideUsage | None, fast: SideUsage | None) -> tuple[list[Reason], str]:
    if not (slow and fast):
        return [], without_reason(has_telemetry=False)
    size = fast.throughput / slow.throughput
    reasons = reasons_for(Gap(slow, fast, size)) if size > 1 else []
    return reasons, because(reasons) if reasons else without_reason(bool(slow.means and fast.means))
