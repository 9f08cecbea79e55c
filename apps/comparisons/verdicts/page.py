"""Builds the context of templates/comparisons/answer.html and cells.html."""

import re
from collections.abc import Mapping, Sequence
from os.path import commonprefix
from typing import Any

from django.http import QueryDict

from apps.analysis.verdicts.wording import change, interval
from apps.comparisons.grouping import grouped
from apps.comparisons.study.question import Unanswerable
from apps.comparisons.study.study import Study
from apps.comparisons.verdicts.answer import answer
from apps.comparisons.verdicts.conclusion import conclusion
from apps.comparisons.verdicts.conclusion_model import Conclusion
from apps.comparisons.verdicts.heat_map import heat_map
from apps.comparisons.verdicts.model import Answer
from apps.comparisons.verdicts.ranking_view import ranking_context
from apps.formats.ordering import natural_key

# The parameters that choose among the runs of the sides.
PINS = ("baseline_commit", "contender_commit", "batch")
# The page's name for each parameter of a verdict. There `measure` is the chart's.
PARAMETERS = {name: name for name in ("baseline", "contender", *PINS, "threshold", "noise")} | {
    "judge": "measure"
}
STEPS_OF_A_HISTORY = 2
SHOWN_SUBSETS = 12
LISTED_LENGTH = 22


def verdict_of(study: Study) -> tuple[Conclusion | None, Answer | None, str]:
    """Returns the conclusion, the two sides' verdict and any error text. One variant alone has no verdict."""
    try:
        return conclusion(study), answer(study) if study.contender else None, ""
    except Unanswerable as error:
        return None, None, str(error)


def verdict_context(study: Study, query: QueryDict) -> dict[str, Any]:
    """Returns the verdict's part of the experiment page's context."""
    concluded, found, refusal = verdict_of(study)
    # A chart's baseline is the page's, so it gives way to one that is chosen here.
    query = _changed(
        query, {"base": [pair for pair in query.getlist("base") if not pair.startswith("variant=")]}
    )
    shown: dict[str, Any] = {
        "conclusion": concluded,
        "answer": found,
        "refusal": refusal,
        "sides": (study.baseline, study.contender),
        "threshold": f"{100 * study.asked.threshold:g}%",
        "reset": _address(query, dict.fromkeys(PARAMETERS)),
        "has_history": len({(run.variant, run.step) for run in study.runs})
        >= len({run.variant for run in study.runs}) + STEPS_OF_A_HISTORY,
    }
    if concluded and found:
        sides = {"baseline": found.baseline.name, "contender_commit": None}
        shown |= {
            "sides": (found.baseline.name, found.contender.name),
            "chosen_baseline": found.baseline.name in study.variants
            and found.baseline.name != found.contender.name
            and found.baseline.name,
            "noise": f"{100 * study.asked.noise:g}%" if study.asked.noise else "",
            "takes_noise": study.asked.noise
            or any(cell.basis != "repeats" for cell in found.cells if cell.main),
            "swap": _address(query, _swapped(found, query)),
            # Among more than two variants, the pair is a detail until the user chooses one.
            "pair_leads": not concluded.ranking[2:] or bool(study.asked.contender),
            "overall": found.overall and found.overall.cells > 1 and _shown(found.overall),
            "by": [
                (dimension, [*map(_shown, subsets)])
                for dimension, subsets in grouped(found.by, lambda one: one.dimension).items()
                if len(subsets) <= SHOWN_SUBSETS and any(one.cells > 1 for one in subsets)
            ],
            "leans": any(
                cell.verdict == "inconclusive" and not (cell.ci_low or 0) <= 1 <= (cell.ci_high or 1)
                for cell in found.cells
            ),
            "grid": heat_map(found.cells),
            "rows": [_shown(cell) for cell in (*found.failures, *found.cells)],
        }
        if concluded.ranking[1:]:
            # Sides that are commits or labels are ranked under their titles, which no address takes.
            is_of_variants = any(one.variant == found.baseline.name for one in concluded.ranking)
            shown["ranking"] = ranking_context(
                concluded,
                found.baseline.name if is_of_variants else found.baseline.title,
                study.experiment.colours | {run.side: run.colour for run in study.current},
                lambda name: (
                    _address(query, {**sides, "contender": name}) if name in study.variants else None
                ),
            )
    shown["names"] = _short_names(sorted({*study.variants, *filter(None, shown["sides"])}, key=natural_key))
    return {"verdict": shown}


def _short_names(names: Sequence[str]) -> list[tuple[str, str]]:
    """Returns each name with its text for a narrow list, without the prefix that all the long ones share."""
    long = [name for name in names if len(name) > LISTED_LENGTH]
    shared = commonprefix([name[:-1] for name in long])  # noqa: RUF071 (they are no paths)
    start = re.sub(r"[^-_/ ,=]*$", "", shared) if long[1:] else ""
    return [(name, f"…{name.removeprefix(start)}" if start and name in long else name) for name in names]


def _changed(query: QueryDict, changes: Mapping[str, list[str] | str | None]) -> QueryDict:
    changed = query.copy()
    for name, value in changes.items():
        changed.pop(name, None)
        if value:
            changed.setlist(name, [value] if isinstance(value, str) else value)
    return changed


def _address(query: QueryDict, changes: Mapping[str, str | None]) -> str:
    return f"?{_changed(query, changes).urlencode()}"


def _swapped(found: Answer, query: QueryDict) -> dict[str, str | None]:
    commits = [query.get("contender_commit"), query.get("baseline_commit")]
    if found.baseline.name == found.contender.name and found.baseline.commits and found.contender.commits:
        commits = [found.contender.commits[-1], found.baseline.commits[-1]]
    return {
        "baseline": found.contender.name,
        "contender": found.baseline.name,
        "baseline_commit": commits[0],
        "contender_commit": commits[1],
        "batch": query.get("batch") if query.get("batch") in found.baseline.batches else None,
    }


def _shown(judged: object) -> dict[str, Any]:
    fields = {"basis": "", **vars(judged)}
    return {**fields, "change": change(fields), "interval": interval(fields)}
