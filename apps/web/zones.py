"""The reader's time zone, which zone-cookie.js sends. Pages are written in it, and the API in UTC."""

from collections.abc import Callable
from datetime import datetime
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from django.http import HttpRequest, HttpResponse
from django.utils import timezone

Handler = Callable[[HttpRequest], HttpResponse]

COOKIE = "benchhub_zone"
FORMS = {"day": "%Y-%m-%d", "minutes": "%Y-%m-%d %H:%M %Z", "seconds": "%Y-%m-%d %H:%M:%S %Z"}


@cache
def zone_names() -> list[str]:
    return sorted(available_timezones() - {"localtime", "Factory"})


def reader_zone(request: HttpRequest) -> ZoneInfo:
    """Returns the time zone that the query string names, or else the cookie, or else UTC."""
    asked = (request.GET.get("zone"), request.COOKIES.get(COOKIE))
    return ZoneInfo(next((name for name in asked if name and name in zone_names()), "UTC"))


def local_time(moment: datetime, precision: str = "minutes") -> str:
    """Format a time in the reader's zone, with the zone's abbreviation."""
    return timezone.localtime(moment).strftime(FORMS[precision])


def pages_in_reader_zone(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path_info.startswith("/api/"):
            return get_response(request)
        with timezone.override(reader_zone(request)):
            return get_response(request)

    return middleware
