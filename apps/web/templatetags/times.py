"""Times on pages. Every template has this filter without loading it."""

from datetime import UTC, datetime

from django import template
from django.utils.html import format_html

from apps.web.zones import local_time

register = template.Library()


@register.filter
def when(moment: datetime | None, precision: str = "minutes") -> str:
    """Write a <time> element in the reader's zone, or nothing. `precision` is day, minutes or seconds."""
    if not moment:
        return ""
    exact = moment.astimezone(UTC).isoformat(timespec="seconds")
    return format_html('<time datetime="{}">{}</time>', exact, local_time(moment, precision))
