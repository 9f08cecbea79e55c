"""Serializers for change points and expiry rules."""

from typing import Any

from rest_framework import serializers

from apps.history.expiry import expired_run_ids
from apps.history.matching import ExpiryMatch
from apps.history.models import ChangePoint, ExpiryRule
from apps.history.series import LevelChange
from apps.runs.models import Experiment
from apps.web.described import described, schema_of
from apps.web.fields import NameField, StrictInput

MAX_KEPT_DAYS = 36_500


class ChangePointSerializer(StrictInput, serializers.ModelSerializer):
    experiment = serializers.CharField(source="experiment.slug", read_only=True)
    cells = described(schema_of(list[LevelChange]))
    run_ids = described(schema_of(list[int]))
    state = serializers.ChoiceField(ChangePoint.State.choices)
    reason = NameField(required=False, allow_blank=True, max_length=2000, help_text="Needed to dismiss it.")

    class Meta:
        model = ChangePoint
        fields = "__all__"
        read_only_fields = (
            *("line", "step", "previous_step", "commit", "at", "worse", "summary"),
            *("reviewed_by", "reviewed_at"),
        )

    def validate(self, changes: dict[str, Any]) -> dict[str, Any]:
        assert isinstance(self.instance, ChangePoint)
        state = changes.get("state", self.instance.state)
        # The reason for one state is none for another.
        reason = changes.get("reason", self.instance.reason if state == self.instance.state else "")
        if state == ChangePoint.State.DISMISSED and not reason:
            raise serializers.ValidationError({"reason": "Say why it is dismissed."})
        return {"state": state, "reason": reason}


class ExpiryRuleSerializer(StrictInput, serializers.ModelSerializer):
    experiment = serializers.SlugRelatedField(slug_field="slug", queryset=Experiment.objects.all())
    match = NameField(help_text="Such as `pr=*`, `variant=pr-*` or `branch!=main`; commas join conditions.")
    keep_days = serializers.IntegerField(min_value=1, max_value=MAX_KEPT_DAYS)
    due_runs = serializers.SerializerMethodField(help_text="How many runs it is about to send to the trash.")

    class Meta:
        model = ExpiryRule
        fields = "__all__"
        read_only_fields = ("applied_at", "deleted_runs")

    def get_due_runs(self, rule: ExpiryRule) -> int:
        return len(expired_run_ids(rule))

    def validate_match(self, text: str) -> str:
        try:
            ExpiryMatch.parse(text)
        except ValueError as error:
            raise serializers.ValidationError(str(error)) from error
        return text


class DryRunSerializer(StrictInput):
    dry_run = serializers.BooleanField(default=False, help_text="Only say what it would do; store no rule.")
