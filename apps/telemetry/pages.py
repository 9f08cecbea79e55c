"""The fleet, host and source pages."""

from dataclasses import asdict
from typing import Any

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from apps.accounts.actor import actor_of
from apps.accounts.models import Role
from apps.accounts.page_access import requires
from apps.collectors.registry import KINDS
from apps.formats.ordering import natural_key
from apps.hosts.api import host_or_404
from apps.telemetry.addresses import password_label
from apps.telemetry.fleet import COLUMNS, HostStatus, host_statuses, sparklines
from apps.telemetry.forecasts import Forecast, forecasts_of
from apps.telemetry.health import health_of, watched_sources
from apps.telemetry.replication import replication_of
from apps.telemetry.variables import shown_variables

HOSTS_PER_PAGE = 25
SOON_FULL_S = 30 * 86_400


def _kinds() -> list[dict[str, Any]]:
    return [
        {
            "schemes": [kind.scheme, *kind.aliases],
            "title": kind.title,
            "example_url": kind.example_url,
            "is_database": kind.is_database,
            "has_slow_part": kind.has_slow_part,
            "may_be_local": kind.is_database or kind.default_port is None,
            "password_label": password_label(kind),
            "options": [asdict(option) for option in kind.options],
        }
        for kind in KINDS
    ]


def _soon_full(status: HostStatus) -> list[Forecast]:
    """Returns the forecasts of storage that is soon full, except those that an alert already states."""
    soon = (
        one for one in forecasts_of(status.host) if one.full_in_s is not None and one.full_in_s <= SOON_FULL_S
    )
    alerted = {alert.detail for alert in status.firing}
    return [one for one in soon if one.sentence not in alerted]


@requires(Role.VIEWER)
def fleet(request: HttpRequest) -> HttpResponse:
    words = request.GET.get("q", "")
    found = host_statuses(words)
    page = Paginator(found, HOSTS_PER_PAGE).get_page(request.GET.get("page"))
    context = {
        "page": page,
        "rows": [
            (status, sparklines(status.host), replication_of(status.host), _soon_full(status))
            for status in page
        ],
        "firing": sum(bool(status.firing) for status in found),
        "in_downtime": sum(bool(status.downtime) for status in found),
        "columns": COLUMNS,
        "troubled": sum(status.needs_attention for status in found),
        "answering": sum(status.state in ("ok", "warning") for status in found),
        "words": words,
        "kinds": _kinds(),
    }
    return render(request, "telemetry/fleet.html", context)


@requires(Role.VIEWER)
def host(request: HttpRequest, name: str) -> HttpResponse:
    if (present := host_or_404(name).name) != name:
        return redirect(reverse("host", args=[present], query=request.GET))
    if not (found := host_statuses(name=name)):
        raise Http404
    sources = [source for source, _ in found[0].sources]
    context = {
        "host": found[0].host,
        "status": found[0],
        "replication": replication_of(found[0].host),
        "forecasts": forecasts_of(found[0].host),
        "soon_full_s": SOON_FULL_S,
        "instances": sorted({source.instance for source in sources if source.instance}, key=natural_key),
        "view": {"name": name, "interval_s": min((source.interval_s for source in sources), default=10)},
        "kinds": _kinds(),
    }
    return render(request, "telemetry/host.html", context)


@requires(Role.VIEWER)
def source(request: HttpRequest, source_id: int) -> HttpResponse:
    shown = get_object_or_404(watched_sources(), pk=source_id)
    context = {
        "source": shown,
        "health": health_of(shown),
        "variables": shown_variables(shown, actor_of(request).audience),
        "kinds": _kinds(),
    }
    return render(request, "telemetry/source.html", context)
