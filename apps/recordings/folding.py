"""Groups a run's findings by their cause, as pages and terminals show them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from apps.analysis.quantities import counted, moment

CONFIDENCES = ("low", "medium", "high")


@dataclass(frozen=True)
class Fold:
    """Findings of one kind that have the same first cause, or none."""

    findings: list[dict[str, Any]]
    of: int  # how many of that kind have an explanation

    @property
    def typical(self) -> dict[str, Any]:
        """The median finding by confidence, so that the best case does not speak for all."""
        ranked = sorted(
            self.findings,
            key=lambda one: (
                one["causes"] and CONFIDENCES.index(one["causes"][0]["confidence"]),
                one["lost_work"],
            ),
        )
        return ranked[(len(ranked) - 1) // 2]

    @property
    def subject(self) -> str:
        first = self.findings[0]
        if len(self.findings) == 1:
            return f"{first['kind'].capitalize()} at {moment(first['start_s'])}"
        share = "All" if len(self.findings) == self.of else f"{len(self.findings):,} of"
        return f"{share} {counted(self.of, first['kind'])} from {moment(first['start_s'])}"


def fold_explanations(findings: Sequence[dict[str, Any]]) -> list[Fold]:
    """Groups the explained findings that are not dismissed. The group that lost most work comes first."""
    explained = [one for one in findings if one.get("explanation") and not one["dismissed"]]
    kinds = Counter(finding["kind"] for finding in explained)
    by_cause = defaultdict(list)
    for finding in explained:
        key = [(cause["cause"], cause["host"], cause["instance"]) for cause in finding["causes"][:1]]
        by_cause[finding["kind"], *key].append(finding)
    folds = [Fold(alike, kinds[alike[0]["kind"]]) for alike in by_cause.values()]
    return sorted(folds, key=lambda fold: -sum(finding["lost_work"] for finding in fold.findings))
