"""What the routes of a run accept."""

import re
from typing import Any, get_args

from django.db.models import QuerySet
from django_filters import rest_framework as filters
from rest_framework import serializers

from apps.accounts.actor import actor_of
from apps.analysis.findings.severity import Severity
from apps.analysis.model import Kind
from apps.formats.disclosure.screen import Screen
from apps.recordings.model import MAX_OFFSET_S
from apps.runs.models import Run, validate_slug
from apps.web.fields import (
    FiniteField,
    MomentField,
    NameField,
    StrictInput,
    checked_labels,
    concurrency_field,
    hosts_field,
)

MAX_POINTS = 1_000_000
MAX_CLOCKS = 200
CLOCK_NAME = re.compile(r"[^\x00-\x1f\ud800-\udfff]{0,1000}")


class RunFilter(filters.FilterSet):  # type: ignore[misc]
    experiment = filters.CharFilter("experiment__slug")
    workload = filters.CharFilter(method="by_workload")
    severity = filters.ChoiceFilter("stability__severity", choices=[(one, one) for one in get_args(Severity)])

    def by_workload(self, runs: QuerySet[Run], name: str, workload: str) -> QuerySet[Run]:
        """Filters by the workload as the reader sees it, so that a guess at a hidden one cannot be tested."""
        runs, screen = runs.filter(workload=workload), Screen(actor_of(self.request).audience)
        if screen.shows_all:
            return runs
        commands = runs.values("workload", "tool", "command_line").distinct()
        return (
            runs.none() if any(screen.run_fields(run)["workload"] != workload for run in commands) else runs
        )

    class Meta:
        model = Run
        fields = ("experiment", "variant", "workload", "concurrency", "tool", "batch", "complete", "stalled")


class RunEditSerializer(StrictInput):
    name = NameField(required=False, allow_blank=True)
    experiment = serializers.CharField(required=False, validators=[validate_slug], help_text="Moves the run.")
    variant = NameField(required=False)
    workload = NameField(required=False, allow_null=True)
    concurrency = concurrency_field(allow_null=True)
    labels = serializers.DictField(
        child=NameField(allow_blank=True), required=False, help_text="Replaces them all."
    )
    hosts = hosts_field()
    batch = NameField(required=False, allow_null=True)
    started_at = MomentField(required=False, allow_null=True)
    steady_start_s = FiniteField(required=False, allow_null=True, min_value=0, help_text="Null to detect it.")
    steady_end_s = FiniteField(required=False, allow_null=True, min_value=0, help_text="Null to detect it.")
    clock_offsets = serializers.DictField(
        child=FiniteField(min_value=-MAX_OFFSET_S, max_value=MAX_OFFSET_S),
        required=False,
        help_text="Seconds to add to the telemetry's times, by the name of its clock. Replaces them all.",
    )
    excluded = NameField(
        required=False,
        allow_null=True,
        help_text="The reason to leave it out of comparisons; null undoes it.",
    )

    def validate_labels(self, labels: dict[str, str]) -> dict[str, str]:
        return checked_labels(labels)

    def validate_clock_offsets(self, offsets: dict[str, float]) -> dict[str, float]:
        if len(offsets) > MAX_CLOCKS or not all(map(CLOCK_NAME.fullmatch, offsets)):
            raise serializers.ValidationError(f"Name up to {MAX_CLOCKS} of the run's `telemetry.clocks`.")
        return offsets


class ReviewSerializer(StrictInput):
    kind = serializers.ChoiceField(get_args(Kind))
    start_s = FiniteField()
    end_s = FiniteField()
    dismissed = serializers.BooleanField(default=False)
    note = serializers.CharField(default="", allow_blank=True, max_length=2000)


class RangeSerializer(serializers.Serializer):
    points = serializers.IntegerField(
        required=False, min_value=2, max_value=MAX_POINTS, help_text="At most this many, keeping extremes."
    )
    start_s = FiniteField(required=False)
    end_s = FiniteField(required=False)

    def validate(self, values: dict[str, Any]) -> dict[str, Any]:
        if values.get("start_s", float("-inf")) >= values.get("end_s", float("inf")):
            raise serializers.ValidationError({"end_s": "The end must come after start_s."})
        return values


class SpanSerializer(RangeSerializer):
    points = None  # type: ignore[assignment]
    start_s = FiniteField(help_text="In seconds of the run.")
    end_s = FiniteField()


class RunSeriesQuerySerializer(RangeSerializer):
    extremes_of = serializers.CharField(
        required=False, help_text="The column whose extremes `points` keeps. Default: throughput."
    )
    client = serializers.IntegerField(
        required=False, min_value=0, help_text="An index into a merged run's `clients`."
    )
