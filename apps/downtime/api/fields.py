"""Request fields for durations, time zones, times and host names."""

import re
from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from django.utils import timezone
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from apps.hosts.models import Host, hosts_by_name
from apps.web.fields import FiniteField, MomentField, NameField
from apps.web.zones import zone_names

UNITS_S = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
NUMBER = r"[0-9]{1,9}(?:\.[0-9]{1,9})?"
PART = f"({NUMBER}) ?([smhdw]) ?"
MAX_WINDOW = timedelta(days=366)
MAX_WAIT_S = 60
MAX_HOSTS = 1000


@extend_schema_field({"type": "string", "example": "1h30m"})
class LengthField(serializers.Field):
    def to_internal_value(self, data: Any) -> timedelta:
        text = str(data).strip()
        if re.fullmatch(NUMBER, text):
            raise serializers.ValidationError(
                f"Give its unit: {text}m for minutes, {text}h for hours, or s for seconds and d for days."
            )
        if not re.fullmatch(f"(?:{PART}){{1,5}}", text):
            raise serializers.ValidationError("Write it as 90s, 30m, 1h30m or 2d.")
        length_s = round(sum(float(count) * UNITS_S[unit] for count, unit in re.findall(PART, text)))
        if not 0 < length_s <= MAX_WINDOW.total_seconds():
            raise serializers.ValidationError(f"It must be above zero and at most {MAX_WINDOW.days} days.")
        return timedelta(seconds=length_s)


class ZoneField(serializers.CharField):
    def run_validation(self, *data: Any) -> ZoneInfo:
        name = super().run_validation(*data)
        if name not in zone_names():
            raise serializers.ValidationError("Give the name of a time zone, such as Europe/Berlin.")
        return ZoneInfo(name)


class WindowMomentField(MomentField):
    """A time in whole seconds, as Opsview counts. The request's `time_zone` may replace its offset."""

    def enforce_timezone(self, value: datetime) -> datetime:
        if not 1970 < value.year < 2100:
            raise serializers.ValidationError("The year is out of range.")
        zone = self.parent.initial_data.get("time_zone")
        if timezone.is_naive(value) and zone in zone_names():
            return value.replace(microsecond=0, tzinfo=ZoneInfo(zone))
        return super().enforce_timezone(value.replace(microsecond=0))


def wait_field() -> FiniteField:
    return FiniteField(
        required=False,
        min_value=0,
        help_text=f"Seconds to hold the reply for Opsview. More than {MAX_WAIT_S} count as that.",
    )


def host_names_field(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=NameField(), max_length=MAX_HOSTS, **options)


def known_hosts(names: list[str]) -> list[Host]:
    hosts = hosts_by_name(names)
    if unknown := [name for name in names if name not in hosts]:
        raise serializers.ValidationError(
            f"There is no host {', '.join(unknown[:10])}. "
            "Add it with `benchhub host add`, or import the hosts from Opsview."
        )
    return list(dict.fromkeys(hosts.values()))
