"""The API for downtime windows and their recurrences."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse, extend_schema, inline_serializer
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.actor import actor_of
from apps.accounts.models import Role, Token
from apps.downtime import windows
from apps.downtime.api import inputs
from apps.downtime.api.waiting import wait_for_opsview
from apps.downtime.models import Recurrence, State, Window
from apps.downtime.recurrence import make_windows_of, stop_recurrence
from apps.downtime.removal import recurrence_lines, window_lines
from apps.downtime.tasks import queue_due_servers
from apps.downtime.window_requests import Idempotency, create_once
from apps.web.consequences import quoted
from apps.web.described import described
from apps.web.fields import validated
from apps.web.removal import Lines, PreviewsRemoval

IDEMPOTENCY_KEY = OpenApiParameter(
    "Idempotency-Key", str, "header", description="A retry with the same key makes no second window."
)


class WindowSerializer(serializers.ModelSerializer):
    state = described({"type": "string", "enum": State.values})
    hosts = serializers.ListField(child=serializers.CharField(), source="host_names", read_only=True)
    services = serializers.ListField(child=serializers.CharField(), read_only=True)

    class Meta:
        model = Window
        fields = (
            *("id", "state", "reason", "hosts", "services", "start", "end", "planned_end", "confirmed_until"),
            *("comment", "requested_by", "origin", "recurrence", "created_at", "cancelled_at", "failed_at"),
        )


class DowntimeAccess:
    read_role = Role.VIEWER
    write_role = Role.OPERATOR
    token_scope = Token.Scope.DOWNTIME
    lookup_value_regex = "[0-9]{1,18}"


class WindowViewSet(PreviewsRemoval, DowntimeAccess, viewsets.ReadOnlyModelViewSet):
    serializer_class = WindowSerializer
    queryset = Window.objects.none()

    def get_queryset(self) -> QuerySet[Window]:
        query = validated(inputs.WindowQuerySerializer, self.request.query_params) if not self.detail else {}
        return inputs.matching(Window.objects.with_state(), query)

    def handle_exception(self, error: Exception) -> Response:
        if isinstance(error, windows.WindowConflict):
            return Response({"detail": str(error)}, status=409)
        return super().handle_exception(error)

    def _once_settled(self, window_ids: list[int], wait_s: float) -> Any:
        if self.request.method != "GET":
            queue_due_servers()
        wait_for_opsview(window_ids, wait_s)
        settled = Window.objects.with_state().filter(pk__in=window_ids).order_by("id")
        return WindowSerializer(settled, many=True).data

    def _wait_s(self, source: Any) -> float:
        return float(validated(inputs.OpsviewWaitSerializer, source).get("wait", 0))

    @extend_schema(parameters=[inputs.WindowQuerySerializer])
    def list(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        """BenchHub's windows, and those that others made in Opsview."""
        return super().list(request)

    @extend_schema(parameters=[inputs.OpsviewWaitSerializer])
    def retrieve(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        return Response(self._once_settled([self.get_object().pk], self._wait_s(request.query_params))[0])

    @extend_schema(
        parameters=[IDEMPOTENCY_KEY],
        request=inputs.NewWindowSerializer,
        responses={201: WindowSerializer, 200: OpenApiResponse(WindowSerializer, "Made by an earlier try.")},
    )
    def create(self, request: Request) -> Response:
        """Put hosts into downtime. With `repeat`, the reply is the first window."""
        actor = actor_of(request)
        idempotency = Idempotency.of(actor, request.headers.get("Idempotency-Key"), request.data)
        wait_s = self._wait_s(request.data)
        # Before validation, since by the time of a retry its start may be in the past.
        window, is_new = idempotency.earlier_window(), False
        if window is None:
            wanted = validated(inputs.NewWindowSerializer, request.data)["wanted"]
            window, is_new = create_once(actor, wanted, idempotency)
        return Response(self._once_settled([window.pk], wait_s)[0], status=201 if is_new else 200)

    @extend_schema(request=inputs.ExtensionSerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        """Extend a window. Opsview has the extension once `confirmed_until` reaches `end`."""
        window = self.get_object()
        form = inputs.ExtensionSerializer(data=request.data, context={"window": window})
        form.is_valid(raise_exception=True)
        windows.extend_window(actor_of(request), window, form.validated_data["end"])
        return Response(self._once_settled([window.pk], form.validated_data["wait"])[0])

    @extend_schema(parameters=[inputs.OpsviewWaitSerializer], responses={200: WindowSerializer})
    def destroy(self, request: Request, pk: str) -> Response:
        """Cancel a window. It stays in the list."""
        window, wait_s = self.get_object(), self._wait_s(request.query_params)
        windows.cancel_window(actor_of(request), window)
        if window.recurrence_id:
            make_windows_of(window.recurrence_id)
        return Response(self._once_settled([window.pk], wait_s)[0])

    def removal_question(self, window: Window) -> str:
        return f"Cancel the window {quoted(window.comment)}?"

    def removal_lines(self, window: Window) -> Lines:
        windows.refuse_if_made_in_opsview(window)
        return window_lines(window)

    @extend_schema(
        request=inputs.CancellationSerializer,
        responses=inline_serializer("CancelledWindows", {"results": WindowSerializer(many=True)}),
    )
    @action(detail=False, methods=["post"])
    def cancel(self, request: Request) -> Response:
        """Cancel this token's own windows on those hosts."""
        given = validated(inputs.CancellationSerializer, request.data)
        cancelled = windows.cancel_own_windows(actor_of(request), given["hosts"])
        return Response({"results": self._once_settled(cancelled, given.get("wait", 0))})


class RecurrenceSerializer(serializers.ModelSerializer):
    hosts: serializers.Field = serializers.SlugRelatedField(slug_field="name", many=True, read_only=True)

    class Meta:
        model = Recurrence
        fields = (
            *("id", "hosts", "tag", "repeat", "time_zone", "local_date", "local_time", "duration_s", "until"),
            *("comment", "requested_by", "created_at", "stopped_at"),
        )


class RecurrenceViewSet(PreviewsRemoval, DowntimeAccess, viewsets.ReadOnlyModelViewSet):
    """The rules behind repeating windows. One is made by `POST downtimes/` with `repeat`."""

    queryset = Recurrence.objects.prefetch_related("hosts")
    serializer_class = RecurrenceSerializer

    @extend_schema(responses={200: RecurrenceSerializer})
    def destroy(self, request: Request, pk: str) -> Response:
        """Stop repeating, and cancel the coming windows."""
        recurrence = self.get_object()
        stop_recurrence(actor_of(request), recurrence)
        queue_due_servers()
        return Response(self.get_serializer(recurrence).data)

    def removal_question(self, recurrence: Recurrence) -> str:
        return f"Stop repeating {quoted(recurrence.comment)}?"

    def removal_lines(self, recurrence: Recurrence) -> Lines:
        return recurrence_lines(recurrence)
