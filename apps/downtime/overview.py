"""Builds the context of the downtime page from its query string."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import date, timedelta
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Case, F, Q, When
from django.utils import timezone

from apps.downtime.models import OpsviewServer, Recurrence, State, Window
from apps.downtime.status import hosts_in_downtime
from apps.downtime.timeline import MAX_LANES, SPANS, DowntimeTimeline
from apps.formats.ordering import natural_key
from apps.hosts.models import Host, hosts_named
from apps.web.zones import zone_names

ROWS_A_PAGE = 50
MAX_WINDOWS_DRAWN = 2000


def overview(query: Mapping[str, Any]) -> dict[str, Any]:
    now, timeline = timezone.now(), _timeline(query)
    host = query.get("host", "").replace("\0", "").strip() or None
    host = next((known.name for known in hosts_named([host])), host) if host else None
    windows = Window.objects.with_state().select_related("recurrence")
    windows = windows.on_hosts([host]) if host else windows
    in_view = Q(start__lt=timeline.end, end__gt=timeline.start)
    unfinished = Q(cancelled_at=None, end__gt=now) | Q(withdrawing=True)
    # By the plan, so that a window cancelled before its start is still listed on its day.
    past = windows.exclude(unfinished).filter(in_view | Q(start__range=(timeline.start, timeline.end)))
    running_first = Case(When(start__lte=now, then=0), default=1)
    current = windows.filter(unfinished).order_by(running_first, "start", "id")
    lanes = timeline.lanes(
        windows.filter(in_view, end__gt=F("start")).order_by("-id")[:MAX_WINDOWS_DRAWN], host
    )
    hosts = sorted(Host.objects.all(), key=lambda host: natural_key(host.name))
    return {
        "now": now,
        "now_pct": timeline.position_pct(now) if timeline.start <= now < timeline.end else None,
        "timeline": timeline,
        "ticks": timeline.ticks(),
        "spans": list(SPANS),
        "lanes": lanes[:MAX_LANES],
        "lanes_left_out": max(len(lanes) - MAX_LANES, 0),
        "host": host,
        "silenced": sorted(hosts_in_downtime(now), key=natural_key),
        "failed_count": current.filter(Q(state=State.FAILED)).count(),
        "current": Paginator(current, ROWS_A_PAGE).get_page(query.get("coming")),
        "page": Paginator(past.order_by("-start", "-id"), ROWS_A_PAGE).get_page(query.get("page")),
        "has_windows": Window.objects.exists(),
        "recurrences": Recurrence.objects.filter(stopped_at=None).prefetch_related("hosts").order_by("id"),
        "servers": OpsviewServer.objects.order_by("id"),
        "hosts": hosts,
        "tags": sorted({tag for host in hosts for tag in host.tags}),
        "zones": zone_names(),
    }


def _timeline(query: Mapping[str, Any]) -> DowntimeTimeline:
    """Returns the timeline that the query asks for, with defaults for what is invalid."""
    days = next((days for days in SPANS if str(days) == query.get("days")), 7)
    first_day = timezone.localdate() - timedelta(days=days // 3)
    with suppress(ValueError):
        asked = date.fromisoformat(query.get("from", ""))
        first_day = asked if 1970 < asked.year < 2100 else first_day
    return DowntimeTimeline(first_day, days, timezone.get_current_timezone())
