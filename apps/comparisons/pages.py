from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from django.core.exceptions import BadRequest
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from apps.accounts.actor import actor_of
from apps.accounts.models import Role
from apps.accounts.page_access import requires
from apps.comparisons import overlay, run_table
from apps.comparisons.boxes import CellBox, Group, Summary, summarise
from apps.comparisons.cells import runs_of
from apps.comparisons.headline import headline
from apps.comparisons.measures import THROUGHPUT, available_measures, title_of
from apps.comparisons.queries import BoxesQuerySerializer
from apps.formats.ordering import natural_key
from apps.runs.editing import may_delete_experiment
from apps.runs.findings import out_of_date_runs
from apps.runs.models import Experiment, Run

RUNS_PER_PAGE = 100
DRAWN_OUTLIERS = 200


@requires(Role.VIEWER)
def experiment(request: HttpRequest, slug: str) -> HttpResponse:
    shown = get_object_or_404(Experiment, slug=slug)
    form = BoxesQuerySerializer(data=request.GET)
    if not form.is_valid():
        raise BadRequest(f"The address has a wrong value for {' and '.join(form.errors)}.")
    query = form.validated_data
    runs = runs_of(shown, query.get("workload"), query.get("label"))
    measures = available_measures(runs)
    measure = query["measure"] if query.get("measure") in measures else next(iter(measures), THROUGHPUT)
    if "over" not in request.GET:
        query["over"] = _telling_boxes(runs, measure)
    summary = summarise(runs, measure, query["over"])

    sort = request.GET.get("sort", run_table.DEFAULT_SORT)
    columns = run_table.columns_for(runs, measure)
    page = Paginator(run_table.sort_runs(runs, columns, sort), RUNS_PER_PAGE).get_page(
        request.GET.get("page")
    )
    presets = overlay.presets(runs)
    context = {
        "experiment": shown,
        "headline": headline(summary, runs),
        "query": {**query, "measure": measure},
        "measure_title": title_of(measure),
        "measures": [(name, title_of(name)) for name in measures],
        "workloads": sorted(
            shown.runs.exclude(workload=None).values_list("workload", flat=True).distinct(), key=natural_key
        ),
        "panels": _panels(summary.groups, shown, measure, query["over"]),
        "left_out": _by_reason(summary),
        "presets": presets,
        "presets_name_workload": len({preset.workload for preset in presets}) > 1,
        "overlay": {"default": overlay.default_run_ids(runs), "known": [run.pk for run in runs]},
        "page": page,
        "sort": sort,
        "table": run_table.table_context(runs, page.object_list, columns),  # type: ignore[arg-type]
        "out_of_date": out_of_date_runs().filter(experiment=shown).count(),
        "may_delete": may_delete_experiment(actor_of(request), shown),
        "sensitivities": Experiment.Sensitivity.values,
    }
    return render(request, "comparisons/experiment.html", context)


def _telling_boxes(runs: Sequence[Run], measure: str) -> str:
    """Without repeats, a box over runs is a single line, while the intervals have a spread to show."""
    cells = {(run.variant, run.workload, run.concurrency) for run in runs}
    unrepeated = len(cells) == len(runs) and all(run.judged for run in runs)
    return "intervals" if unrepeated and measure == THROUGHPUT else "runs"


def _panels(groups: Sequence[Group], shown: Experiment, measure: str, over: str) -> list[dict[str, Any]]:
    """A chart for each workload, tool and unit, so that unlike figures never share an axis."""
    panels: list[dict[str, Any]] = []
    for (workload, tool, unit), members in groupby(
        groups, lambda one: (one.setting.workload, one.setting.tool, one.setting.unit)
    ):
        alike = list(members)
        boxes = [box for group in alike for box in group.boxes]
        notes = defaultdict(list)
        for group in alike:
            for note in group.notes:
                notes[note].append(group.setting.concurrency)
        panels.append(
            {
                "id": f"boxes-{len(panels)}",
                "workload": workload,
                "tool": tool,
                "unit": unit,
                "groups": alike,
                "lower_is_better": boxes[0].lower_is_better,
                "has_steadiness": any(box.steadiness for box in boxes),
                "largest_cv": max((box.steadiness and box.steadiness.cv) or 0 for box in boxes),
                "notes": [
                    (note, where if len(where) < len(alike) else None) for note, where in notes.items()
                ],
                "chart": {
                    "over": over,
                    "axis": f"{title_of(measure)} ({unit})" if unit else title_of(measure),
                    "boxes": [_drawn(box, shown) for box in boxes],
                },
            }
        )
    return panels


def _drawn(box: CellBox, shown: Experiment) -> dict[str, Any]:
    step = len(box.outliers) // DRAWN_OUTLIERS + 1
    outliers = sorted({*box.outliers[::step], *box.outliers[-1:]})
    return {
        **vars(box),
        "steadiness": None,
        "outliers": outliers,
        "colour": shown.colours.get(box.variant, 0),
    }


def _by_reason(summary: Summary) -> list[tuple[str, list[int]]]:
    reasons = defaultdict(list)
    for entry in summary.left_out:
        reasons[entry.reason].append(entry.run_id)
    return list(reasons.items())
