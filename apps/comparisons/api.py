from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.exceptions import NotFound, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from apps.accounts.actor import actor_of
from apps.accounts.models import Role
from apps.comparisons.boxes import CellBox, summarise
from apps.comparisons.cells import LeftOut, runs_of
from apps.comparisons.differences import Differences, checked_differences
from apps.comparisons.exports.files import export
from apps.comparisons.figures.draw import draw
from apps.comparisons.figures.model import Figure
from apps.comparisons.figures.view import View
from apps.comparisons.headline import headline
from apps.comparisons.measures import THROUGHPUT, available_measures
from apps.comparisons.overlay import OVERLAID_FIELDS, overlay
from apps.comparisons.queries import (
    BoxesQuerySerializer,
    OverlayQuerySerializer,
    SidesQuerySerializer,
    ViewQuerySerializer,
)
from apps.comparisons.screened_queries import screened_query
from apps.comparisons.study import Study
from apps.formats.disclosure.audience import Audience
from apps.formats.disclosure.screen import Screen
from apps.runs.models import Experiment, Run
from apps.web.described import schema_of
from apps.web.fields import validated


@dataclass(frozen=True)
class Window:
    workload: str | None
    tool: str
    unit: str
    lower_is_better: bool
    concurrency: int | None
    start_s: float | None
    end_s: float | None
    interval_s: float | None
    sign_depends_on_cut: bool
    comparable: bool
    notes: tuple[str, ...]


@dataclass(frozen=True)
class BoxesReply:
    summary: str
    boxes: list[CellBox]
    windows: list[Window]
    left_out: tuple[LeftOut, ...]
    measures: list[str]


def _study(request: Request, slug: str, query: Mapping[str, Any]) -> Study:
    return Study(get_object_or_404(Experiment, slug=slug), query, actor_of(request).audience)


class BoxesView(APIView):
    read_role = Role.VIEWER

    @extend_schema(parameters=[BoxesQuerySerializer], responses={200: schema_of(BoxesReply)})
    def get(self, request: Request, slug: str) -> Response:
        """A box for each variant, workload and concurrency. Compared runs share one steady window."""
        query = validated(BoxesQuerySerializer, request.query_params)
        screen = Screen(actor_of(request).audience, lettered=True)
        runs = runs_of(
            get_object_or_404(Experiment, slug=slug), screen, query.get("workload"), query.get("label")
        )
        measures = available_measures(runs)
        measure = query.get("measure") or next(iter(measures), THROUGHPUT)
        if measures and measure not in measures:
            raise ValidationError({"measure": f"No run has it. They have: {', '.join(measures)}."})
        summary = summarise(runs, measure, query["over"])
        windows = [
            Window(
                **vars(group.setting),
                **{name: value for name, value in vars(group).items() if name not in ("setting", "boxes")},
            )
            for group in summary.groups
        ]
        boxes = [box for group in summary.groups for box in group.boxes]
        return Response(BoxesReply(headline(summary, runs), boxes, windows, summary.left_out, measures))


class OverlayView(APIView):
    read_role = Role.VIEWER

    @extend_schema(parameters=[OverlayQuerySerializer], responses={200: OpenApiTypes.OBJECT})
    def get(self, request: Request) -> Response:
        """The throughput and stalls of several runs, of any experiments."""
        query = validated(OverlayQuerySerializer, request.query_params)
        runs = Run.objects.select_related("experiment").only(*OVERLAID_FIELDS).in_bulk(query["runs"])
        if missing := [run_id for run_id in query["runs"] if run_id not in runs]:
            raise NotFound(f"There is no run {missing[0]}.")
        return Response({"runs": overlay([runs[run_id] for run_id in query["runs"]], query)})


class FigureView(APIView):
    read_role = Role.VIEWER

    @extend_schema(parameters=[ViewQuerySerializer], responses={200: schema_of(Figure)})
    def get(self, request: Request, slug: str) -> Response:
        """A view's charts and tables. With nothing to draw, `empty` says why."""
        query = validated(ViewQuerySerializer, request.query_params)
        return Response(draw(_study(request, slug, query), View.of(query)))


class DifferencesView(APIView):
    read_role = Role.VIEWER

    @extend_schema(parameters=[SidesQuerySerializer], responses={200: schema_of(Differences)})
    def get(self, request: Request, slug: str) -> Response:
        """The configuration, versions, options and labels in which two variants differ."""
        query = validated(SidesQuerySerializer, request.query_params)
        return Response(checked_differences(_study(request, slug, query), query))


class ExportView(APIView):
    read_role = Role.VIEWER

    @extend_schema(parameters=[ViewQuerySerializer], responses={(200, "*/*"): OpenApiTypes.BINARY})
    def get(self, request: Request, slug: str, file: str) -> HttpResponseBase:
        """`report.html`, `summary.md`, or a table's name with `.csv`, `.json` or `.xml`.

        The tables are `runs`, `intervals`, `findings`, `files`, `differences`, `verdict`, and the view's own,
        such as `numbers`.
        """
        # An export travels, so it holds what a viewer may see, whoever asks for it.
        study = Study(get_object_or_404(Experiment, slug=slug), {}, Audience.VIEWER)
        knows_values = actor_of(request).audience is Audience.UPLOADER
        address = screened_query(request.query_params, study) if knows_values else request.query_params
        query = validated(ViewQuerySerializer, address)
        return export(study.refiltered(query), file, address, query)
