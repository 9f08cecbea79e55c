"""The API for Opsview servers."""

from typing import Any

import httpx
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiResponse, extend_schema, extend_schema_view
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.validators import UniqueValidator

from apps.accounts.actor import actor_of
from apps.accounts.audit import Audited
from apps.accounts.models import Role
from apps.downtime import servers
from apps.downtime.api.fields import wait_field
from apps.downtime.api.waiting import wait_while
from apps.downtime.locking import downtime_lock
from apps.downtime.models import OpsviewServer
from apps.downtime.removal import server_lines
from apps.downtime.routing import mark_due
from apps.downtime.tasks import queue_due_servers
from apps.web.described import described, schema_of
from apps.web.fields import NameField, StrictInput, validated
from apps.web.removal import Lines, PreviewsRemoval

DEFAULT_IMPORT_WAIT_S = 30
IMPORT_OUTCOME = {"at": str, "added": int, "known": int, "skipped": list[str], "error": str}


class OpsviewServerSerializer(StrictInput, serializers.ModelSerializer):
    name = NameField(validators=[UniqueValidator(OpsviewServer.objects.all(), "That name is taken.")])
    username = NameField()
    password = serializers.CharField(write_only=True, trim_whitespace=False, max_length=1000)
    tag = NameField(
        required=False, help_text="Among several servers, it serves these hosts. Default: `name`."
    )
    timeout_s = serializers.IntegerField(required=False, min_value=1, max_value=120)
    last_import = described(
        {
            "type": "object",
            "nullable": True,
            "properties": {name: schema_of(hint) for name, hint in IMPORT_OUTCOME.items()},
        }
    )

    class Meta:
        model = OpsviewServer
        read_only_fields = ("removing", "last_error", "last_synced_at")
        fields = (
            "id",
            "name",
            "url",
            "username",
            "password",
            "tag",
            "timeout_s",
            "last_import",
            *read_only_fields,
        )

    def validate_url(self, text: str) -> str:
        try:
            url = httpx.URL(text)
            url.host.encode("idna")
        except (httpx.InvalidURL, UnicodeError):
            raise ValidationError("It is not a valid URL.") from None
        if url.scheme not in ("http", "https") or not url.host or not 0 < (url.port or 80) < 65536:
            raise ValidationError("Give it as https://opsview.example.com.")
        if set("@?#") & set(text):
            raise ValidationError("Give only the address. The user name and password have their own fields.")
        return text

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        moves = self.instance and self.instance.url != given.get("url", self.instance.url)
        if moves and "password" not in given:
            # Otherwise anyone who may edit a server could have the password sent to them.
            raise ValidationError({"password": "Give it again when the URL changes."})
        return given

    def create(self, given: dict[str, Any]) -> OpsviewServer:
        return servers.add_server(**given)

    def update(self, server: OpsviewServer, given: dict[str, Any]) -> OpsviewServer:
        return servers.change_server(server, **given)


class HostImportSerializer(StrictInput):
    matching = NameField(default="*", help_text="A pattern for the names, such as `db*`.")
    wait = wait_field()


class RemovalSerializer(serializers.Serializer):
    force = serializers.BooleanField(
        default=False, help_text="Forget it now, leaving its windows to run out."
    )


@extend_schema_view(removal=extend_schema(parameters=[RemovalSerializer]))
class OpsviewServerViewSet(PreviewsRemoval, Audited, viewsets.ModelViewSet):
    queryset = OpsviewServer.objects.all()
    serializer_class = OpsviewServerSerializer
    http_method_names = ["get", "head", "post", "patch", "delete"]
    lookup_value_regex = "[0-9]{1,18}"
    read_role = Role.VIEWER
    write_role = Role.OPERATOR
    public_read = False

    def _save(self, verb: str, serializer: Any) -> None:
        with downtime_lock():
            super()._save(verb, serializer)
        queue_due_servers()

    @extend_schema(
        parameters=[RemovalSerializer],
        responses={
            204: None,
            202: OpenApiResponse(description="It goes once it holds no window of BenchHub's."),
        },
    )
    def destroy(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        """Take BenchHub's windows out of this server, then forget it."""
        is_gone = servers.remove_server(actor_of(request), self.get_object(), self._is_forced())
        queue_due_servers()
        return Response(status=204 if is_gone else 202)

    def _is_forced(self) -> bool:
        return bool(validated(RemovalSerializer, self.request.query_params)["force"])

    def removal_question(self, server: OpsviewServer) -> str:
        return f"Forget {server} now?" if self._is_forced() else f"Remove the Opsview server {server}?"

    def removal_lines(self, server: OpsviewServer) -> Lines:
        return server_lines(server, self._is_forced())

    @extend_schema(request=None, responses={202: OpsviewServerSerializer})
    @action(detail=True, methods=["post"])
    def sync(self, request: Request, pk: str) -> Response:
        """Have a worker compare the windows now."""
        server = self.get_object()
        mark_due(self.get_queryset().filter(pk=server.pk))
        queue_due_servers()
        return Response(self.get_serializer(server).data, status=202)

    @extend_schema(
        request=HostImportSerializer,
        responses={
            200: OpenApiResponse(OpsviewServerSerializer, "Done: see `last_import`."),
            202: OpenApiResponse(OpsviewServerSerializer, "No worker has done it yet."),
        },
    )
    @action(detail=True, methods=["post"], url_path="import-hosts")
    def import_hosts(self, request: Request, pk: str) -> Response:
        """Add the hosts that this server monitors, with its tag."""
        server = get_object_or_404(OpsviewServer, pk=pk, removing=False)
        given = validated(HostImportSerializer, request.data)
        servers.ask_for_import(actor_of(request), server, given["matching"])
        queue_due_servers()
        unfinished = self.get_queryset().filter(pk=pk, wanted_import__isnull=False)
        wait_while(unfinished, given.get("wait", DEFAULT_IMPORT_WAIT_S))
        server = self.get_object()
        return Response(self.get_serializer(server).data, status=202 if server.wanted_import else 200)
