"""Serializers for channels, rules, alerts and notifications."""

from typing import Any

from rest_framework import serializers
from rest_framework.validators import UniqueValidator

from apps.accounts.encryption import encrypt
from apps.alerts.conditions import CONDITIONS
from apps.alerts.links import page_of
from apps.alerts.messenger import service_of
from apps.alerts.models import Alert, Channel, Notification, Rule
from apps.hosts.api import HostByName
from apps.hosts.models import Host
from apps.runs.models import validate_slug
from apps.web.fields import FiniteField, NameField, StrictInput

MAX_DURATION_S = 86_400
MAX_FORECAST_DAYS = 180
CONDITION_FIELDS = {name for condition in CONDITIONS.values() for name in condition.fields}


class ChannelSerializer(StrictInput, serializers.ModelSerializer):
    name = NameField(validators=[UniqueValidator(Channel.objects.all(), "A channel of that name exists.")])
    url = serializers.CharField(
        write_only=True, max_length=2000, help_text="An Apprise URL. Never shown again."
    )

    class Meta:
        model = Channel
        fields = ("id", "name", "url", "service", "last_sent_at", "last_error")
        read_only_fields = ("service", "last_sent_at", "last_error")

    def validate(self, values: dict[str, Any]) -> dict[str, Any]:
        if (url := values.pop("url", None)) is None:
            return values
        try:
            return {
                **values,
                "service": service_of(url),
                "sealed_url": encrypt(url.encode()),
                "last_error": None,
            }
        except ValueError as error:
            raise serializers.ValidationError({"url": str(error)}) from error


class RuleSerializer(StrictInput, serializers.ModelSerializer):
    name = NameField()
    channel = serializers.SlugRelatedField(
        "name",
        queryset=Channel.objects.all(),
        required=False,
        allow_null=True,
        help_text="Null for every channel.",
    )
    host = HostByName(
        "name", queryset=Host.objects.all(), required=False, allow_null=True, help_text="Null for every host."
    )
    tag = NameField(required=False, allow_null=True)
    experiment = serializers.CharField(required=False, allow_null=True, validators=[validate_slug])
    metric = NameField(required=False, allow_null=True, max_length=500)
    above = FiniteField(required=False, allow_null=True)
    below = FiniteField(required=False, allow_null=True)
    duration_s = serializers.IntegerField(required=False, min_value=0, max_value=MAX_DURATION_S)
    within_days = serializers.IntegerField(
        required=False, allow_null=True, min_value=1, max_value=MAX_FORECAST_DAYS
    )
    description = serializers.SerializerMethodField()

    class Meta:
        model = Rule
        fields = "__all__"
        read_only_fields = ("evaluated_at", "problem")

    def get_description(self, rule: Rule) -> str:
        return CONDITIONS[rule.kind].describe(rule)

    def validate(self, changes: dict[str, Any]) -> dict[str, Any]:
        before = self.instance if isinstance(self.instance, Rule) else Rule()
        values = {name: getattr(before, name) for name in ("kind", *CONDITION_FIELDS)} | changes
        kind = values["kind"]
        for name in sorted(CONDITION_FIELDS - set(CONDITIONS[kind].fields)):
            if values[name] is not None and (name != "duration_s" or values[name]):
                raise serializers.ValidationError({name: f"A rule of kind {kind} does not take this field."})
        if kind == Rule.Kind.METRIC:
            if not values["metric"]:
                raise serializers.ValidationError({"metric": "Name the metric to watch."})
            if values["above"] is None and values["below"] is None:
                raise serializers.ValidationError({"above": "Give `above`, `below` or both."})
            if None not in (values["above"], values["below"]) and values["below"] > values["above"]:
                raise serializers.ValidationError(
                    {"below": "It must not exceed `above`, or the rule always fires."}
                )
        if kind == Rule.Kind.STORAGE_FORECAST and values["within_days"] is None:
            raise serializers.ValidationError({"within_days": "Say how many days' warning you want."})
        if kind == Rule.Kind.REPLICATION and (values["above"] or 0) < 0:
            raise serializers.ValidationError({"above": "A lag is 0 seconds or more."})
        return changes


class NotificationSerializer(serializers.ModelSerializer):
    channel = serializers.CharField(read_only=True)
    event = serializers.CharField(read_only=True, help_text="fired, cleared or test.")
    state = serializers.CharField(read_only=True, help_text="waiting, held, sent or abandoned.")

    class Meta:
        model = Notification
        fields = ("channel", "event", "state", "attempts")


class AlertSerializer(serializers.ModelSerializer):
    notifications = NotificationSerializer(many=True, read_only=True)
    path = serializers.SerializerMethodField(
        help_text="The page that shows more. Null while its run or experiment is deleted."
    )

    class Meta:
        model = Alert
        exclude = ("key",)

    def get_path(self, alert: Alert) -> str | None:
        return page_of(alert)
