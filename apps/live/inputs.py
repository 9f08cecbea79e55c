"""Validates what a client sends about a live run."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from apps.formats.passwords.masking import mask
from apps.formats.scanning.lines import MAX_LINE_BYTES
from apps.live.models import LiveRun
from apps.runs.importing.fields import DEFAULT_EXPERIMENT
from apps.runs.models import validate_slug
from apps.web.fields import (
    FiniteField,
    NameField,
    StrictInput,
    checked_labels,
    concurrency_field,
    hosts_field,
)

MAX_LINES = 5000
MAX_MACHINE_FACTS = 50
# The years 1970 to 2100, which keeps any sum with a clock's offset within what a date can hold.
LAST_EPOCH_S = 4_102_444_800
LINE = {
    "type": "array",
    "minItems": 2,
    "maxItems": 2,
    "items": {"oneOf": [{"type": "number"}, {"type": "string"}]},
}


def epoch_field(**options: Any) -> FiniteField:
    return FiniteField(min_value=0, max_value=LAST_EPOCH_S, **options)


@extend_schema_field(LINE)
class LineField(serializers.Field):
    def to_internal_value(self, data: Any) -> tuple[float, str]:
        match data:
            case [int(stamp_s) | float(stamp_s), str(text)] if 0 <= stamp_s <= LAST_EPOCH_S:
                return float(stamp_s), text[:MAX_LINE_BYTES]
        raise serializers.ValidationError("A line is a pair of its time in epoch seconds and its text.")


class ClientInput(StrictInput):
    key = serializers.UUIDField(help_text="Chosen at random by the client, and the same in all its requests.")
    sent_s = epoch_field(help_text="Now, in epoch seconds by the client's clock.")
    is_over = serializers.BooleanField(required=False, help_text="The command ended a while ago.")


class AnnouncementSerializer(ClientInput):
    experiment = serializers.CharField(default=DEFAULT_EXPERIMENT, validators=[validate_slug])
    variant = NameField(default="default")
    workload = NameField(required=False)
    concurrency = concurrency_field()
    labels = serializers.DictField(child=serializers.CharField(allow_blank=True), required=False)
    hosts = hosts_field()
    batch = NameField(required=False)
    command_line = serializers.CharField(max_length=100_000, help_text="Only recorded, never executed.")
    tool_version = NameField(required=False)
    machine = serializers.DictField(child=NameField(), required=False, help_text="The client's hardware.")

    def validate_labels(self, labels: dict[str, str]) -> dict[str, str]:
        return checked_labels(labels)

    def validate_command_line(self, command_line: str) -> str:
        return mask(command_line)

    def validate_machine(self, facts: dict[str, str]) -> dict[str, str]:
        if len(facts) > MAX_MACHINE_FACTS:
            raise serializers.ValidationError(f"Give {MAX_MACHINE_FACTS} facts at most.")
        return checked_labels(facts)


class ReportSerializer(ClientInput):
    began_s = epoch_field(required=False, help_text="When the command was started.")
    first_line = serializers.IntegerField(
        min_value=0, default=0, help_text="How many lines come before these."
    )
    lines = serializers.ListField(child=LineField(), max_length=MAX_LINES, default=list)
    ending = serializers.ChoiceField(LiveRun.Ending.choices, required=False, help_text="With the last lines.")
    exit_code = serializers.IntegerField(min_value=0, max_value=255, required=False)


class LiveSeriesQuerySerializer(serializers.Serializer):
    points = serializers.IntegerField(required=False, min_value=2, max_value=100_000)
    start_s = FiniteField(required=False)
    end_s = FiniteField(required=False)
