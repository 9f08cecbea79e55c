"""The routes that list, change, test and poll sources."""

from django.db.models import QuerySet
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework import viewsets
from rest_framework.decorators import action
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts import audit
from apps.accounts.actor import actor_of
from apps.accounts.models import Role
from apps.hosts.models import hosts_named
from apps.telemetry.api.source_fields import AddressSerializer, SourceSerializer
from apps.telemetry.api.waiting import poll_now, try_address
from apps.telemetry.health import watched_sources
from apps.telemetry.models import Source
from apps.telemetry.polling.trials import PollReport
from apps.telemetry.variables import SourceVariables, shown_variables
from apps.web.described import schema_of
from apps.web.fields import validated


class SourceFilter(filters.FilterSet):  # type: ignore[misc]
    host = filters.CharFilter(method="of_host")
    kind = filters.CharFilter()

    def of_host(self, sources: QuerySet[Source], _: str, name: str) -> QuerySet[Source]:
        return sources.filter(host__in=hosts_named([name]))


class SourceViewSet(audit.Audited, viewsets.ModelViewSet):
    queryset = watched_sources()
    serializer_class = SourceSerializer
    filterset_class = SourceFilter
    lookup_value_regex = "[0-9]{1,18}"
    http_method_names = ["get", "head", "post", "patch", "delete"]
    read_role = Role.VIEWER
    write_role = Role.OPERATOR

    @extend_schema(request=None, responses={200: schema_of(PollReport)})
    @action(detail=True, methods=["post"])
    def poll(self, request: Request, pk: str) -> Response:
        """Have a worker read everything now, rates and sizes included, and store it."""
        source = self.get_object()
        if not source.is_polled:
            raise ValidationError("An agent pushes its samples, and cannot be polled.")
        return Response(poll_now(source))

    @extend_schema(request=AddressSerializer, responses={200: schema_of(PollReport)})
    @action(detail=False, methods=["post"])
    def test(self, request: Request) -> Response:
        """Have a worker try a URL. Nothing is saved."""
        given = validated(AddressSerializer, request.data)
        audit.record(actor_of(request), "source.tested", given["address"].describe().display_url)
        return Response(try_address(**given))

    @extend_schema(responses={200: schema_of(SourceVariables)})
    @action(detail=True)
    def variables(self, request: Request, pk: str) -> Response:
        """The server's variables as last read, and their latest changes."""
        return Response(shown_variables(self.get_object(), actor_of(request).audience))
