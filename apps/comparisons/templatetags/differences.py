"""Template filters for the table of settings that differ."""

import re

from django import template
from django.utils.html import format_html_join
from django.utils.safestring import mark_safe

from apps.comparisons.differences.layout import parts_of

register = template.Library()
register.filter("setting_parts", parts_of)


@register.filter
def breakable(name: str) -> str:
    """Lets a narrow column break `mariadb/11.4.10` after the slash, and not amid the number."""
    return format_html_join(mark_safe("<wbr>"), "{}", zip(re.split("(?<=[/_])", name)))
