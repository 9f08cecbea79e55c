"""Filters that format readings and times, as static/telemetry/units.js does."""

from datetime import datetime

from django import template
from django.utils import timezone

from apps.analysis import quantities as say

register = template.Library()
PREFIXES = ("B", "KiB", "MiB", "GiB", "TiB", "PiB")


@register.filter
def in_unit(value: float | None, unit: str) -> str:
    if value is None:
        return "\N{EN DASH}"
    if not unit.startswith("bytes"):
        return say.number(value) + {"%": "%", "1/s": "/s"}.get(unit, f" {unit}")
    power = min(max(int(abs(value)).bit_length() - 1, 0) // 10, len(PREFIXES) - 1)
    return f"{say.number(value / 1024**power)} {PREFIXES[power]}{unit.removeprefix('bytes')}"


@register.filter
def ago(moment: datetime | None) -> str:
    if moment is None:
        return "never"
    age_s = max(0, round((timezone.now() - moment).total_seconds()))
    return f"{age_s // 86_400} days ago" if age_s >= 2 * 86_400 else f"{say.duration(age_s)} ago"


@register.filter
def iso_moment(text: str) -> datetime:
    return datetime.fromisoformat(text)
