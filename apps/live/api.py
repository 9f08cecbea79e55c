"""The API through which `benchhub run` streams a benchmark, and pages follow it."""

import hmac
import time
from typing import Any

from django.db.models import Q, QuerySet
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.actor import actor_of
from apps.accounts.models import Role
from apps.analysis.arrays.downsample import downsample
from apps.formats.disclosure.screen import Screen
from apps.live import host_facts, output, receiving, statements
from apps.live.handover import hand_over_if_counted
from apps.live.inputs import AnnouncementSerializer, LiveSeriesQuerySerializer, ReportSerializer
from apps.live.models import STATES, LiveRun
from apps.live.trash import shown
from apps.runs.api.run_replies import RunSerializer
from apps.runs.api.upload_fields import ImportWaitSerializer
from apps.runs.api.waiting import awaits_causes, wait_for_import
from apps.runs.models import Run, Upload
from apps.web.described import schema_of
from apps.web.fields import validated

SERIES = {
    "type": "object",
    "properties": {
        "t_s": schema_of(list[float]),
        "throughput": schema_of(list[float]),
        "throughput_unit": schema_of(str | None),
        "latest": schema_of(dict[str, float] | None),
        "zero_s": schema_of(float),
        "now_s": schema_of(float),
        "last_lines": schema_of(list[str]),
    },
}


class LiveRunSummarySerializer(serializers.ModelSerializer):
    url = serializers.SerializerMethodField()
    state = serializers.CharField(read_only=True, help_text=f"One of {', '.join(STATES)}.")
    experiment = serializers.CharField(read_only=True)
    variant = serializers.CharField(source="__str__", read_only=True)
    hosts = serializers.ListField(child=serializers.CharField(), read_only=True)
    command_line = serializers.SerializerMethodField()

    class Meta:
        model = LiveRun
        fields: tuple[str, ...] = (
            *("id", "url", "state", "experiment", "variant", "hosts", "command_line", "started_by"),
            *("created_at", "heard_at", "lines", "ending", "exit_code"),
        )

    def get_url(self, live: LiveRun) -> str:
        return str(self.context["request"].build_absolute_uri(live.get_absolute_url()))

    def get_command_line(self, live: LiveRun) -> str:
        return Screen(actor_of(self.context["request"]).audience).command(live.command_line)


class LiveRunSerializer(LiveRunSummarySerializer):
    ready = serializers.SerializerMethodField(help_text="The hosts' telemetry is ready for the command.")
    warnings = serializers.SerializerMethodField()
    problem = serializers.SerializerMethodField(help_text="Why it gave no run.")
    hint = serializers.SerializerMethodField(help_text="Why the servers' statements are missing.")
    runs = serializers.SerializerMethodField()

    class Meta(LiveRunSummarySerializer.Meta):
        fields = (*LiveRunSummarySerializer.Meta.fields, "ready", "warnings", "problem", "hint", "runs")

    def to_representation(self, live: LiveRun) -> dict[str, Any]:
        # Asked first, so that the runs are no older than the answer.
        is_explaining = live.upload is not None and live.state == "imported" and awaits_causes(live.upload)
        return super().to_representation(live) | ({"state": "importing"} if is_explaining else {})

    def get_ready(self, live: LiveRun) -> bool:
        if live.state != "starting":
            return True
        return host_facts.is_ready(live) and not statements.awaits(live, statements.State.STARTING)

    def get_hint(self, live: LiveRun) -> str | None:
        return live.upload.fields["recording"].get("hint") if live.upload else None

    def get_warnings(self, live: LiveRun) -> list[str]:
        return [] if live.ending else host_facts.host_warnings(live)

    def get_problem(self, live: LiveRun) -> str | None:
        if live.state != "failed":
            return None
        if live.upload is None:
            return "It has been deleted."
        # The reason may quote the output.
        if not Screen(actor_of(self.context["request"]).audience).shows_all:
            return "It takes the uploader role to see why."
        path = live.upload.fields["recording"]["path"]
        details = [error["detail"] for error in live.upload.errors if error["path"] in (path, None)]
        return " ".join(details).replace(path, "The output", 1)

    @extend_schema_field(RunSerializer(many=True))
    def get_runs(self, live: LiveRun) -> Any:
        return RunSerializer(runs_of(live), many=True, context=self.context).data


def runs_of(live: LiveRun) -> list[Run]:
    ids = [entry["run_id"] for entry in live.upload.entries] if live.upload and live.ending else []
    return list(Run.objects.filter(pk__in=ids).select_related("experiment").order_by("position"))


class LiveRunFilter(filters.FilterSet):  # type: ignore[misc]
    experiment = filters.CharFilter(field_name="fields__experiment")
    unfinished = filters.BooleanFilter(method="by_end", help_text="Starting, running or importing.")

    def by_end(self, found: QuerySet[LiveRun], name: str, is_wanted: bool) -> QuerySet[LiveRun]:
        unfinished = Q(is_handed_over=False) | Q(upload__status__in=Upload.PENDING)
        return found.filter(unfinished) if is_wanted else found.exclude(unfinished)


class LiveRunViewSet(viewsets.ReadOnlyModelViewSet):
    queryset = LiveRun.objects.select_related("upload")
    filterset_class = LiveRunFilter
    lookup_value_regex = r"[0-9]+"
    read_role = Role.VIEWER
    write_role = Role.UPLOADER

    def filter_queryset(self, queryset: QuerySet[Any]) -> QuerySet[Any]:
        found = super().filter_queryset(queryset)
        if self.action == "output":  # a client that comes back must not lose the rest of its output
            return found
        return shown(found.filter(pk=self.kwargs["pk"]) if self.detail else found)

    def get_serializer_class(self) -> type[serializers.ModelSerializer]:
        return LiveRunSummarySerializer if self.action == "list" else LiveRunSerializer

    @extend_schema(request=AnnouncementSerializer, responses={201: LiveRunSerializer, 200: LiveRunSerializer})
    def create(self, request: Request) -> Response:
        """Announce a command, as `benchhub run` does, and have its hosts polled every second."""
        received_s, given = time.time(), validated(AnnouncementSerializer, request.data)
        live, is_new = receiving.announce(actor_of(request), given, received_s)
        return Response(self.get_serializer(live).data, status=201 if is_new else 200)

    @extend_schema(parameters=[ImportWaitSerializer])
    def retrieve(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        """A live run's state and, once it is imported, its runs."""
        live, wait_s = self.get_object(), validated(ImportWaitSerializer, request.query_params).get("wait")
        if wait_s and live.upload and live.is_handed_over:
            wait_for_import(live.upload, wait_s)
        return Response(self.get_serializer(live).data)

    @extend_schema(request=ReportSerializer)
    @action(detail=True, methods=["post"])
    def output(self, request: Request, pk: str) -> Response:
        """Add lines, or only show that the client is there. Go on from the `lines` of the reply."""
        received_s, report = time.time(), validated(ReportSerializer, request.data)
        live = self.get_object()
        if not hmac.compare_digest(receiving.hashed(report["key"]), live.key_hash):
            raise PermissionDenied("That is not the key with which this run was announced.")
        live = receiving.store_report(live, report, received_s)
        if live.ending and not report.get("is_over"):  # later, the servers may have done other work
            statements.end_counts(live)
        hand_over_if_counted(live)
        return Response(self.get_serializer(self.get_object()).data)

    @extend_schema(parameters=[LiveSeriesQuerySerializer], responses={200: SERIES})
    @action(detail=True)
    def series(self, request: Request, pk: str) -> Response:
        """The intervals so far. `zero_s` and `now_s` are epoch seconds: the run's second 0, and now."""
        live, query = self.get_object(), validated(LiveSeriesQuerySerializer, request.query_params)
        zero_s, t_s, throughput = output.intervals_of(live)
        series = {"t_s": t_s, "throughput": throughput}
        if len(t_s):
            series = dict(downsample(series, query.get("points"), query.get("start_s"), query.get("end_s")))
        began_s = live.began_s + live.clock_offset_s if live.began_s else live.created_at.timestamp()
        return Response(
            {
                **series,
                "throughput_unit": live.reader.get("unit"),
                "latest": {"t_s": t_s[-1], "throughput": throughput[-1]} if len(t_s) else None,
                "zero_s": zero_s or began_s,
                "now_s": time.time(),
                "last_lines": output.last_lines(live, Screen(actor_of(request).audience)),
            }
        )
