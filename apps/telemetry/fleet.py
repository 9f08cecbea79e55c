"""Builds the fleet page's rows: each host's health, and sparklines of a few metrics."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, get_args

import numpy as np
from django.db.models import Prefetch, prefetch_related_objects
from django.dispatch import Signal
from django.utils import timezone

from apps.downtime.models import Window
from apps.downtime.status import hosts_in_downtime
from apps.formats.ordering import natural_key
from apps.hosts.models import Host
from apps.telemetry.health import Health, State, health_of, watched_sources, worst
from apps.telemetry.latest import Latest, latest_of
from apps.telemetry.models import Source
from apps.telemetry.series import Query, host_series

SPARK_RANGE_S = 900
SPARK_WIDTH, SPARK_HEIGHT = 100, 24
# A heading, and the metrics that may fill its column: the first that the host has.
COLUMNS = {
    "CPU busy": ("cpu.busy_pct",),
    "Memory in use": ("mem.used",),
    "Disk written": ("disk.written_bytes_per_s",),
    "Database": ("mysql.queries_per_s", "pg.commits_per_s"),
}


@dataclass(frozen=True)
class FiringAlert:
    rule: str
    subject: str
    detail: str
    since: datetime


# Answered by the alerts, which lie above this app, with a list of FiringAlert for each host's name.
firing_wanted = Signal()


@dataclass(frozen=True)
class HostStatus:
    """A host with the health of its sources, its firing alerts and its downtime."""

    host: Host
    sources: list[tuple[Source, Health]]
    firing: list[FiringAlert]
    downtime: Window | None  # of those in force, the one that ends last

    @property
    def state(self) -> State | None:
        return worst(health.state for _, health in self.sources)

    @property
    def kinds(self) -> list[str]:
        counts = Counter(source.kind for source, _ in self.sources)
        return [kind if count == 1 else f"{count} {kind}" for kind, count in counts.items()]

    @property
    def needs_attention(self) -> bool:
        return not self.downtime and (self.state in ("failing", "silent") or bool(self.firing))


@dataclass(frozen=True)
class Sparkline:
    heading: str
    title: str
    unit: str
    value: float | None
    path: str


def host_statuses(words: str = "", name: str | None = None) -> list[HostStatus]:
    """Returns the hosts' statuses, the worst first.

    Each word must be in a host's name or be one of its tags.
    """
    hosts = list(Host.objects.all() if name is None else Host.objects.filter(name=name))
    if not hosts:
        return []
    prefetch_related_objects(hosts, Prefetch("sources", watched_sources().order_by("id")))
    answers: list[tuple[Any, Any]] = firing_wanted.send(HostStatus)
    firing = {host: alerts for _, answer in answers for host, alerts in answer.items()}
    windows = _windows_in_force()
    found = [
        HostStatus(
            host,
            [(source, health_of(source)) for source in host.sources.all()],
            firing.get(host.name, []),
            windows.get(host.name),
        )
        for host in hosts
        if all(word.lower() in host.name.lower() or word in host.tags for word in words.split())
    ]
    order = [*get_args(State), None]
    return sorted(
        found, key=lambda one: (not one.needs_attention, order.index(one.state), natural_key(one.host.name))
    )


def _windows_in_force() -> dict[str, Window]:
    now = timezone.now()
    windows = (
        Window.objects.filter(start__lte=now, end__gt=now).order_by("end").prefetch_related("targets__host")
    )
    silenced = hosts_in_downtime(now) if windows else set()
    return {name: one for one in windows for name in one.host_names if name in silenced}


def sparklines(host: Host) -> list[Sparkline | None]:
    latest = latest_of(host)
    held = {entry.name for entry in latest}
    chosen = [next((name for name in names if name in held), None) for names in COLUMNS.values()]
    now_s = time.time()
    found = host_series(
        host, Query(list(filter(None, chosen)), now_s - SPARK_RANGE_S, now_s, points=SPARK_WIDTH)
    )
    x = (found.t - now_s + SPARK_RANGE_S) / SPARK_RANGE_S * SPARK_WIDTH

    def spark(heading: str, name: str) -> Sparkline:
        entries = [entry for entry in latest if entry.name == name]
        values, unit = found.series[name], entries[0].unit
        top = 100 if unit == "%" else np.nanmax(values, initial=0) or 1
        y = SPARK_HEIGHT * (1 - values / top)
        path = _path(x.tolist(), y.tolist(), np.isin(found.t, found.gaps[name]).tolist())
        return Sparkline(heading, entries[0].title, unit, _total(entries), path)

    return [spark(heading, name) if name else None for heading, name in zip(COLUMNS, chosen, strict=True)]


def _total(entries: Sequence[Latest]) -> float | None:
    values = [entry.value for entry in entries if entry.value is not None]
    return sum(values) if len(values) == len(entries) else None


def _path(xs: Sequence[float], ys: Sequence[float], gaps: Sequence[bool]) -> str:
    """Returns an SVG path through the points, broken at gaps."""
    steps, is_drawing = [], False
    for x, y, is_gap in zip(xs, ys, gaps, strict=True):
        if is_gap:
            is_drawing = False
        elif not np.isnan(y):
            # The empty stroke makes a lone sample a dot.
            steps.append(f"L{x:.1f} {y:.1f}" if is_drawing else f"M{x:.1f} {y:.1f}h0")
            is_drawing = True
    return "".join(steps)
