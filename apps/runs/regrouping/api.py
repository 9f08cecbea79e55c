"""The routes that list, apply and undo regroupings."""

from dataclasses import asdict
from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.actor import actor_of
from apps.accounts.models import Role
from apps.formats.limits import DEFAULT_LIMITS
from apps.formats.names.patterns import check_pattern
from apps.runs.models import Experiment, Regrouping
from apps.runs.regrouping import applying
from apps.runs.regrouping.actions import Action, describe
from apps.runs.regrouping.planning import InvalidRegrouping
from apps.runs.regrouping.preview import Preview
from apps.runs.regrouping.references import VARIANT
from apps.runs.trash.api import StateConflict
from apps.web.described import described, schema_of
from apps.web.fields import NameField, StrictInput, checked_labels, validated

FIELDS_OF = {
    Action.PATTERN: ("pattern",),
    Action.SWAP: ("label", "name"),
    Action.RENAME_VARIANT: ("variant", "name"),
    Action.RENAME_LABEL: ("label", "name"),
}


def _stored_name(help_text: str) -> serializers.CharField:
    return serializers.CharField(
        required=False, trim_whitespace=False, max_length=DEFAULT_LIMITS.name_chars, help_text=help_text
    )


class RegroupingInputSerializer(StrictInput):
    action = serializers.ChoiceField(Action.choices)
    pattern = NameField(required=False, max_length=1000, help_text="For `pattern`, as in an upload.")
    variant = _stored_name("For `rename-variant`: the variant.")
    label = _stored_name("For `rename-label` and `swap`: the label.")  # type: ignore[assignment]
    name = NameField(
        required=False, help_text="The new name. For `swap`: the label that the variant becomes."
    )
    dry_run = serializers.BooleanField(default=False, help_text="Only say what it would do.")

    def validate_pattern(self, pattern: str) -> str:
        try:
            check_pattern(pattern)
        except ValueError as error:
            raise ValidationError(str(error)) from error
        return pattern

    def validate(self, values: dict[str, Any]) -> dict[str, Any]:
        needed = FIELDS_OF[values["action"]]
        if missing := [name for name in needed if name not in values]:
            raise ValidationError({missing[0]: f"The action {values['action']} needs this field."})
        if unused := sorted(values.keys() - {*needed, "action", "dry_run"}):
            raise ValidationError({unused[0]: f"The action {values['action']} takes {' and '.join(needed)}."})
        if "label" in values:
            _check_label_key(values["name"])
        return values


def _check_label_key(name: str) -> None:
    if name == VARIANT:
        raise ValidationError(
            {"name": "A label cannot be called variant. To make it the variant, swap them."}
        )
    try:
        checked_labels({name: ""})
    except ValidationError as error:
        raise ValidationError({"name": error.detail}) from error


def _refuse_query(request: Request) -> None:
    """Refuses a query string. Other routes take `?dry_run`, and ignoring it here would apply the change."""
    if request.query_params:
        raise ValidationError("This route takes its fields in the body, and none in the address.")


class RegroupingSerializer(serializers.ModelSerializer):
    description = serializers.SerializerMethodField()
    finished = serializers.SerializerMethodField(help_text="False while runs are still being renamed.")

    class Meta:
        model = Regrouping
        fields: tuple[str, ...] = (
            *("id", "action", "pattern", "variant", "label", "name", "description", "run_count", "finished"),
            *("created_by", "created_at", "undone_by", "undone_at"),
        )

    def get_description(self, regrouping: Regrouping) -> str:
        return describe(regrouping)

    def get_finished(self, regrouping: Regrouping) -> bool:
        return regrouping.job is None


class AppliedSerializer(RegroupingSerializer):
    """A dry run has no `id`."""

    preview = described(schema_of(Preview))

    class Meta(RegroupingSerializer.Meta):
        fields = (*RegroupingSerializer.Meta.fields, "preview")


class UndoneSerializer(RegroupingSerializer):
    undone = described(schema_of(applying.Undone))

    class Meta(RegroupingSerializer.Meta):
        fields = (*RegroupingSerializer.Meta.fields, "undone")


class RegroupingViewSet(mixins.ListModelMixin, viewsets.GenericViewSet):
    """Changes to the names of an experiment's runs. Later uploads follow those that are not undone."""

    queryset = Regrouping.objects.all()
    serializer_class = RegroupingSerializer
    read_role = Role.VIEWER
    write_role = Role.UPLOADER

    def get_queryset(self) -> QuerySet[Regrouping]:
        return self._experiment().regroupings.all()

    def _experiment(self) -> Experiment:
        return get_object_or_404(Experiment, slug=self.kwargs["slug"])

    def handle_exception(self, error: Exception) -> Response:
        if isinstance(error, InvalidRegrouping):
            error = ValidationError({error.field: str(error)})
        elif isinstance(error, applying.RegroupingConflict):
            error = StateConflict(str(error))
        return super().handle_exception(error)

    @extend_schema(
        request=RegroupingInputSerializer, responses={200: AppliedSerializer, 201: AppliedSerializer}
    )
    def create(self, request: Request, slug: str) -> Response:
        """Apply a pattern, swap the variant with a label, or rename a variant or a label."""
        experiment, given = self._experiment(), validated(RegroupingInputSerializer, request.data)
        _refuse_query(request)
        is_dry = given.pop("dry_run")
        regrouping = Regrouping(experiment=experiment, **given)
        shown = applying.preview(regrouping) if is_dry else applying.apply(regrouping, actor_of(request))
        regrouping.run_count = shown.run_count
        reply = {**RegroupingSerializer(regrouping).data, "preview": asdict(shown)}
        return Response(reply, status=200 if is_dry else 201)

    @extend_schema(request=None, responses={200: UndoneSerializer})
    @action(detail=True, methods=["post"])
    def undo(self, request: Request, slug: str, pk: str) -> Response:
        """Undo the latest regrouping, also in runs that were uploaded since. Edits made since stay."""
        regrouping = self.get_object()
        _refuse_query(request)
        validated(StrictInput, request.data)
        undone = applying.undo(regrouping, actor_of(request))
        return Response({**RegroupingSerializer(regrouping).data, "undone": asdict(undone)})
