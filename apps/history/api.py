"""The API for an experiment's history, its change points and its expiry rules."""

from dataclasses import asdict
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, viewsets
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from apps.accounts import audit
from apps.accounts.actor import actor_of
from apps.accounts.models import Role
from apps.analysis.quantities import counted
from apps.comparisons.study.question import Unanswerable
from apps.history.expiry import consequences_of
from apps.history.matching import ExpiryMatch
from apps.history.models import ChangePoint, ExpiryRule, Scan
from apps.history.overview import ExperimentHistory, HistoryQuerySerializer, change_points_of, history_of
from apps.history.scanning import catch_up
from apps.history.serializers import ChangePointSerializer, DryRunSerializer, ExpiryRuleSerializer
from apps.runs.models import Experiment
from apps.web.described import schema_of
from apps.web.fields import validated
from apps.web.removal import Goes, Lines, PreviewsRemoval, Stays

CHANGE_POINTS = {"type": "array", "items": {"$ref": "#/components/schemas/ChangePoint"}}


class HistoryView(APIView):
    read_role = Role.VIEWER

    @extend_schema(
        parameters=[HistoryQuerySerializer],
        responses={200: schema_of(ExperimentHistory, change_points=CHANGE_POINTS)},
    )
    def get(self, request: Request, slug: str) -> Response:
        """Each cell of one line of runs over its commits, and the line's change points."""
        query = validated(HistoryQuerySerializer, request.query_params)
        experiment = get_object_or_404(Experiment, slug=slug)
        try:
            history = history_of(experiment, query, actor_of(request).audience)
        except Unanswerable as error:
            raise ValidationError({error.field: error.reason}) from error
        points = ChangePointSerializer(change_points_of(experiment, history.line), many=True).data
        return Response({**vars(history), "change_points": points})


class HistoryExperimentFilter(filters.FilterSet):  # type: ignore[misc]
    experiment = filters.CharFilter(field_name="experiment__slug")


class ChangePointFilter(HistoryExperimentFilter):
    state = filters.ChoiceFilter(choices=ChangePoint.State.choices)


class ChangePointViewSet(mixins.UpdateModelMixin, viewsets.ReadOnlyModelViewSet):
    """Lasting changes in the history of runs. Confirm or dismiss one by setting its `state`."""

    queryset = ChangePoint.objects.select_related("experiment")
    serializer_class = ChangePointSerializer
    filterset_class = ChangePointFilter
    http_method_names = ["get", "head", "patch"]
    read_role = Role.VIEWER
    write_role = Role.UPLOADER

    def filter_queryset(self, queryset: QuerySet[Any]) -> QuerySet[Any]:
        chosen: QuerySet[Any] = super().filter_queryset(queryset)
        if slug := self.request.query_params.get("experiment"):
            catch_up(Experiment.objects.filter(slug=slug), budget_s=0)
        return chosen

    @transaction.atomic
    def perform_update(self, serializer: Any) -> None:
        actor, point, review = actor_of(self.request), serializer.instance, serializer.validated_data
        is_new = review["state"] == ChangePoint.State.NEW
        values = {
            **review,
            "reviewed_by": None if is_new else actor.name,
            "reviewed_at": None if is_new else timezone.now(),
        }
        # Not `save`, which would undo a scan that has just moved the point.
        ChangePoint.objects.filter(pk=point.pk).update(**values)
        vars(point).update(values)
        audit.record(actor, "change-point.reviewed", str(point), **review)


class ExpiryRuleViewSet(PreviewsRemoval, audit.Audited, viewsets.ModelViewSet):
    """Rules that send old runs to the trash, whoever uploaded them. So only an admin may set one."""

    queryset = ExpiryRule.objects.select_related("experiment")
    serializer_class = ExpiryRuleSerializer
    filterset_class = HistoryExperimentFilter
    http_method_names = ["get", "head", "post", "delete"]
    read_role = Role.VIEWER
    write_role = Role.ADMIN

    @extend_schema(
        parameters=[DryRunSerializer], responses={200: ExpiryRuleSerializer, 201: ExpiryRuleSerializer}
    )
    def create(self, request: Request) -> Response:
        given = {name: value or True for name, value in request.query_params.items()}  # a bare `?dry_run`
        form = self.get_serializer(data=request.data)
        form.is_valid(raise_exception=True)
        if validated(DryRunSerializer, given)["dry_run"]:
            rule = ExpiryRule(**form.validated_data)
            return Response({**self.get_serializer(rule).data, **asdict(consequences_of(rule))})
        self.perform_create(form)
        # Scan again, since the rule's runs leave the history.
        Scan.objects.filter(experiment=form.validated_data["experiment"]).delete()
        return Response(form.data, 201)

    def perform_destroy(self, instance: ExpiryRule) -> None:
        super().perform_destroy(instance)
        Scan.objects.filter(experiment=instance.experiment).delete()

    def removal_question(self, rule: ExpiryRule) -> str:
        return f"Remove the expiry rule {rule.match}?"

    def removal_lines(self, rule: ExpiryRule) -> Lines:
        days = counted(rule.keep_days, "day")
        yield Goes(f"The rule that sends runs with {rule.match} to the trash after {days}")
        match, runs = ExpiryMatch.parse(rule.match), rule.experiment.runs.values_list("variant", "labels")
        matching = counted(sum(match.covers(*run) for run in runs), "matching run")
        yield Stays(f"{matching} in {rule.experiment.slug}")
        if rule.deleted_runs:
            yield Stays(f"What it has sent to the trash so far: {counted(rule.deleted_runs, 'run')}")
