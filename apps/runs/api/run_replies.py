"""A run as the API gives it."""

from typing import Any

from rest_framework import serializers

from apps.accounts.actor import actor_of
from apps.analysis.causes.model import Explanation
from apps.analysis.model import Finding, Rhythm, Stability, Steady
from apps.formats.disclosure.screen import Screen
from apps.formats.model import Operation, Statement
from apps.recordings.model import RecordingClock, RecordingSummary
from apps.runs.models import Run
from apps.runs.screening import screened
from apps.web.described import described, schema_of

NUMBERS = {"type": "object", "additionalProperties": {"type": "number"}}
TEXTS = {"type": "object", "additionalProperties": {"type": "string"}}
EXPLANATION = schema_of(Explanation)
CAUSES = EXPLANATION["properties"].pop("causes")
FINDING = schema_of(Finding, causes=CAUSES, explanation={**EXPLANATION, "nullable": True})
SERVER_STATEMENT = {
    "type": "object",
    "properties": {"sql": schema_of(str), "calls": schema_of(int), "time_ms": schema_of(float)},
}
TELEMETRY = {
    "type": "object",
    "properties": {
        "recordings": schema_of(list[RecordingSummary]),
        "clocks": schema_of(list[RecordingClock]),
        "costs": schema_of(list[str]),
        "absent_costs": TEXTS,
    },
}


class RunSerializer(serializers.ModelSerializer):
    url = serializers.SerializerMethodField()
    experiment = serializers.CharField(source="experiment.slug", read_only=True)
    labels = described(TEXTS)
    options = described(TEXTS)
    latency_ms = described(NUMBERS)
    steady = described({**schema_of(Steady), "nullable": True})
    stability = described({**schema_of(Stability), "nullable": True})
    findings = described({"type": "array", "items": FINDING})
    telemetry = described(TELEMETRY)
    clock_offsets = described(NUMBERS)
    rhythms = described({"type": "array", "items": schema_of(Rhythm)})
    operations = described({"type": "array", "items": schema_of(Operation)})
    statements = described({"type": "array", "items": schema_of(Statement)})
    server_statements = described({"type": "array", "items": SERVER_STATEMENT})

    class Meta:
        model = Run
        # Listed, so that a new column is private until it is added here. One that holds a file's text
        # also needs a rule in Screen.run_fields.
        fields = (
            *(
                "id",
                "url",
                "experiment",
                "upload",
                "created_at",
                "name",
                "variant",
                "workload",
                "concurrency",
            ),
            *("labels", "hosts", "batch", "started_at", "steady_start_s", "steady_end_s", "excluded"),
            *("clock_offsets", "parser_version", "tool", "tool_version", "paths", "command_line", "options"),
            *("configuration_paths", "duration_s", "planned_duration_s", "target_rate", "complete", "error"),
            *("throughput", "throughput_unit", "intervals", "series_start_s", "series_end_s", "latency_ms"),
            *("measures", "main_measure", "clients", "histogram", "operations", "statements", "warnings"),
            *("analysis_version", "summary", "judged", "steady_throughput", "steady", "stability"),
            *("findings", "rhythms", "notes", "causes_version", "telemetry", "server_statements"),
        )

    def to_representation(self, run: Run) -> dict[str, Any]:
        return super().to_representation(screened(run, Screen(actor_of(self.context["request"]).audience)))

    def get_url(self, run: Run) -> str:
        return str(self.context["request"].build_absolute_uri(run.get_absolute_url()))
