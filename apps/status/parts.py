"""Judges the state of beat and each worker, for /healthz, the status page and /metrics."""

import time
from dataclasses import dataclass
from typing import Literal

from django.db.models import DurationField, ExpressionWrapper, F
from django.db.models.functions import Now
from django.utils import timezone

from apps.runs.models import Upload
from apps.status.models import Pulse
from apps.telemetry.health import live_leases

SILENT_AFTER_S = 45
TITLES = {
    "beat": "Beat",
    "imports": "The import worker",
    "polls": "The poll worker",
    "outbound": "The worker for Opsview and alerts",
}

State = Literal["ok", "busy", "starting", "unknown", "stuck"]
started_at = time.monotonic()


@dataclass(frozen=True)
class LastPulse:
    machine: str
    seconds_ago: float


@dataclass(frozen=True)
class PartStatus:
    name: str
    title: str
    state: State
    detail: str
    signs: tuple[LastPulse, ...]


def parts() -> list[PartStatus]:
    # By the database's clock, on which all machines agree.
    age = ExpressionWrapper(Now() - F("at"), DurationField())
    pulses = list(Pulse.objects.order_by("-at").values_list("part", "machine", age))
    signs = {
        name: tuple(
            LastPulse(machine, max(0, ago.total_seconds())) for part, machine, ago in pulses if part == name
        )
        for name in TITLES
    }
    responding = {name for name in TITLES if signs[name] and signs[name][0].seconds_ago < SILENT_AFTER_S}
    return [PartStatus(name, title, *_judge(name, responding), signs[name]) for name, title in TITLES.items()]


def trouble(found: list[PartStatus]) -> str:
    return " ".join(f"{part.title} {part.detail}" for part in found if part.state == "stuck")


def _judge(name: str, responding: set[str]) -> tuple[State, str]:
    is_idle_poller = name == "polls" and not live_leases().exists()
    if name in responding and not is_idle_poller:
        return "ok", "is running."
    # An import renews its claim while it runs, and is stopped at its time limit.
    importing = Upload.objects.filter(status=Upload.Status.IMPORTING, due_at__gt=timezone.now())
    if name == "imports" and importing.exists():
        return "busy", "is busy with long imports."
    if time.monotonic() - started_at < SILENT_AFTER_S:
        return "starting", "has not reported yet, because BenchHub has just started."
    if name == "beat":
        return (
            "stuck",
            f"has sent no task for {SILENT_AFTER_S} s: it is stopped, or the queue is unreachable.",
        )
    if name in responding:
        return "stuck", "takes tasks, but is not polling."
    if "beat" not in responding:
        return "unknown", "cannot be checked while beat sends no tasks."
    return "stuck", f"has carried out no task for {SILENT_AFTER_S} s: it is stopped or stuck."
