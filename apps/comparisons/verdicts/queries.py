"""What a verdict may be asked, in the API and in a page's URL alike."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from apps.comparisons.verdicts.model import DEFAULT_THRESHOLD, Question
from apps.formats.labels import parse_labels
from apps.web.fields import FiniteField

SIDE = "A variant, or labels such as `branch=main,os=linux`."


@extend_schema_field({"type": "number", "minimum": 0, "maximum": 0.9})
class ShareField(FiniteField):
    """0.05, or 5%."""

    def to_internal_value(self, data: Any) -> float:
        text = str(data).strip()
        share = super().to_internal_value(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
        if not 0 <= share <= 0.9:
            raise serializers.ValidationError("Give a share from 0 to 0.9, such as 0.05 or 5%.")
        return share


def _text(help_text: str, required: bool = False) -> serializers.CharField:
    return serializers.CharField(required=required, max_length=1000, help_text=help_text)


class FilterSerializer(serializers.Serializer):
    workload = _text("Only the runs of this workload.")
    label = serializers.ListField(  # type: ignore[assignment]
        child=serializers.CharField(allow_blank=True), required=False, help_text="`key=value`; repeatable."
    )

    def validate_label(self, pairs: list[str]) -> dict[str, str]:
        try:
            return parse_labels(filter(None, pairs))
        except ValueError as error:
            raise serializers.ValidationError(str(error)) from error


class VerdictQuerySerializer(FilterSerializer):
    baseline = _text(f"{SIDE} Default: as on the experiment's page.")
    contender = _text(f"{SIDE} Default: as on the experiment's page.")
    baseline_commit = _text("Default: the contender's batch, or else the latest runs since a change point.")
    contender_commit = _text("Default: the latest.")
    batch = _text("Only the contender's runs of this batch.")
    measure = _text("Default: throughput, tail latency and `stall_time` together.")
    threshold = ShareField(default=DEFAULT_THRESHOLD, help_text="The smallest change that matters.")
    must_detect = ShareField(required=False, help_text="The loss for which `more_repeats` is worked out.")


def question_of(query: Mapping[str, Any]) -> Question:
    given = {field.name: query[field.name] for field in fields(Question) if field.name in query}
    return Question(given.pop("baseline", None), **given)
