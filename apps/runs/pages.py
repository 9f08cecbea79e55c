"""The upload page, the run page, and a run's raw files."""

from collections import defaultdict
from typing import Any

from django.conf import settings
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.http import content_disposition_header

from apps.accounts.actor import actor_of
from apps.accounts.models import Role
from apps.accounts.page_access import requires
from apps.analysis.findings.groups import group_findings, patterns
from apps.formats.disclosure.screen import Screen
from apps.formats.files.paths import name_of
from apps.formats.options import TABLE_LAYOUTS
from apps.formats.ordering import natural_key
from apps.runs.editing import may_delete
from apps.runs.file_text import excerpt_of, text_of
from apps.runs.models import Experiment, KeptFile, Run
from apps.runs.run_telemetry.page import telemetry_context
from apps.runs.screening import screened

SUGGESTED_EXPERIMENTS = 200
FINDINGS_PER_PAGE = 50  # of each pattern


@requires(Role.UPLOADER)
def upload(request: HttpRequest) -> HttpResponse:
    return render(request, "runs/upload.html", upload_context())


def upload_context() -> dict[str, Any]:
    """Returns what templates/runs/upload_form.html needs."""
    slugs = Experiment.objects.order_by("-updated_at").values_list("slug", flat=True)
    return {
        "slugs": slugs[:SUGGESTED_EXPERIMENTS],
        "limit_mb": settings.BENCHHUB_MAX_UPLOAD_MB,
        "layouts": TABLE_LAYOUTS,
    }


@requires(Role.VIEWER)
def run(request: HttpRequest, run_id: int) -> HttpResponse:
    screen = Screen(actor_of(request).audience)
    shown = screened(get_object_or_404(Run.objects.select_related("experiment", "upload"), pk=run_id), screen)
    files = sorted(shown.files.all(), key=lambda file: (file.path != shown.paths[0], natural_key(file.path)))
    drawn = (
        "id",
        "throughput_unit",
        "intervals",
        "series_start_s",
        "series_end_s",
        "clients",
        "histogram",
        "hosts",
        "started_at",
        "duration_s",
        "clock_offsets",
    )
    groups = patterns(group_findings(shown.findings, shown.rhythms))
    excerpt, is_cut = excerpt_of(files[0], shown, screen) if files else ("", False)
    telemetry = telemetry_context(shown, groups, request.GET)
    context = {
        "run": shown,
        "configuration": screen.settings(shown.configuration()) if shown.configuration_paths else {},
        "chart": {
            "colour": shown.colour,
            "spans": _spans(shown),
            "causes": {fold["finding"]["number"]: fold["causes"] for fold in telemetry["folds"]},
            "asked": telemetry["span"] and [telemetry["span"]["start_s"], telemetry["span"]["end_s"]],
            **{name: getattr(shown, name) for name in drawn},
        },
        "finding_groups": [
            (group, Paginator(group.findings, FINDINGS_PER_PAGE).get_page(request.GET.get("page")))
            for group in groups
        ],
        **telemetry,
        "opened": _opened(request, telemetry),
        "latencies": sorted(shown.latency_ms.items(), key=_latency_order),
        "files": files,
        "excerpt": excerpt,
        "excerpt_is_cut": is_cut,
        "may_delete": may_delete(actor_of(request), shown.upload),
    }
    return render(request, "runs/run.html", context)


def _spans(run: Run) -> dict[str, list[float]]:
    """Returns the findings' starts and ends as one flat list for each kind, which keeps the page small."""
    spans: dict[str, list[float]] = defaultdict(list)
    for finding in run.findings:
        if not finding["dismissed"]:
            spans[finding["kind"]] += [finding["start_s"], finding["end_s"]]
    return {kind: [int(at) if at == int(at) else round(at, 3) for at in ends] for kind, ends in spans.items()}


def _opened(request: HttpRequest, telemetry: dict[str, Any]) -> list[str]:
    """Returns the sections of the page that start open. Most start closed if there are causes to show."""
    if "open" in request.GET:
        return request.GET["open"].split(",")
    if not (telemetry["has_samples"] and telemetry["folds"]):
        return ["findings", "telemetry", "facts", "files"]
    return ["telemetry"] if telemetry["pending_fetches"] or "charts" in request.GET else []


def _latency_order(pair: tuple[str, float]) -> tuple[int, float]:
    name, value = pair
    return {"min": 0, "avg": 1, "max": 3, "stddev": 4}.get(name, 2), value


@requires(Role.VIEWER)
def raw_file(request: HttpRequest, run_id: int, file_id: int) -> StreamingHttpResponse:
    file = get_object_or_404(KeptFile, pk=file_id, runs=run_id)
    screen = Screen(actor_of(request).audience)
    text = text_of(file, get_object_or_404(Run, pk=run_id), screen)
    response = StreamingHttpResponse(text, content_type="text/plain; charset=utf-8")
    if screen.shows_all:
        response["Content-Length"] = file.size
    response["Content-Disposition"] = str(
        content_disposition_header("download" in request.GET, name_of(file.path))
    )
    return response
