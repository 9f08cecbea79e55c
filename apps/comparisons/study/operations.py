"""The operations of runs, and which of their measures a verdict judges."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import TYPE_CHECKING, Any

from apps.formats.model import Measure
from apps.formats.series.operations import operation_measure, split_operation_measure

if TYPE_CHECKING:
    from apps.comparisons.study.results import StudyRun

StoredOperation = Mapping[str, Any]  # an Operation as JSON

RATE, ERRORS = "throughput", "errors"
JUDGED_PERCENTILES = ("p95", "p99")
# In a run with fewer of an operation, its tail is a matter of one or two.
MIN_COUNT = 100
# A busy machine slows all statements alike. One is judged if its share of their time moves by this much.
STATEMENT_SHIFT = 0.1
# In a set mix, an operation's rate only follows the throughput. It is judged if its share moves by this much.
MIX_SHIFT = 0.1


def by_name(operations: Sequence[StoredOperation]) -> dict[str, StoredOperation]:
    """Returns the operations by name.

    Scripts may have the same statements, and screened names may be alike, so later ones are numbered.
    """
    seen: dict[str, int] = {}
    named = {}
    for one in operations:
        name = one["name"]
        seen[name] = seen.get(name, 0) + 1
        named[name if seen[name] == 1 else f"{name} ({seen[name]})"] = one
    return named


def operation_statistic(operation: StoredOperation, statistic: str) -> Measure | None:
    if statistic == RATE and operation[RATE] is not None:
        return Measure(operation[RATE], operation["throughput_unit"] or "")
    if statistic == ERRORS and operation[ERRORS] is not None:
        return Measure(operation[ERRORS], "count", lower_is_better=True)
    latency_ms = operation["latency_ms"].get(statistic[8:-3]) if statistic.startswith("latency_") else None
    return None if latency_ms is None else Measure(latency_ms, "ms", lower_is_better=True)


def charted_measures(runs: Sequence[StudyRun]) -> dict[str, list[str]]:
    """Returns for each statistic its measure in every operation that has it.

    Statements are left out, since they have a chart of their own.
    """
    found: dict[str, dict[str, None]] = {}
    for run in runs:
        for name, one in run.operations.items() if len(run.operations) > 1 else ():
            if not one["is_statement"]:
                latencies = [f"latency_{rank}_ms" for rank in ("avg", "p50", "p95", "p99")]
                for statistic in (RATE, *latencies, *([ERRORS] if one[ERRORS] else [])):
                    if operation_statistic(one, statistic):
                        found.setdefault(statistic, {})[operation_measure(name, statistic)] = None
    return {statistic: list(measures) for statistic, measures in found.items()}


def shared_operations(runs: Sequence[StudyRun]) -> list[str]:
    return [name for name in runs[0].operations if all(name in run.operations for run in runs)]


def judged_measures(
    baseline: Sequence[StudyRun], contender: Sequence[StudyRun], tail: str | None
) -> Iterator[str]:
    """Yields the operations' measures that a cell judges, except one that repeats the runs' `tail`."""
    sides = [[run for run in side if run.operations] for side in (baseline, contender)]
    runs = [*sides[0], *sides[1]]
    for name in shared_operations(runs) if all(sides) else ():
        own = [run.operations[name] for run in runs]
        if own[0]["is_statement"]:
            before, after = (_share_of_time(side, name) for side in sides)
            if abs(after - before) >= STATEMENT_SHIFT:
                yield operation_measure(name, "latency_avg_ms")
            continue
        counts = [[run.operations[name]["count"] for run in side] for side in sides]
        busy = [all(count is None or count >= MIN_COUNT for count in side) for side in counts]
        if any(busy) and all(one[RATE] is not None for one in own):
            before, after = (_share_of_mix(side, name) for side in sides)
            if abs(after - before) > MIX_SHIFT * before:
                yield operation_measure(name, RATE)
        stated = set.intersection(*(set(one["latency_ms"]) for one in own)) if any(busy) else set()
        for rank in [rank for rank in JUDGED_PERCENTILES if rank in stated] or stated & {"avg"}:
            is_own = all(run.latency_ms.get(rank) == run.operations[name]["latency_ms"][rank] for run in runs)
            if not (is_own and f"latency_{rank}_ms" == tail):
                yield operation_measure(name, f"latency_{rank}_ms")


def is_far_tail(measure: str, run: StudyRun) -> bool:
    """Whether the measure is the p99 of an operation whose p95 is judged too."""
    name, statistic = split_operation_measure(measure)
    return statistic == "latency_p99_ms" and "p95" in run.operations.get(name or "", {}).get("latency_ms", ())


def lost_operations(baseline: Sequence[StudyRun], contender: Sequence[StudyRun]) -> list[str]:
    """Returns the operations that every baseline run did often, and no contender run mentions."""
    return [
        name
        for name in shared_operations(baseline)
        if all((run.operations[name]["count"] or 0) >= MIN_COUNT for run in baseline)
        and not any(name in run.operations for run in contender)
    ]


def _share_of_mix(runs: Sequence[StudyRun], name: str) -> float:
    return fmean(
        run.operations[name][RATE] / (sum(one[RATE] or 0 for one in run.operations.values()) or 1)
        for run in runs
    )


def _share_of_time(runs: Sequence[StudyRun], name: str) -> float:
    def total_ms(run: StudyRun) -> float:
        return sum(one["latency_ms"]["avg"] for one in run.operations.values() if one["is_statement"]) or 1

    return fmean(run.operations[name]["latency_ms"]["avg"] / total_ms(run) for run in runs)
