"""Words gaps, reasons and sets of cells."""

from collections import defaultdict
from collections.abc import Sequence

from apps.analysis.quantities import counted, percent
from apps.comparisons.comparability import listed
from apps.comparisons.explanations.cases import CellGap
from apps.comparisons.grouping import grouped
from apps.comparisons.study.measures import THROUGHPUT
from apps.comparisons.verdicts.phrases import Measured, gap
from apps.reasons.model import Reason
from apps.runs.models import concurrency_text

HEDGES = {"high": " because", "medium": ", probably because", "low": ", possibly because"}
NEARLY_ALL = 0.9


def lag(cell: Measured, size: float, other: str = "") -> str:
    """Words a gap as "is 11% slower than pgo", or "has 30% higher p95 latency than pgo"."""
    words = gap(cell, size if cell.lower_is_better else 1 / size, other)
    return f"{'is' if cell.measure == THROUGHPUT else 'has'} {words}"


def accounted(reason: Reason) -> str:
    """Returns the reason's clause, with how much of the gap it covers."""
    if reason.covers is None or reason.covers < 0.1:
        return reason.clause
    share = "nearly all" if reason.covers >= NEARLY_ALL else f"about {percent(round(reason.covers, 1))}"
    aside = "; its I/O and waits do not differ enough to matter" if reason.stands_alone else ""
    return f"{reason.clause}, which covers {share} of the gap{aside}"


def because(reasons: Sequence[Reason]) -> str:
    """Returns the "because ..." that follows a statement of the gap."""
    return f"{HEDGES[reasons[0].confidence]} {accounted(reasons[0])}.{besides(reasons)}"


def besides(reasons: Sequence[Reason]) -> str:
    second = next((one for one in reasons[1:] if one.confidence != "low" or (one.covers or 0) >= 0.3), None)
    if not second:
        return ""
    # Then it is itself a part of the first, as stalls are of the writes that cause them.
    overlaps = (second.covers or 0) + (reasons[0].covers or 0) > 1.05
    return f" Also, {second.clause if overlaps else accounted(second)}."


def case_sentence(case: CellGap) -> str:
    if not case.differs:
        return "The sides are not shown to differ."
    opening = f"{case.names[0]} {lag(case.cell, case.size, case.names[1])}"
    return opening + (because(case.reasons) if case.reasons else without_reason(case.has_telemetry))


def without_reason(has_telemetry: bool) -> str:
    return ", and no known reason fits." if has_telemetry else ", and no telemetry tells why."


def loads(chosen: Sequence[int], every: Sequence[int], tool: str) -> str:
    """Words concurrencies as "1 to 16 and 128 threads", joining those that are neighbours in `every`."""
    spans: list[list[int]] = []
    for load in sorted(set(chosen)):
        if spans and every.index(load) == every.index(spans[-1][-1]) + 1:
            spans[-1].append(load)
        else:
            spans.append([load])
    parts = [
        part for span in spans for part in ([f"{span[0]} to {span[-1]}"] if span[2:] else map(str, span))
    ]
    noun = concurrency_text(2 if chosen[1:] else chosen[0], tool).partition(" ")[2]
    return f"{' and '.join(filter(None, [', '.join(parts[:-1]), parts[-1]]))} {noun}"


def where(cases: Sequence[CellGap], every: Sequence[CellGap]) -> str:
    def row(case: CellGap) -> str:
        cell = case.cell
        parts = [cell.title if has_queries else "", cell.workload if has_workloads else "", cell.setup]
        return ", ".join(filter(None, parts))

    if len(cases) == len(every):
        return "every cell" if cases[1:] else cases[0].cell.place
    has_workloads = len({case.cell.workload for case in every}) > 1
    has_queries = len({case.cell.measure for case in every}) > 1
    rows, by_loads = grouped(every, row), defaultdict(list)
    for name, own in grouped(cases, row).items():
        known = sorted({case.cell.concurrency or 0 for case in rows[name]})
        chosen = [case.cell.concurrency or 0 for case in own]
        is_some = len(own) < len(rows[name]) and all(known)
        by_loads[loads(chosen, known, own[0].cell.tool) if is_some else ""].append(name)
    parts = (" at ".join(filter(None, [listed(filter(None, names)), at])) for at, names in by_loads.items())
    return "; ".join(filter(None, parts)) or counted(len(cases), "cell")
