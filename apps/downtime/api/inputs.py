"""Validates the requests that create, extend, cancel and list windows."""

from datetime import UTC, datetime, timedelta
from typing import Any

from django.db.models import F, Q, QuerySet
from django.utils import timezone
from rest_framework import serializers
from rest_framework.exceptions import ValidationError

from apps.downtime.api.fields import (
    MAX_WINDOW,
    LengthField,
    WindowMomentField,
    ZoneField,
    host_names_field,
    known_hosts,
    wait_field,
)
from apps.downtime.models import Recurrence, State, Target, Window, WindowQuerySet
from apps.downtime.recurrence import PERIODS
from apps.downtime.window_requests import WindowRequest
from apps.formats.passwords.masking import mask
from apps.hosts.models import Host, hosts_tagged
from apps.web.fields import MomentField, NameField, StrictInput

DEFAULT_LENGTH = timedelta(hours=2)
MIN_WINDOW = timedelta(minutes=1)
CLOCK_SKEW = timedelta(minutes=5)


class OpsviewWaitSerializer(serializers.Serializer):
    wait = wait_field()


class NewWindowSerializer(StrictInput):
    hosts = host_names_field(required=False)
    tag = NameField(required=False, help_text="Adds the hosts that have it.")
    comment = serializers.CharField(max_length=1000, help_text="Why.")
    start = WindowMomentField(required=False, help_text="Default: now.")
    end = WindowMomentField(required=False)
    duration = LengthField(required=False, help_text="Instead of `end`. Default: 2h.")
    repeat = serializers.ChoiceField(Recurrence.Repeat.values, required=False)
    time_zone = ZoneField(required=False, help_text="For `repeat`, and for times without an offset.")
    until = WindowMomentField(required=False, help_text="No repeat starts after this.")
    wait = wait_field()

    def validate_hosts(self, names: list[str]) -> list[Host]:
        return known_hosts(names)

    def validate_tag(self, tag: str) -> str:
        if not hosts_tagged(tag):
            raise ValidationError(f"No host has the tag {tag}.")
        return tag

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        if not (given.get("hosts") or given.get("tag")):
            raise ValidationError({"hosts": "Name at least one host, or a tag."})
        if "end" in given and "duration" in given:
            raise ValidationError({"duration": "Give an end or a duration, not both."})
        start = given.get("start", timezone.now().replace(microsecond=0))
        # In UTC, since adding to a local time would stretch a window across a change of the clocks.
        start_utc = start.astimezone(UTC)
        end = given.get("end", start_utc + given.get("duration", DEFAULT_LENGTH)).astimezone(UTC)
        _check_span(start_utc, end, "end" if "end" in given else "duration")
        _check_repeat(given, start_utc, end)
        wanted = WindowRequest(
            hosts=given.get("hosts", []),
            tag=given.get("tag"),
            comment=mask(given["comment"]),
            start=start,
            end=end,
            repeat=given.get("repeat"),
            time_zone=given.get("time_zone"),
            until=given.get("until"),
        )
        return {"wanted": wanted}


def _check_span(start: datetime, end: datetime, end_field: str) -> None:
    now, problems = timezone.now(), {}
    if start < now - CLOCK_SKEW:
        problems["start"] = "It is more than five minutes in the past."
    if end <= start:
        problems[end_field] = "The end must be after the start."
    elif end - start < MIN_WINDOW:
        problems[end_field] = "A window lasts at least a minute."
    elif end - start > MAX_WINDOW:
        problems[end_field] = f"A window lasts at most {MAX_WINDOW.days} days."
    elif end <= now:
        problems[end_field] = "The window would be over already."
    if problems:
        raise ValidationError(problems)


def _check_repeat(given: dict[str, Any], start: datetime, end: datetime) -> None:
    if "repeat" not in given:
        if "until" in given:
            raise ValidationError({"until": "It needs `repeat`."})
    elif "time_zone" not in given:
        raise ValidationError({"time_zone": "A repeating window needs one, such as Europe/Berlin."})
    elif end - start >= PERIODS[given["repeat"]]:
        raise ValidationError({"repeat": "A window must end before it repeats."})
    elif given.get("until", start) < start:
        raise ValidationError({"until": "It is before the start."})


class ExtensionSerializer(StrictInput):
    end = WindowMomentField(required=False)
    extend_by = LengthField(required=False, help_text="Added to the end.")
    keep_for = LengthField(required=False, help_text="From now. Renews a lease, and never shortens.")
    wait = wait_field()

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        window: Window = self.context["window"]
        ways = [name for name in ("end", "extend_by", "keep_for") if name in given]
        if len(ways) != 1:
            raise ValidationError({"end": "Give one of end, extend_by and keep_for."})
        now = timezone.now().replace(microsecond=0)
        since = {"extend_by": window.end, "keep_for": now}
        end = given.get("end") or since[ways[0]] + given[ways[0]]
        if "end" in given and end < window.end:
            raise ValidationError({"end": "A window can only be extended. To end it sooner, cancel it."})
        if end - max(window.start, now) > MAX_WINDOW:
            raise ValidationError({ways[0]: f"A window lasts at most {MAX_WINDOW.days} days."})
        return {"end": end, "wait": given.get("wait", 0)}


class CancellationSerializer(StrictInput):
    hosts = host_names_field(allow_empty=False)
    wait = wait_field()

    def validate_hosts(self, names: list[str]) -> list[str]:
        deleted = set(Target.objects.filter(host=None, name__in=names).values_list("name", flat=True))
        known_hosts([name for name in names if name not in deleted])
        return names


class WindowQuerySerializer(serializers.Serializer):
    host = host_names_field(required=False, help_text="Repeatable: windows on any of them.")
    start = MomentField(required=False, help_text="Windows in force at some time after this.")
    end = MomentField(required=False, help_text="Windows in force at some time before this.")
    state = serializers.ListField(child=serializers.ChoiceField(State.values), required=False)
    origin = serializers.ChoiceField(Window.Origin.values, required=False)
    recurrence = serializers.IntegerField(required=False, min_value=1, max_value=2**62)


def matching(windows: WindowQuerySet, query: dict[str, Any]) -> QuerySet[Window]:
    lookups = {
        "start": "end__gt",
        "end": "start__lt",
        "state": "state__in",
        "origin": "origin",
        "recurrence": "recurrence",
    }
    windows = windows.filter(
        Q(**{lookup: query[name] for name, lookup in lookups.items() if query.get(name)})
    )
    if query.get("start") or query.get("end"):
        windows = windows.filter(end__gt=F("start"))  # one cancelled before its start was never in force
    return windows.on_hosts(query["host"]) if query.get("host") else windows
