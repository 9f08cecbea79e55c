"""Serializers for sources."""

from dataclasses import asdict
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from apps.accounts.actor import actor_of
from apps.collectors.model import BadSource, SourceInfo
from apps.formats.disclosure.screen import Screen
from apps.hosts.api import HostByName
from apps.hosts.models import Host
from apps.telemetry.addresses import Address
from apps.telemetry.health import health_of
from apps.telemetry.models import Source
from apps.telemetry.sources import add_source, change_source, duplicate_of, revised_address
from apps.web.fields import FiniteField, NameField, StrictInput

MAX_INTERVAL_S = 86_400


class HealthSerializer(serializers.Serializer):
    state = serializers.CharField(help_text="ok, warning, waiting, silent or failing.")
    last_sample_at = serializers.DateTimeField(allow_null=True)
    failing_since = serializers.DateTimeField(allow_null=True)
    detail = serializers.CharField(allow_null=True)
    remedy = serializers.CharField(allow_null=True)
    warnings = serializers.ListField(child=serializers.CharField())


def options_field(**options: Any) -> serializers.DictField:
    value = serializers.CharField(allow_null=True, allow_blank=True, trim_whitespace=False, max_length=65_536)
    return serializers.DictField(child=value, required=False, **options)


def password_field() -> serializers.CharField:
    return serializers.CharField(
        required=False,
        write_only=True,
        trim_whitespace=False,
        max_length=1000,
        help_text="As it is, with no escaping. It replaces any in the URL. For snmp://, the community.",
    )


def with_password(address: Address, password: str | None) -> Address:
    try:
        return address.with_password(password) if password else address
    except BadSource as error:
        raise serializers.ValidationError({"password": str(error)}) from None


def interval_field(**options: Any) -> FiniteField:
    return FiniteField(min_value=1, max_value=MAX_INTERVAL_S, **options)


def checked(address: Address) -> SourceInfo:
    """Describes the address, or raises a ValidationError on the field at fault."""
    try:
        return address.describe()
    except BadSource as error:
        field = "options" if _is_fault_of_options(address, str(error)) else "url"
        raise serializers.ValidationError({field: str(error)}) from None


def _is_fault_of_options(address: Address, complaint: str) -> bool:
    try:
        Address(address.url).describe()
    except BadSource as error:
        return str(error) != complaint
    return True


class AddressSerializer(StrictInput):
    url = serializers.CharField(max_length=2000)
    password = password_field()
    options = options_field()
    worker = NameField(required=False, allow_null=True)

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        address = revised_address(None, given["url"], given.get("options", {}))
        address = with_password(address, given.get("password"))
        return {"address": address, "worker": given.get("worker") if checked(address).is_local else None}


class SourceSerializer(StrictInput, serializers.ModelSerializer):
    host = HostByName(slug_field="name", queryset=Host.objects.all())
    url = serializers.CharField(
        source="display_url", max_length=2000, help_text="Replies show it without its secret."
    )
    password = password_field()
    options = options_field(
        source="shown_options", help_text="Secret ones are shown as ***; null removes one."
    )
    instance = NameField(
        required=False, allow_null=True, help_text="A database's port or socket, by default."
    )
    interval_s = interval_field(
        required=False, help_text="10 by default. Raised to the least that the kind allows."
    )
    slow_interval_s = interval_field(required=False, allow_null=True, help_text="For sizes and variables.")
    worker = NameField(required=False, allow_null=True, help_text="The machine of proc:// or a Unix socket.")
    health = serializers.SerializerMethodField()

    class Meta:
        model = Source
        fields = (
            *("id", "host", "kind", "url", "options", "instance", "interval_s", "slow_interval_s", "worker"),
            *("password", "health", "last_error", "last_error_at", "created_at"),
        )
        read_only_fields = ("kind", "last_error", "last_error_at")
        validators: list[Any] = []

    def to_representation(self, source: Source) -> dict[str, Any]:
        options = Screen(actor_of(self.context["request"]).audience).settings(source.shown_options)
        return super().to_representation(source) | {"options": options}

    @extend_schema_field(HealthSerializer)
    def get_health(self, source: Source) -> dict[str, Any]:
        return asdict(health_of(source))

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        """Checks the address.

        Secrets are kept out of the validated data, whose names go to the audit trail.
        """
        source = self.instance if isinstance(self.instance, Source) else None
        if source and not source.is_polled:
            raise serializers.ValidationError(
                "An agent is set up on its own host, and has nothing to change here."
            )
        if source and given.pop("host", source.host) != source.host:
            raise serializers.ValidationError({"host": "A source stays with its host, as its samples do."})
        names = {"display_url": "url", "shown_options": "options", "password": "password"}
        address = revised_address(source, given.get("display_url"), given.get("shown_options", {}))
        self._address = with_password(address, given.get("password"))
        info = checked(self._address)
        if source and info.kind != source.kind:
            raise serializers.ValidationError(
                {"url": f"This source stays {source.kind}. Add another instead."}
            )
        if given.get("worker") and not info.is_local:
            raise serializers.ValidationError(
                {"worker": "Only proc:// and Unix sockets belong to one worker."}
            )
        return {names.get(name, name): None if name in names else value for name, value in given.items()}

    def create(self, validated_data: dict[str, Any]) -> Source:
        self._refuse_duplicate(validated_data["host"], validated_data.get("worker"))
        return add_source(validated_data.pop("host"), self._address, **validated_data)

    def update(self, instance: Source, validated_data: dict[str, Any]) -> Source:
        # Duplicates that exist already can still have their timing or their password changed.
        moves = self._address.describe().display_url != instance.display_url
        if moves or {"options", "worker"} & validated_data.keys():
            self._refuse_duplicate(instance.host, validated_data.get("worker", instance.worker), instance)
        return change_source(instance, self._address, **validated_data)

    def _refuse_duplicate(self, host: Host, worker: str | None, source: Source | None = None) -> None:
        if duplicate := duplicate_of(host, self._address, worker, source):
            which = f"source {duplicate.pk}, {duplicate.display_url}"
            raise serializers.ValidationError(
                {"url": f"{host} has this source already: {which}. Change that one."}
            )
