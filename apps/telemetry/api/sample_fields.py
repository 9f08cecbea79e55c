"""Serializers for series queries and pushed samples."""

import re
import time
from datetime import UTC, datetime
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from apps.telemetry.api.source_fields import interval_field
from apps.telemetry.pushes import MAX_METRICS
from apps.telemetry.series import Query
from apps.web.described import schema_of
from apps.web.fields import FiniteField, MomentField, StrictInput

DEFAULT_RANGE_S = 3600
MAX_SERIES = 200
MAX_POINTS = 20_000
MAX_SAMPLES = 500
CLOCK_AHEAD_S = 300
MAX_NAME_LENGTH = 300
MAX_MAGNITUDE = 1e30  # far below where a sum of them would overflow
# A quantity, then perhaps a colon and a subject of any printable text.
METRIC_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_.-]*(:[^\x00-\x1f\ud800-\udfff]+)?")


class MomentOrEpochField(MomentField):
    def to_internal_value(self, value: Any) -> datetime:
        if isinstance(value, str) and re.fullmatch(r"[0-9]{1,11}(\.[0-9]+)?", value):
            return datetime.fromtimestamp(float(value), UTC)
        return super().to_internal_value(value)


class HostSeriesQuerySerializer(StrictInput):
    metric = serializers.ListField(
        child=serializers.CharField(max_length=MAX_NAME_LENGTH, trim_whitespace=False),
        min_length=1,
        max_length=MAX_SERIES,
    )
    instance = serializers.CharField(
        required=False, max_length=200, help_text="Without it, instances are summed."
    )
    start = MomentOrEpochField(required=False, help_text="Or epoch seconds. An hour before `end` by default.")
    end = MomentOrEpochField(required=False, help_text="Or epoch seconds. Now by default.")
    points = serializers.IntegerField(
        required=False, min_value=2, max_value=MAX_POINTS, help_text="The most rows."
    )
    keep = serializers.ChoiceField(["extremes", "means"], default="extremes", help_text="Of each bucket.")

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        end_s = given["end"].timestamp() if "end" in given else time.time()
        start_s = given["start"].timestamp() if "start" in given else end_s - DEFAULT_RANGE_S
        if start_s > end_s:
            raise serializers.ValidationError({"start": "It must not be after the end."})
        metrics, means = list(dict.fromkeys(given["metric"])), given["keep"] == "means"
        return {"query": Query(metrics, start_s, end_s, given.get("instance"), given.get("points"), means)}


@extend_schema_field(schema_of(dict[str, float]))
class MetricsField(serializers.Field):
    """Checked in one loop, since a field for each of a push's 100,000 values would take seconds."""

    def to_internal_value(self, data: Any) -> dict[str, float]:
        if not isinstance(data, dict) or len(data) > MAX_METRICS:
            raise serializers.ValidationError(f"Give an object of at most {MAX_METRICS} names and numbers.")
        for name, value in data.items():
            if len(name) > MAX_NAME_LENGTH or not METRIC_NAME.fullmatch(name):
                raise serializers.ValidationError(
                    f"{name[:50]!a} is not a name like mem.Dirty or disk.busy_pct:sda, of {MAX_NAME_LENGTH} "
                    "characters at most."
                )
            if type(value) not in (int, float) or not abs(value) < MAX_MAGNITUDE:
                raise serializers.ValidationError(
                    f"{name} is not a finite number. Leave out what is not known."
                )
        return {name: float(value) for name, value in data.items()}


class SampleSerializer(StrictInput):
    t = FiniteField(min_value=0, help_text="Epoch seconds.")
    metrics = MetricsField()

    def validate_t(self, t: float) -> float:
        if (ahead_s := t - time.time()) > CLOCK_AHEAD_S:
            raise serializers.ValidationError(
                f"It is {ahead_s:.6g} s ahead of the server. Set the host's clock."
            )
        return t


class PushSerializer(StrictInput):
    interval_s = interval_field()
    samples = serializers.ListField(child=SampleSerializer(), min_length=1, max_length=MAX_SAMPLES)
