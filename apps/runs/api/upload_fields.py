"""Validates the fields of an upload."""

from typing import Any

from rest_framework import serializers

from apps.formats.design.files import proposed_experiment
from apps.formats.files.paths import clean_path
from apps.formats.names.labels import parse_labels
from apps.formats.names.patterns import check_pattern
from apps.formats.options import TABLE_LAYOUTS
from apps.runs.models import validate_slug
from apps.web.fields import (
    FiniteField,
    MomentField,
    NameField,
    StrictInput,
    checked_labels,
    concurrency_field,
    hosts_field,
    validated,
)

DEFAULT_WAIT_S = 30
MAX_WAIT_S = 60


class ImportWaitSerializer(serializers.Serializer):
    wait = FiniteField(
        required=False, min_value=0, max_value=MAX_WAIT_S, help_text="Seconds to wait for the import."
    )


class UploadFieldsSerializer(StrictInput, ImportWaitSerializer):
    experiment = serializers.CharField(
        required=False, validators=[validate_slug], help_text="Created on first use. Default: `unsorted`."
    )
    variant = NameField(required=False, help_text="The thing under test. Default: from the file's path.")
    workload = NameField(required=False)
    concurrency = concurrency_field(help_text="For output that does not state it.")
    label = serializers.ListField(  # type: ignore[assignment]
        child=serializers.CharField(), required=False, help_text="`key=value`; repeatable."
    )
    host = hosts_field()
    started_at = MomentField(required=False)
    batch = NameField(required=False, help_text="A name for runs made together, such as a CI job's id.")
    pattern = NameField(
        required=False, max_length=1000, help_text="Such as `{variant}/{workload}_{concurrency}.txt`."
    )
    leave_out = serializers.ListField(
        child=serializers.CharField(),
        required=False,
        help_text="The path of a file not to import; repeatable.",
    )
    folder = serializers.CharField(
        required=False,
        max_length=1000,
        help_text="The folder or archive whose name is the default `experiment`.",
    )
    merge = serializers.BooleanField(required=False, help_text="The files are parallel clients of one run.")
    dry_run = serializers.BooleanField(required=False, help_text="Reply with what would be imported.")
    filename = NameField(
        required=False, max_length=1000, help_text="The name of a file sent as the raw body."
    )

    layout = serializers.ChoiceField(TABLE_LAYOUTS, required=False, help_text="Tables: what the rows are.")
    measure = NameField(
        required=False, help_text="Tables: the column of the main result, or what a grid holds."
    )
    unit = NameField(required=False, help_text="Tables: the measure's unit.")
    better = serializers.ChoiceField(
        ["higher", "lower"], required=False, help_text="Tables: which way is better."
    )
    variant_column = NameField(required=False)
    concurrency_column = NameField(required=False)
    time_column = NameField(required=False)
    decimal = serializers.ChoiceField(
        ["point", "comma"], required=False, help_text="Tables: the decimal mark."
    )

    def validate_label(self, pairs: list[str]) -> dict[str, str]:
        try:
            return checked_labels(parse_labels(pairs))
        except ValueError as error:
            raise serializers.ValidationError(str(error)) from error

    def validate_pattern(self, pattern: str) -> str:
        try:
            check_pattern(pattern)
        except ValueError as error:
            raise serializers.ValidationError(str(error)) from error
        return pattern


def as_texts(body: Any) -> dict[str, list[str]]:
    """Converts fields that came as JSON to lists of strings, as a query string gives them."""
    if not isinstance(body, dict):
        raise serializers.ValidationError("Send the fields as a JSON object.")
    listed = {name: value if isinstance(value, list) else [value] for name, value in body.items()}
    return {name: [str(value) for value in values if value is not None] for name, values in listed.items()}


def checked_fields(given: dict[str, list[str]]) -> dict[str, Any]:
    """Validates the fields, and returns them as `Upload.fields` keeps them.

    An empty one, as from an unset shell variable, is left out.
    """
    data: dict[str, Any] = {}
    for name, texts in given.items():
        values = list(dict.fromkeys(text for text in texts if text.strip()))
        if name in ("merge", "dry_run") and not values:
            data[name] = True  # a bare `?dry_run`
        elif name in ("label", "host", "leave_out"):
            data[name] = values
        elif len(values) > 1:
            raise serializers.ValidationError({name: "This field is given twice, with different values."})
        elif values:
            data[name] = values[0]
    fields = validated(UploadFieldsSerializer, data)
    fields["labels"] = fields.pop("label", {})
    fields["hosts"] = sorted(fields.pop("host", []))
    if proposed := proposed_experiment(fields.pop("folder", "")):
        fields.setdefault("experiment", proposed)
    fields["leave_out"] = sorted(map(clean_path, fields.get("leave_out", [])))
    if "started_at" in fields:
        fields["started_at"] = fields["started_at"].isoformat()
    return fields
