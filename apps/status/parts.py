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
class Sign:
    machine: str
    seconds_ago: float


@dataclass(frozen=True)
class Part:
    name: str
    title: str
    state: State
    detail: str
    signs: tuple[Sign, ...]


def parts() -> list[Part]:
    # By the database's clock, on which all machines agree.
    age = ExpressionWrapper(Now() - F("at"), DurationField())
    pulses = list(Pulse.objects.order_by("-at").values_list("part", "machine", age))
    signs = {
        name: tuple(
            Sign(machine, max(0, ago.total_seconds())) for part, machine, ago in pulses if part == name
        )
        for name in TITLES
    }
    heard = {name for name in TITLES if signs[name] and signs[name][0].seconds_ago < SILENT_AFTER_S}
    return [Part(name, title, *_judge(name, heard), signs[name]) for name, title in TITLES.items()]


def trouble(found: list[Part]) -> str:
    return " ".join(f"{part.title} {part.detail}" for part in found if part.state == "stuck")


def _judge(name: str, heard: set[str]) -> tuple[State, str]:
    is_idle_poller = name == "polls" and not live_leases().exists()
    if name in heard and not is_idle_poller:
        return "ok", "is at work."
    # An import renews its claim while it runs, and is stopped at its time limit.
    importing = Upload.objects.filter(status=Upload.Status.IMPORTING, due_at__gt=timezone.now())
    if name == "imports" and importing.exists():
        return "busy", "is taken up with long imports."
    if time.monotonic() - started_at < SILENT_AFTER_S:
        return "starting", "has not been heard from yet, just after the start."
    if name == "beat":
        return "stuck", f"has sent no task for {SILENT_AFTER_S} s: it is stopped, or the queue is away."
    if name in heard:
        return "stuck", "takes tasks, but is not polling."
    if "beat" not in heard:
        return "unknown", "cannot be judged without beat."
    return "stuck", f"has carried out no task for {SILENT_AFTER_S} s: it is stopped or stuck."
