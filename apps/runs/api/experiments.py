"""The routes that list, edit and delete experiments."""

from typing import Any

from django.db.models import QuerySet
from django_filters import rest_framework as filters
from rest_framework import serializers, viewsets

from apps.accounts.actor import actor_of
from apps.accounts.models import Role
from apps.runs import editing
from apps.runs.experiments import search
from apps.runs.models import SLUG_PATTERN, Experiment, Run
from apps.runs.trash.api import check_may_delete
from apps.runs.trash.moving import trash_experiment
from apps.web.fields import StrictInput


class ExperimentSerializer(StrictInput, serializers.ModelSerializer):
    url = serializers.SerializerMethodField()
    variants = serializers.ListField(child=serializers.CharField(), read_only=True)

    class Meta:
        model = Experiment
        exclude = ("keywords", "trashed", "naming")
        read_only_fields = ("run_count", "stalled_run_count", "minor_stall_run_count", "tools", "colours")

    def get_url(self, experiment: Experiment) -> str:
        return str(self.context["request"].build_absolute_uri(experiment.get_absolute_url()))

    def validate_baseline(self, variant: str) -> str:
        if variant and isinstance(self.instance, Experiment) and variant not in self.instance.colours:
            raise serializers.ValidationError("No run of this experiment has that variant.")
        return variant

    def validate_slug(self, slug: str) -> str:
        if isinstance(self.instance, Experiment) and slug != self.instance.slug:
            raise serializers.ValidationError("Scripts rely on the slug, so it cannot change. Set a title.")
        return slug


class ExperimentFilter(filters.FilterSet):  # type: ignore[misc]
    q = filters.CharFilter(method="matching", help_text="Words in the slug, title, description or variants.")

    def matching(self, experiments: QuerySet[Experiment], name: str, words: str) -> QuerySet[Experiment]:
        return search(experiments, words)


class ExperimentViewSet(viewsets.ModelViewSet):
    queryset = Experiment.objects.all()
    serializer_class = ExperimentSerializer
    filterset_class = ExperimentFilter
    lookup_field = "slug"
    lookup_value_regex = SLUG_PATTERN
    http_method_names = ["get", "head", "post", "patch", "delete"]
    read_role = Role.VIEWER
    write_role = Role.UPLOADER

    def perform_update(self, serializer: Any) -> None:
        editing.edit_experiment(serializer.instance, serializer.validated_data)

    def perform_destroy(self, instance: Experiment) -> None:
        actor = actor_of(self.request)
        check_may_delete(actor, Run.stored.filter(experiment=instance))
        trash_experiment(instance, actor)
