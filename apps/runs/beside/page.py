"""What the run page says of causes and of telemetry."""

from typing import Any

from apps.analysis.finding_groups import FindingGroup
from apps.recordings.costs import TITLES
from apps.recordings.folding import Fold, fold_explanations
from apps.recordings.wording import amount, clock_sentence, movement, place_of
from apps.runs.beside.viewing import pending_fetches
from apps.runs.models import Run

MOST_FOLDS = 12


def telemetry_context(run: Run, groups: list[FindingGroup], asked: str | None) -> dict[str, Any]:
    """`asked` is the number of a finding whose own explanation is to come first."""
    telemetry = {"recordings": [], "clocks": [], "costs": [], **run.telemetry}
    folds = [fold for group in groups for fold in fold_explanations(group.findings)]
    folds.sort(key=lambda fold: -sum(finding["lost_work"] for finding in fold.findings))
    chosen = [
        Fold([finding], 1)
        for group in groups
        for finding in group.findings
        if str(finding["number"]) == asked and finding.get("explanation")
    ]
    shown = chosen + [fold for fold in folds if fold.findings not in [one.findings for one in chosen]]
    has_samples = any(recording["samples"] for recording in telemetry["recordings"])
    return {
        "has_samples": has_samples,
        "pending_fetches": pending_fetches(run) if run.hosts else [],
        "leading_fold": next((_fold(fold) for fold in folds if fold.typical["causes"]), None),
        "folds": [_fold(fold) for fold in shown[:MOST_FOLDS]],
        "folds_left_out": max(len(shown) - MOST_FOLDS, 0),
        "clocks": [_clock(clock, telemetry["recordings"]) for clock in telemetry["clocks"]],
        "costs": [
            (TITLES[name], amount(run.measures[name]["value"], run.measures[name]["unit"]))
            for name in TITLES
            if name in telemetry["costs"]
        ],
        "own_measures": {name: one for name, one in run.measures.items() if name not in telemetry["costs"]},
    }


def _fold(fold: Fold) -> dict[str, Any]:
    finding = fold.typical
    headline, stop, rest = finding["explanation"]["sentence"].partition(". ")
    return {
        "headline": headline + stop,
        "rest": rest,
        "subject": fold.subject,
        "count": len(fold.findings),
        "finding": finding,
        **finding["explanation"],
        "causes": [{**cause, "place": place_of(cause)} for cause in finding["causes"]],
        "moved": [{**movement(one), "place": place_of(one)} for one in finding["explanation"]["moved"]],
    }


def _clock(clock: dict[str, Any], recordings: list[dict[str, Any]]) -> dict[str, Any]:
    own = [{**one, "place": place_of(one)} for one in recordings if one["clock"] == clock["name"]]
    is_questioned = clock["suggested_offset_s"] is not None
    return {
        **clock,
        "sentence": clock_sentence(clock),
        "needs_a_look": is_questioned or clock["basis"] in ("assumed", "unknown"),
        "recordings": own,
        "warnings": list(dict.fromkeys(warning for one in own for warning in one["warnings"])),
    }
