"""The routes for a host's metrics, series, forecasts and pushed samples."""

import time

from drf_spectacular.utils import extend_schema
from rest_framework import viewsets
from rest_framework.decorators import action
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.models import Role
from apps.hosts.api import host_or_404
from apps.hosts.models import Host
from apps.telemetry.api.sample_fields import HostSeriesQuerySerializer, PushSerializer
from apps.telemetry.forecasts import Forecast, forecasts_of
from apps.telemetry.latest import Latest, latest_of
from apps.telemetry.pushes import Receipt, TooManyMetrics, take_push
from apps.telemetry.series import BadQuery, host_series
from apps.web.described import schema_of
from apps.web.fields import validated

SERIES = {
    "type": "object",
    "properties": {
        "t": schema_of(list[float]),
        "series": schema_of(dict[str, list[float | None]]),
        "gaps": schema_of(dict[str, list[float]]),
        "bucket_s": schema_of(float | None),
    },
}
METRICS = {
    "type": "object",
    "properties": {
        "results": schema_of(list[Latest]),
        "next": schema_of(str | None),
        "now": schema_of(float),
    },
}
FORECASTS = {
    "type": "object",
    "properties": {"results": schema_of(list[Forecast]), "next": schema_of(str | None)},
}


class HostSamplesViewSet(viewsets.GenericViewSet):
    queryset = Host.objects.all()
    lookup_field = "name"
    lookup_value_regex = r"[^/\x00]+"  # PostgreSQL cannot look for a NUL
    http_method_names = ["get", "head", "post"]
    read_role = Role.VIEWER
    write_role = Role.UPLOADER

    def get_object(self) -> Host:
        return host_or_404(self.kwargs["name"])

    @extend_schema(parameters=[HostSeriesQuerySerializer], responses={200: SERIES})
    @action(detail=True)
    def series(self, request: Request, name: str) -> Response:
        """Columns of equal length. Null is no reading at that time; `gaps` lists where one was due."""
        query = validated(HostSeriesQuerySerializer, request.query_params)["query"]
        try:
            return Response(host_series(self.get_object(), query))
        except BadQuery as error:
            raise ValidationError({error.field: str(error)}) from error

    @extend_schema(responses={200: METRICS})
    @action(detail=True)
    def metrics(self, request: Request, name: str) -> Response:
        """Every metric of the host and of each instance, with its present value, on one page."""
        return Response({"results": latest_of(self.get_object()), "next": None, "now": time.time()})

    @extend_schema(responses={200: FORECASTS})
    @action(detail=True)
    def forecasts(self, request: Request, name: str) -> Response:
        """The storage that is full or steadily growing, on one page. An unclear trend is left out."""
        return Response({"results": forecasts_of(self.get_object()), "next": None})

    @extend_schema(request=PushSerializer, responses={201: schema_of(Receipt)})
    @action(detail=True, methods=["post"])
    def samples(self, request: Request, name: str) -> Response:
        """Push samples, as `benchhub agent` does. One whose time is already stored changes nothing."""
        host, push = self.get_object(), validated(PushSerializer, request.data)
        samples = [(sample["t"], sample["metrics"]) for sample in push["samples"]]
        try:
            return Response(take_push(host, push["interval_s"], samples), status=201)
        except TooManyMetrics as error:
            raise ValidationError({"samples": str(error)}) from error
