"""The API's boxes, overlay, figure, differences and exports."""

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
from apps.comparisons.boxes import CellBox, SharedWindow, summarise
from apps.comparisons.differences import Differences, checked_differences
from apps.comparisons.explanations.page import reason_names
from apps.comparisons.exports.files import export
from apps.comparisons.figures.draw import draw
from apps.comparisons.figures.model import Figure
from apps.comparisons.figures.view import View
from apps.comparisons.overlay import OVERLAID_FIELDS, overlay
from apps.comparisons.queries import (
    BoxesQuerySerializer,
    OverlayQuerySerializer,
    SidesQuerySerializer,
    ViewQuerySerializer,
)
from apps.comparisons.screened_queries import screened_query
from apps.comparisons.stall_sentence import stall_sentence
from apps.comparisons.study.measures import THROUGHPUT, available_measures
from apps.comparisons.study.study import Study
from apps.comparisons.study.usable import LeftOut
from apps.comparisons.verdicts.page import verdict_of
from apps.formats.disclosure.audience import Audience
from apps.runs.models import Experiment, Run
from apps.web.described import schema_of
from apps.web.fields import validated


@dataclass(frozen=True)
class BoxesReply:
    summary: str
    boxes: list[CellBox]
    windows: list[SharedWindow]
    left_out: list[LeftOut]
    measures: list[str]


def _study(request: Request, slug: str, query: Mapping[str, Any]) -> Study:
    return Study(get_object_or_404(Experiment, slug=slug), query, actor_of(request).audience)


class BoxesView(APIView):
    read_role = Role.VIEWER

    @extend_schema(parameters=[BoxesQuerySerializer], responses={200: schema_of(BoxesReply)})
    def get(self, request: Request, slug: str) -> Response:
        """A box for each variant, workload, concurrency and value of a swept label."""
        query = validated(BoxesQuerySerializer, request.query_params)
        study = _study(request, slug, {**query, "judge": query.get("measure")})
        measures = available_measures(study.runs)
        measure = query.get("measure") or next(iter(measures), THROUGHPUT)
        if measures and measure not in measures:
            raise ValidationError({"measure": f"No run has it. They have: {', '.join(measures)}."})
        summary = summarise(study, study.selection, measure, query["over"], query.get("pool", ()))
        concluded, _, refusal = verdict_of(study)
        sentence = " ".join(
            filter(None, [concluded.sentence if concluded else refusal, stall_sentence(study.current)])
        )
        boxes = [box for group in summary.groups for box in group.boxes]
        windows = [group.window for group in summary.groups]
        return Response(BoxesReply(sentence, boxes, windows, summary.left_out, measures))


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
        """The configuration, versions, options and labels in which two variants differ, and all of them."""
        query = validated(SidesQuerySerializer, request.query_params)
        study = _study(request, slug, query)
        return Response(checked_differences(study, query, reason_names(study)))


class ExportView(APIView):
    read_role = Role.VIEWER

    @extend_schema(parameters=[ViewQuerySerializer], responses={(200, "*/*"): OpenApiTypes.BINARY})
    def get(self, request: Request, slug: str, file: str) -> HttpResponseBase:
        """`report.html`, `summary.md`, or a table's name with `.csv`, `.json` or `.xml`.

        The tables are `runs`, `intervals`, `findings`, `files`, `differences`, `settings`, `verdict`,
        `overall`, `ranking`, and the view's own, such as `numbers`.
        """
        # An export travels, so it holds what a viewer may see, whoever asks for it.
        study = Study(get_object_or_404(Experiment, slug=slug), {}, Audience.VIEWER)
        knows_values = actor_of(request).audience is Audience.UPLOADER
        address = screened_query(request.query_params, study) if knows_values else request.query_params
        query = validated(ViewQuerySerializer, address)
        return export(study.reasked(query), file, address, query)
