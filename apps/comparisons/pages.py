"""Renders an experiment's page."""

from typing import Any

from django.core.exceptions import BadRequest
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from rest_framework.exceptions import APIException, ValidationError

from apps.accounts.actor import actor_of
from apps.accounts.models import Role
from apps.accounts.page_access import requires
from apps.analysis.analyse import ANALYSIS_VERSION
from apps.comparisons import overlay, run_table
from apps.comparisons.differences import differences
from apps.comparisons.dimensions import VARIANT, dimension_title, ordered
from apps.comparisons.explanations.page import reason_names, why_context
from apps.comparisons.exports.offline import embedded
from apps.comparisons.figures.draw import draw
from apps.comparisons.figures.view import View
from apps.comparisons.notes import notes_of
from apps.comparisons.page_cache import cached
from apps.comparisons.queries import page_views
from apps.comparisons.screened_queries import saved_views_of
from apps.comparisons.stall_sentence import stall_sentence
from apps.comparisons.study.measures import FAMILY, THROUGHPUT, available_measures, tail_latency
from apps.comparisons.study.study import Study
from apps.comparisons.verdicts.page import verdict_context
from apps.formats.disclosure.audience import Audience
from apps.runs.editing import may_delete_experiment
from apps.runs.models import Experiment

RUNS_PER_PAGE = 50
MAX_FILTER_VALUES = 200
MAX_PRESET_BUTTONS = 12


@requires(Role.VIEWER)
def experiment(request: HttpRequest, slug: str) -> HttpResponse:
    return render_experiment(request, get_object_or_404(Experiment, slug=slug))


def error_text(refusal: APIException) -> str:
    if isinstance(refusal.detail, dict):
        return f"The address has a wrong value for {' and '.join(refusal.detail)}."
    return " ".join(map(str, refusal.detail)) if isinstance(refusal.detail, list) else str(refusal.detail)


def render_experiment(request: HttpRequest, shown: Experiment, shared_at: str | None = None) -> HttpResponse:
    """Renders the page. Through a share link, at `shared_at`, it is read-only and links nowhere else."""
    try:
        query, _ = page_views(request.GET)
    except ValidationError as refusal:
        raise BadRequest(error_text(refusal)) from refusal
    study = Study(shown, query, Audience.LINK if shared_at else actor_of(request).audience)
    if _is_against_itself(study):
        address = request.GET.copy()
        del address["contender"]
        return redirect(f"{request.path}?{address.urlencode()}")
    source = shared_at or reverse("api:experiment-detail", args=[shown.slug])
    context = {
        **cached(study, request.get_full_path(), lambda: _analysis(request, study, query, source)),
        "experiment": shown,
        "readonly": bool(shared_at),
        "source": source,
        "notes": notes_of(study),
        "saved_views": saved_views_of(study),
    }
    if shared_at:
        context |= {"may": {}, "actor": None}
    else:
        context |= {
            "may_delete": may_delete_experiment(actor_of(request), shown),
            "sensitivities": Experiment.Sensitivity.values,
            "share_links": shown.share_links.order_by("id"),
        }
    return render(request, "comparisons/experiment.html", context)


def _analysis(request: HttpRequest, study: Study, query: dict[str, Any], source: str) -> dict[str, Any]:
    """Returns the cacheable part of the context: all that follows from the runs, the URL and the audience.

    It holds no more runs than it shows.
    """
    figure = draw(study, View.of(query))
    presets = overlay.presets(study.current)
    return {
        **verdict_context(study, request.GET),
        **why_context(study, request.GET),
        "has_runs": bool(study.all_runs),
        "run_count": len(study.runs),
        "stall_sentence": stall_sentence(study.current),
        "data": embedded({"source": source, "figure": figure, "filters": _filter_choices(study)}),
        "has": {
            "tradeoff": tail_latency(study.counted) and THROUGHPUT in available_measures(study.counted),
            "distribution": study.has("histogram"),
            "statements": study.has("statements"),
        },
        "presets": presets,
        "presets_are_many": len(presets) > MAX_PRESET_BUTTONS,
        "presets_name_workload": len({preset.workload for preset in presets}) > 1,
        "variants": ordered(VARIANT, (run.variant for run in study.counted)),
        "differences": differences(study, reason_names(study)),
        "out_of_date": sum(run.analysis_version < ANALYSIS_VERSION for run in study.all_runs),
        **_run_table(request, study, figure.view.get("measure", [THROUGHPUT])[0]),
    }


def _is_against_itself(study: Study) -> bool:
    """Returns whether both sides are one variant with a single step, while there are other variants."""
    asked = study.asked
    if not asked.contender or asked.contender != asked.baseline or len(study.variants) < 2:
        return False
    return len({run.step for run in study.runs if run.variant == asked.contender}) == 1


def _run_table(request: HttpRequest, study: Study, measure: str) -> dict[str, Any]:
    sort = request.GET.get("sort", run_table.DEFAULT_SORT)
    if measure.startswith(FAMILY):
        measure = next(iter(available_measures(study.runs)), THROUGHPUT)
    columns = run_table.columns_for(study.runs, measure)
    page = Paginator(range(len(study.runs)), RUNS_PER_PAGE).get_page(request.GET.get("page"))
    runs = run_table.sort_runs(study.runs, columns, sort)
    table = run_table.table_context(study.runs, [runs[at] for at in page], columns)
    return {"page": page, "sort": sort, "table": table}


def _filter_choices(study: Study) -> dict[str, Any]:
    return {
        "active": [
            {"key": key, "title": dimension_title(key), "value": value}
            for key, values in study.filters.items()
            for value in values
        ],
        "offered": [
            {"key": key, "title": dimension_title(key), "values": values}
            for key, values in study.values.items()
            if len(values) <= MAX_FILTER_VALUES
        ],
    }
