"""The Status page."""

from importlib.metadata import version

from django.conf import settings
from django.db import connection
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from apps.accounts.models import Role
from apps.accounts.page_access import requires
from apps.status.backlog import backlog
from apps.status.parts import SILENT_AFTER_S, parts, trouble


@requires(Role.VIEWER)
def status(request: HttpRequest) -> HttpResponse:
    found = parts()
    context = {
        "parts": found,
        "trouble": trouble(found),
        "is_starting": any(part.state == "starting" for part in found),
        "silent_after_s": SILENT_AFTER_S,
        "backlog": backlog(),
        "version": version("benchhub"),
        "database": connection.display_name,
        "queue": "Redis" if settings.BENCHHUB_REDIS_URL else "a folder",
    }
    return render(request, "status/status.html", context)
