"""Absolute limits on the contender's runs, which need no baseline."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any, Literal

from apps.comparisons.study.cells import sort_into_cells
from apps.comparisons.study.measures import DERIVED, THROUGHPUT
from apps.comparisons.study.results import StudyRun
from apps.formats.tools import advice


@dataclass(frozen=True)
class Check:
    """One line of a gate's report, and one test case of its JUnit file."""

    name: str
    outcome: Literal["passed", "warning", "failed", "unjudged"]
    detail: str
    # Whether it only repeats one of the verdict's cells.
    of_cell: bool = False


@dataclass(frozen=True)
class AbsoluteLimit:
    title: str
    read: Callable[[StudyRun], float | None]
    summarise: Callable[[list[float]], float]
    # None for the run's own unit of throughput, of which the limit is the least.
    unit: str | None
    remedy: Callable[[str], str] = lambda tool: ""


def _percentile(rank: int) -> AbsoluteLimit:
    def read(run: StudyRun) -> float | None:
        """Returns the run's percentile, or else that of its slowest operation, which is no lower."""
        each = [one["latency_ms"].get(f"p{rank}") for one in run.operations.values() if one["count"]]
        return run.latency_ms.get(f"p{rank}", max(each) if each and all(each) else None)

    def remedy(tool: str) -> str:
        return f" It comes from {advice('for_percentile', [tool]).format(rank=rank)}."

    return AbsoluteLimit(f"p{rank} latency", read, median, "ms", remedy)


LIMITS = {
    "min_throughput": AbsoluteLimit("throughput", DERIVED[THROUGHPUT].read, median, None),
    "max_p95_ms": _percentile(95),
    "max_p99_ms": _percentile(99),
    "max_stall_s": AbsoluteLimit(
        "longest stall",
        lambda run: run.stability and run.stability["longest_stall_s"],
        max,
        "s",
        lambda tool: " Stalls show only in a run with enough interval reports.",
    ),
}


def check_limits(runs: Sequence[StudyRun], given: Mapping[str, Any]) -> Iterator[Check]:
    cells = sort_into_cells(runs)
    for name, limit in LIMITS.items():
        if (bound := given.get(name)) is None:
            continue
        for cell, repeats in cells.items():
            title = f"limit on {limit.title} at {cell}"
            values = [value for value in map(limit.read, repeats) if value is not None]
            if len(values) < len(repeats):
                lack = f"Not every run states its {limit.title}.{limit.remedy(cell.tool)}"
                yield Check(title, "unjudged", lack)
                continue
            value, unit = limit.summarise(values), limit.unit or cell.unit
            holds = value <= bound if limit.unit else value >= bound
            relation = "within" if holds else "above" if limit.unit else "below"
            amount = f"{value:,.6g} {unit}"
            amount = f"The median, {amount}," if limit.summarise is median and values[1:] else amount
            detail = f"{amount} is {relation} the limit of {bound:,.10g} {unit}."
            yield Check(title, "passed" if holds else "failed", detail)
