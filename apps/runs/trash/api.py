"""The routes that move runs and experiments to the trash, restore them, and delete them for good."""

from dataclasses import asdict
from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.exceptions import APIException, PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.actor import Actor, actor_of
from apps.accounts.models import Role
from apps.runs.editing import may_delete_all
from apps.runs.models import Experiment, Run, TrashEntry, validate_slug
from apps.runs.trash import consequences, emptying, moving
from apps.web.consequences import Consequences
from apps.web.described import schema_of
from apps.web.fields import StrictInput, validated

CONSEQUENCES = schema_of(Consequences)
RESTORED = {"type": "object", "properties": dict.fromkeys(("experiment", "url", "detail"), schema_of(str))}


class StateConflict(APIException):
    status_code = 409


def check_may_delete(actor: Actor, runs: QuerySet[Run]) -> None:
    if not may_delete_all(actor, runs):
        raise PermissionDenied(
            "Only an admin, or whoever uploaded all these runs, may delete or restore them."
        )


class TrashEntrySerializer(serializers.ModelSerializer):
    experiment = serializers.CharField(source="slug")
    expires_at = serializers.DateTimeField()

    class Meta:
        model = TrashEntry
        fields = (
            *("id", "experiment", "whole_experiment", "description", "run_count"),
            *("deleted_by", "deleted_at", "expires_at"),
        )


class TrashInputSerializer(StrictInput):
    runs = serializers.ListField(
        child=serializers.IntegerField(min_value=1, max_value=2**63 - 1),
        required=False,
        min_length=1,
        max_length=moving.MAX_RUNS,
        help_text="Ids of runs of one experiment.",
    )
    experiment = serializers.CharField(required=False, validators=[validate_slug], help_text="All of it.")

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        if len(given) != 1:
            raise serializers.ValidationError("Give either `runs` or `experiment`.")
        if "experiment" in given:
            if experiment := Experiment.objects.filter(slug=given["experiment"]).first():
                return {"experiment": experiment}
            raise serializers.ValidationError(
                {"experiment": f"There is no experiment {given['experiment']}."}
            )
        runs = Run.objects.filter(pk__in=given["runs"])
        owners = dict(runs.values_list("id", "experiment"))
        if absent := [pk for pk in given["runs"] if pk not in owners]:
            raise serializers.ValidationError(
                {"runs": f"There is no run {absent[0]}. It may have been deleted."}
            )
        if len(set(owners.values())) > 1:
            raise serializers.ValidationError({"runs": "These runs are not all in one experiment."})
        return {"experiment": Experiment.objects.get(pk=owners.popitem()[1]), "runs": runs}


class TrashDryRunSerializer(StrictInput):
    dry_run = serializers.BooleanField(default=False, help_text="Only say what would go and what would stay.")


def _is_dry_run(request: Request) -> bool:
    given = {name: value or True for name, value in request.query_params.items()}  # a bare `?dry_run`
    return bool(validated(TrashDryRunSerializer, given)["dry_run"])


class TrashViewSet(mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet):
    """Deleted runs and experiments, for 30 days. DELETE deletes an entry for good."""

    queryset = moving.in_trash()
    serializer_class = TrashEntrySerializer
    read_role = write_role = Role.UPLOADER

    @extend_schema(
        request=TrashInputSerializer,
        parameters=[TrashDryRunSerializer],
        responses={201: TrashEntrySerializer, 200: CONSEQUENCES},
    )
    def create(self, request: Request) -> Response:
        """Move some runs, all or none of them, or an experiment to the trash."""
        actor, is_dry_run = actor_of(request), _is_dry_run(request)
        given = validated(TrashInputSerializer, request.data)
        experiment, runs = given["experiment"], given.get("runs")
        if runs is None:
            check_may_delete(actor, Run.stored.filter(experiment=experiment))
            if is_dry_run:
                return Response(asdict(consequences.of_trashing_experiment(experiment)))
            entry = moving.trash_experiment(experiment, actor)
        else:
            check_may_delete(actor, runs)
            if is_dry_run:
                return Response(asdict(consequences.of_trashing_runs(experiment, runs)))
            entry = moving.trash_runs(experiment, runs, actor)
        return Response(self.get_serializer(entry).data, 201)

    @extend_schema(request=None, responses={200: RESTORED})
    @action(detail=True, methods=["post"])
    def restore(self, request: Request, pk: str) -> Response:
        """Put it back. An experiment whose slug has been taken since gets a number."""
        try:
            restored = moving.restore(self._own_entry(), actor_of(request))
        except moving.NotRestorable as refusal:
            raise StateConflict(str(refusal)) from refusal
        url = request.build_absolute_uri(restored.experiment.get_absolute_url())
        return Response({"experiment": restored.experiment.slug, "url": url, "detail": restored.detail})

    @extend_schema(responses={200: CONSEQUENCES})
    @action(detail=True)
    def removal(self, request: Request, pk: str) -> Response:
        """What deleting it for good would take and leave."""
        return Response(asdict(consequences.of_emptying([self._own_entry()], list(self.get_queryset()))))

    def destroy(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        emptying.empty([self._own_entry()], actor_of(request))
        return Response(status=204)

    @extend_schema(request=None, parameters=[TrashDryRunSerializer], responses={204: None, 200: CONSEQUENCES})
    @action(detail=False, methods=["post"])
    def empty(self, request: Request) -> Response:
        """Delete for good all in the trash that you may delete."""
        actor, every = actor_of(request), list(self.get_queryset())
        own = [entry for entry in every if may_delete_all(actor, moving.runs_in(entry))]
        if _is_dry_run(request):
            return Response(asdict(consequences.of_emptying(own, every)))
        emptying.empty(own, actor)
        return Response(status=204)

    def _own_entry(self) -> TrashEntry:
        entry: TrashEntry = self.get_object()
        check_may_delete(actor_of(self.request), moving.runs_in(entry))
        return entry
