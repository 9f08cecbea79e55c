"""What a comparison may be asked, in the API and in a page's URL alike."""

from typing import Any

from rest_framework import serializers

from apps.comparisons.overlay import MOST_RUNS
from apps.formats.labels import parse_labels
from apps.runs.api.run_inputs import RangeSerializer


class BoxesQuerySerializer(serializers.Serializer):
    over = serializers.ChoiceField(
        ["runs", "intervals"], default="runs", help_text="One value a run, or the steady intervals pooled."
    )
    measure = serializers.CharField(
        required=False, help_text="Such as `latency_p95_ms`. Default: throughput."
    )
    workload = serializers.CharField(required=False)
    label = serializers.ListField(  # type: ignore[assignment]
        child=serializers.CharField(allow_blank=True), required=False, help_text="`key=value`; repeatable."
    )

    def validate_label(self, pairs: list[str]) -> dict[str, str]:
        try:
            return parse_labels(filter(None, pairs))
        except ValueError as error:
            raise serializers.ValidationError(str(error)) from error


class RunIdsField(serializers.RegexField):
    def __init__(self, **options: Any) -> None:
        errors: dict[str, Any] = {"invalid": "Give run ids with commas between them, such as 3,4,9."}
        super().__init__(r"\A[0-9]{1,18}(,[0-9]{1,18})*\Z", error_messages=errors, **options)


class OverlayQuerySerializer(RangeSerializer):
    runs = RunIdsField(help_text=f"Up to {MOST_RUNS} ids, with commas between them.")

    def validate_runs(self, text: str) -> list[int]:
        ids = list(dict.fromkeys(int(part) for part in text.split(",")))
        if len(ids) > MOST_RUNS:
            raise serializers.ValidationError(f"At most {MOST_RUNS} runs can be overlaid.")
        return ids
