"""A run as the API gives it."""

from rest_framework import serializers

from apps.analysis.model import Finding, Rhythm, Stability, Steady
from apps.formats.model import Statement
from apps.runs.models import Run
from apps.web.described import described, schema_of

NUMBERS = {"type": "object", "additionalProperties": {"type": "number"}}
TEXTS = {"type": "object", "additionalProperties": {"type": "string"}}
FINDING = schema_of(Finding, causes={"type": "array", "items": {"type": "object"}})


class RunSerializer(serializers.ModelSerializer):
    url = serializers.SerializerMethodField()
    experiment = serializers.CharField(source="experiment.slug", read_only=True)
    labels = described(TEXTS)
    options = described(TEXTS)
    latency_ms = described(NUMBERS)
    steady = described({**schema_of(Steady), "nullable": True})
    stability = described({**schema_of(Stability), "nullable": True})
    findings = described({"type": "array", "items": FINDING})
    rhythms = described({"type": "array", "items": schema_of(Rhythm)})
    statements = described({"type": "array", "items": schema_of(Statement)})

    class Meta:
        model = Run
        exclude = ("files", "as_read", "digest", "identity", "position", "revision", "reviews", "stalled")

    def get_url(self, run: Run) -> str:
        return str(self.context["request"].build_absolute_uri(run.get_absolute_url()))
