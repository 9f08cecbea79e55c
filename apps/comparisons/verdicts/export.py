"""Turns the verdict and the conclusion into tables, for an experiment's exports."""

from dataclasses import dataclass

from apps.comparisons.study.study import Study
from apps.comparisons.tables import Heading, ReportTable, Style, Value
from apps.comparisons.verdicts.conclusion_model import Conclusion
from apps.comparisons.verdicts.model import Answer
from apps.comparisons.verdicts.page import verdict_of

CELL_COLUMNS = (
    *("workload", "setup", "concurrency", "measure", "unit", "baseline", "contender"),
    *("ratio", "ci_low", "ci_high", "verdict", "detectable_loss"),
)
OVERALL_COLUMNS = ("ratio", "ci_low", "ci_high", "verdict", "cells", "better", "worse")
STYLES: dict[str, Style] = {
    **dict.fromkeys(
        ("workload", "setup", "measure", "unit", "verdict", "variant", "dimension", "value"), "text"
    ),
    **dict.fromkeys(("ratio", "ci_low", "ci_high"), "ratio"),
    "detectable_loss": "percent",
}


@dataclass(frozen=True)
class VerdictExport:
    conclusion: Conclusion
    answer: Answer

    @property
    def notes(self) -> list[str]:
        found = self.answer
        sides = [f"Baseline {found.baseline.description}.", f"Contender {found.contender.description}."]
        return [*sides, *found.problems, *found.notes]

    @property
    def tables(self) -> dict[str, ReportTable]:
        found, ranked = self.answer, ("rank", "variant", *OVERALL_COLUMNS, "wins")
        cells = [_row(cell, CELL_COLUMNS) for cell in (*found.cells, *found.failures)]
        overall: list[list[Value]] = (
            [["overall", None, *_row(found.overall, OVERALL_COLUMNS)]] if found.overall else []
        )
        overall += [_row(one, ("dimension", "value", *OVERALL_COLUMNS)) for one in found.by]
        ranking = [_row(one, ranked) for one in self.conclusion.ranking]
        return {
            name: ReportTable(
                name, title, [Heading(column, STYLES.get(column, "number")) for column in columns], rows
            )
            for name, title, columns, rows in (
                ("verdict", f"{found.headline.capitalize()}: {found.sentence}", CELL_COLUMNS, cells),
                ("overall", found.sentence, ("dimension", "value", *OVERALL_COLUMNS), overall),
                ("ranking", self.conclusion.sentence, ranked, ranking),
            )
        }


def verdict_export(study: Study) -> VerdictExport | None:
    """Returns the verdict that the study's page shows; None if it has none."""
    concluded, found, _ = verdict_of(study)
    return VerdictExport(concluded, found) if concluded and found else None


def _row(record: object, columns: tuple[str, ...]) -> list[Value]:
    return [getattr(record, name) for name in columns]
