"""The routes that give a run's telemetry, and the causes of any span of it."""

from dataclasses import asdict

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from apps.accounts.models import Role
from apps.runs.api.run_inputs import RangeSerializer, SpanSerializer
from apps.runs.api.run_replies import CAUSES, EXPLANATION
from apps.runs.models import Run
from apps.runs.run_telemetry.span import span_causes
from apps.runs.run_telemetry.viewing import TelemetryCatalogue, catalogue_of, lines_of
from apps.web.described import schema_of
from apps.web.fields import validated

MAX_METRICS = 200
LINE = {
    "type": "object",
    "properties": {
        **{name: schema_of(str) for name in ("host", "instance", "origin", "metric")},
        "t_s": schema_of(list[float]),
        "values": schema_of(list[float | None]),
    },
}
SPAN_CAUSES = {
    "type": "object",
    "properties": {
        "start_s": schema_of(float),
        "end_s": schema_of(float),
        "summary": schema_of(str),
        "causes": CAUSES,
        "explanation": EXPLANATION,
    },
}


class TelemetryQuerySerializer(RangeSerializer):
    metric = serializers.ListField(
        child=serializers.CharField(max_length=300),
        min_length=1,
        max_length=MAX_METRICS,
        help_text="Repeatable.",
    )


class RunTelemetryView(APIView):
    read_role = Role.VIEWER

    @extend_schema(responses={200: schema_of(TelemetryCatalogue)})
    def get(self, request: Request, pk: int) -> Response:
        """The metrics and events that are kept with the run, and the polls that went unanswered."""
        return Response(asdict(catalogue_of(get_object_or_404(Run, pk=pk))))


class RunTelemetrySeriesView(APIView):
    read_role = Role.VIEWER

    @extend_schema(
        parameters=[TelemetryQuerySerializer],
        responses={200: {"type": "object", "properties": {"lines": {"type": "array", "items": LINE}}}},
    )
    def get(self, request: Request, pk: int) -> Response:
        """A line for each metric of each host and instance, in seconds of the run. Null is a gap."""
        run = get_object_or_404(Run, pk=pk)
        query = validated(TelemetryQuerySerializer, request.query_params)
        return Response({"lines": lines_of(run, query["metric"], query)})


class RunCausesView(APIView):
    read_role = Role.VIEWER

    @extend_schema(parameters=[SpanSerializer], responses={200: SPAN_CAUSES})
    def get(self, request: Request, pk: int) -> Response:
        """Explains any span of the run, by setting its telemetry against the steady time around it."""
        run = get_object_or_404(Run, pk=pk)
        return Response(span_causes(run, **validated(SpanSerializer, request.query_params)))
