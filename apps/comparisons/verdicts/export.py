"""The verdict as plain values, for an experiment's exports."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.http import QueryDict

from apps.comparisons.verdicts.page import verdict_of
from apps.comparisons.verdicts.results import results_of
from apps.runs.models import Experiment, Run

COLUMNS = (
    *("workload", "setup", "concurrency", "measure", "unit", "baseline", "contender"),
    *("ratio", "ci_low", "ci_high", "verdict", "detectable_loss"),
)


@dataclass(frozen=True)
class VerdictExport:
    verdict: str
    sentence: str
    # The first two say which runs the sides are.
    notes: list[str]
    columns: tuple[str, ...]
    rows: list[list[str | float | None]]


def verdict_export(experiment: Experiment, runs: Sequence[Run], query: QueryDict) -> VerdictExport | None:
    """What the page with that address shows. None where it has no verdict."""
    found, _ = verdict_of(experiment, results_of(runs), query)
    if found is None:
        return None
    sides = [f"Baseline {found.baseline.description}.", f"Contender {found.contender.description}."]
    return VerdictExport(
        found.verdict,
        found.sentence,
        [*sides, *found.problems, *found.notes],
        COLUMNS,
        [[getattr(cell, name) for name in COLUMNS] for cell in (*found.cells, *found.failures)],
    )
