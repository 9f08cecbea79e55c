"""Filters that format readings and times, as static/telemetry/units.js does."""

from datetime import datetime

from django import template
from django.utils import timezone

from apps.analysis import quantities
from apps.recordings.wording import amount

register = template.Library()


@register.filter
def in_unit(value: float | None, unit: str) -> str:
    return "\N{EN DASH}" if value is None else amount(value, unit)


@register.filter
def ago(moment: datetime | None) -> str:
    if moment is None:
        return "never"
    age_s = max(0, round((timezone.now() - moment).total_seconds()))
    return f"{age_s // 86_400} days ago" if age_s >= 2 * 86_400 else f"{quantities.duration(age_s)} ago"


@register.filter
def iso_moment(text: str) -> datetime:
    return datetime.fromisoformat(text)
