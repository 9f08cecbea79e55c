"""What templates/comparisons/verdict.html shows."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from django.http import QueryDict

from apps.analysis.verdicts.wording import change, interval
from apps.comparisons.verdicts.answer import answer
from apps.comparisons.verdicts.model import Answer, CellVerdict, Unanswerable
from apps.comparisons.verdicts.queries import VerdictQuerySerializer, question_of
from apps.comparisons.verdicts.results import Result, results_of
from apps.comparisons.verdicts.sides import usual_sides
from apps.formats.ordering import natural_key
from apps.runs.models import Experiment, Run

# They choose among the runs of the sides.
PINS = ("baseline_commit", "contender_commit", "batch")
# The page's name for each parameter of a verdict. There `measure` is the chart's.
PARAMETERS = {name: name for name in ("baseline", "contender", *PINS, "threshold")} | {"judge": "measure"}
STEPS_OF_A_HISTORY = 2


def verdict_of(experiment: Experiment, runs: Sequence[Result], query: QueryDict) -> tuple[Answer | None, str]:
    """The answer to a page's address, or why there is none. With only one variant, neither."""
    form = VerdictQuerySerializer(
        data={field: query[name] for name, field in PARAMETERS.items() if query.get(name)}
    )
    if not form.is_valid():
        return None, f"The address has a wrong value for {' and '.join(form.errors)}."
    asked = form.validated_data
    if not (sides := usual_sides(runs, asked.get("baseline"), asked.get("contender"))):
        return None, ""
    try:
        return answer(
            experiment, runs, question_of({**asked, "baseline": sides[0], "contender": sides[1]})
        ), ""
    except Unanswerable as error:
        return None, str(error)


def verdict_context(experiment: Experiment, runs: Sequence[Run], query: QueryDict) -> dict[str, Any]:
    """To be merged into the page's context. `verdict.answer` is None where there is no verdict."""
    results = results_of(runs)
    found, refusal = verdict_of(experiment, results, query)
    in_form = ("baseline", "contender", "threshold")
    others = [(name, value) for name, values in query.lists() for value in values if name not in in_form]
    shown: dict[str, Any] = {
        "answer": found,
        "refusal": refusal,
        "reset": _address(query, dict.fromkeys(PARAMETERS)),
        "has_history": len({(run.variant, run.step) for run in results})
        >= len({run.variant for run in runs}) + STEPS_OF_A_HISTORY,
    }
    if found:
        names = {run.variant for run in runs} | {found.baseline.name, found.contender.name}
        loads = sorted({cell.concurrency or 0 for cell in found.cells})
        shown |= {
            "names": sorted(names, key=natural_key),
            "kept": others,
            "pins": PINS,
            "threshold": f"{100 * found.threshold:g}%",
            "swap": _address(query, _swapped(found, query)),
            "loads": loads,
            "leans": any(
                cell.verdict == "inconclusive" and not cell.ci_low <= 1 <= cell.ci_high
                for cell in found.cells
            ),
            "grid": _grid(found.cells, loads),
            "rows": [_shown(cell) for cell in (*found.failures, *found.cells)],
        }
    return {"verdict": shown}


def _address(query: QueryDict, changes: dict[str, str | None]) -> str:
    changed = query.copy()
    for name, value in changes.items():
        changed.pop(name, None)
        if value:
            changed[name] = value
    return f"?{changed.urlencode()}"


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


def _shown(cell: CellVerdict) -> dict[str, Any]:
    return {**vars(cell), "change": change(vars(cell)), "interval": interval(vars(cell))}


def _grid(cells: Sequence[CellVerdict], loads: Sequence[int]) -> list[dict[str, Any]]:
    """For each measure, a row a workload. A count that is zero throughout needs no rows."""
    titles = {cell.title for cell in cells if cell.baseline or cell.contender or cell.main}
    tools = {(cell.tool, cell.unit) for cell in cells if cell.main}
    rows: dict[str, dict[tuple[str, str], dict[int, Any]]] = defaultdict(lambda: defaultdict(dict))
    for cell in cells:
        if cell.title in titles:
            tool = cell.tool if len({name for name, _ in tools}) > 1 else None
            name = ", ".join(filter(None, [cell.workload, cell.setup, tool]))
            rows[cell.title][name, cell.unit][cell.concurrency or 0] = _shown(cell)
    return [
        {
            "title": title,
            "rows": [(name, [by_load.get(load) for load in loads]) for (name, _), by_load in members.items()],
        }
        for title, members in rows.items()
    ]
