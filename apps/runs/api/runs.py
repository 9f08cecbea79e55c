"""The routes that list, edit and delete runs, and give their series and configuration."""

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, viewsets
from rest_framework.decorators import action
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from apps.accounts.actor import actor_of
from apps.accounts.audit import record
from apps.accounts.models import Role
from apps.formats.disclosure.screen import Screen
from apps.runs import editing
from apps.runs.api.run_inputs import ReviewSerializer, RunEditSerializer, RunFilter, RunSeriesQuerySerializer
from apps.runs.api.run_replies import RunSerializer
from apps.runs.models import Run
from apps.runs.run_telemetry.tasks import enqueue_fetches
from apps.runs.storage.series import columns_in_range, load_series
from apps.runs.trash.api import check_may_delete
from apps.runs.trash.moving import trash_runs
from apps.web.described import schema_of
from apps.web.fields import validated

COLUMNS = schema_of(dict[str, list[float | None]])


class RunViewSet(mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet):
    queryset = Run.objects.select_related("experiment")
    serializer_class = RunSerializer
    filterset_class = RunFilter
    read_role = Role.VIEWER
    write_role = Role.UPLOADER

    @extend_schema(request=RunEditSerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        """Rename, relabel, move or exclude a run, or move the cut of its steady state."""
        run = self.get_object()
        changes = validated(RunEditSerializer, request.data)
        if problem := editing.cut_problem(run, changes):
            raise ValidationError(problem)
        before = run.excluded
        editing.edit_run(run, changes)
        enqueue_fetches()
        if run.excluded != before:
            action_name = "run.excluded" if run.excluded else "run.included"
            record(actor_of(request), action_name, f"run {run.pk}", reason=run.excluded or before)
        return Response(self.get_serializer(run).data)

    def perform_destroy(self, instance: Run) -> None:
        actor, runs = actor_of(self.request), Run.objects.filter(pk=instance.pk)
        check_may_delete(actor, runs)
        trash_runs(instance.experiment, runs, actor)

    @extend_schema(parameters=[RunSeriesQuerySerializer], responses={200: COLUMNS})
    @action(detail=True)
    def series(self, request: Request, pk: str) -> Response:
        """Columns of equal length. `t_s` is the end of each interval."""
        run = self.get_object()
        query = validated(RunSeriesQuerySerializer, request.query_params)
        client = query.get("client")
        if client is not None and client >= len(run.clients):
            raise ValidationError({"client": f"This run has {len(run.clients)} clients, numbered from 0."})
        series = load_series([run.pk], client=client).get(run.pk)
        if series and query.get("extremes_of", "throughput") not in series:
            raise ValidationError({"extremes_of": f"The columns are: {', '.join(series)}."})
        return Response(columns_in_range(series, query))

    @extend_schema(request=ReviewSerializer, responses={201: RunSerializer})
    @action(detail=True, methods=["post"])
    def reviews(self, request: Request, pk: str) -> Response:
        """Dismiss or annotate the finding of that kind and span. With neither, undo both."""
        run = self.get_object()
        review = validated(ReviewSerializer, request.data)
        if not any(editing.same_stretch(finding, review) for finding in run.findings):
            raise ValidationError(f"This run has no {review['kind']} between those times.")
        editing.review_finding(run, review)
        return Response(self.get_serializer(run).data, status=201)


class RunConfigurationView(APIView):
    read_role = Role.VIEWER

    @extend_schema(responses={200: schema_of(dict[str, str])})
    def get(self, request: Request, pk: int) -> Response:
        """The settings of the configuration files beside and above the run; the nearest wins."""
        return Response(
            Screen(actor_of(request).audience).settings(get_object_or_404(Run, pk=pk).configuration())
        )
