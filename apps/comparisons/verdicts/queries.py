"""Validates the parameters of a verdict or gate, in the API and in a page's URL alike."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from apps.analysis.verdicts.reports import REPORTS
from apps.comparisons.study.question import DEFAULT_THRESHOLD
from apps.comparisons.verdicts.limits import LIMITS
from apps.formats.names.labels import parse_labels
from apps.web.fields import FiniteField, StrictInput

SIDE = "A variant, or labels such as `branch=main,os=linux`."
NEED_A_BASELINE = ("baseline_commit", "must_detect", "noise", "fail_on_inconclusive")


@extend_schema_field({"type": "number", "minimum": 0, "maximum": 0.9})
class ShareField(FiniteField):
    """Accepts a share written as 0.05, 5% or 5."""

    def to_internal_value(self, data: Any) -> float:
        text = str(data).strip()
        share = super().to_internal_value(text.removesuffix("%"))
        if text.endswith("%") or share >= 1:
            share /= 100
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


class SidesSerializer(FilterSerializer):
    """The parameters that choose the compared runs. Verdicts and charts take the same."""

    baseline = _text(f"{SIDE} Default: as on the experiment's page.")
    contender = _text(f"{SIDE} Default: as on the experiment's page.")
    baseline_commit = _text("Default: the contender's batch, or else the latest runs since a change point.")
    contender_commit = _text("Default: the latest.")
    batch = _text("Only the contender's runs of this batch.")
    threshold = ShareField(default=DEFAULT_THRESHOLD, help_text="The smallest change that matters.")
    noise = ShareField(
        required=False, help_text="How much one run varies, such as 2%, for cells with no repeats."
    )


class VerdictQuerySerializer(SidesSerializer):
    measure = _text("Default: throughput, tail latency, `stall_time` and the operations together.")
    must_detect = ShareField(required=False, help_text="The loss for which `more_repeats` is worked out.")


def _limit(help_text: str) -> FiniteField:
    return FiniteField(required=False, min_value=0, help_text=help_text)


def _mode(help_text: str) -> serializers.BooleanField:
    return serializers.BooleanField(default=False, help_text=help_text)


class GateQuerySerializer(StrictInput, VerdictQuerySerializer):
    baseline = _text(f"{SIDE} May be left out if there is a limit.")
    contender = _text(SIDE, required=True)
    must_detect = ShareField(required=False, help_text="Unjudged if a loss of this share could go unseen.")
    min_throughput = _limit("For the median of each cell's runs.")
    max_p95_ms = _limit("For the median of each cell's runs.")
    max_p99_ms = _limit("For the median of each cell's runs.")
    max_stall_s = _limit("For any run's longest stall.")
    warn_only = _mode("A regression or a broken limit is only a warning.")
    fail_on_inconclusive = _mode("An inconclusive verdict fails.")
    allow_unlike = _mode("The sides may differ in scale, rate limit, protocol or hardware.")
    uploads_up_to = serializers.IntegerField(required=False, help_text="Wait for no upload with a higher id.")
    output = serializers.ChoiceField(["json", *REPORTS], default="json")
    fail_status = _mode(
        "For `curl --fail`: reply 409 if it fails, 422 if unjudged, and 429 while imports are pending."
    )

    def validate(self, query: dict[str, Any]) -> dict[str, Any]:
        # A parameter that is empty, as from an unset variable, must not loosen the gate in silence.
        if blank := [name for name in self.initial_data if not self.initial_data[name].strip()]:
            raise serializers.ValidationError({blank[0]: "It is empty. Give a value, or leave it out."})
        if "baseline" not in query:
            if not query.keys() & LIMITS.keys():
                raise serializers.ValidationError({"baseline": "Give a baseline, a limit or both."})
            if dependent := [name for name in NEED_A_BASELINE if query.get(name)]:
                raise serializers.ValidationError({dependent[0]: "It needs a baseline."})
        return query
