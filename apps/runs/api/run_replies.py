"""A run as the API gives it."""

from rest_framework import serializers

from apps.analysis.causes.model import Explanation
from apps.analysis.model import Finding, Rhythm, Stability, Steady
from apps.formats.model import Statement
from apps.recordings.model import Clock, Summary
from apps.runs.models import Run
from apps.web.described import described, schema_of

NUMBERS = {"type": "object", "additionalProperties": {"type": "number"}}
TEXTS = {"type": "object", "additionalProperties": {"type": "string"}}
EXPLANATION = schema_of(Explanation)
CAUSES = EXPLANATION["properties"].pop("causes")
FINDING = schema_of(Finding, causes=CAUSES, explanation={**EXPLANATION, "nullable": True})
TELEMETRY = {
    "type": "object",
    "properties": {
        "recordings": schema_of(list[Summary]),
        "clocks": schema_of(list[Clock]),
        "costs": schema_of(list[str]),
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
    statements = described({"type": "array", "items": schema_of(Statement)})

    class Meta:
        model = Run
        exclude = (
            "files",
            "as_read",
            "digest",
            "identity",
            "position",
            "revision",
            "reviews",
            "stalled",
            "stall_spans",
            "telemetry_due_at",
        )

    def get_url(self, run: Run) -> str:
        return str(self.context["request"].build_absolute_uri(run.get_absolute_url()))
