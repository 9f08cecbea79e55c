"""Marks runs to be copied again when their samples arrive late, as an agent's do after an outage."""

from collections import defaultdict
from datetime import UTC, datetime, timedelta

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from apps.recordings.model import MARGIN_S, MAX_OFFSET_S
from apps.runs.models import Run
from apps.runs.run_telemetry.copying import MAX_RUN_S
from apps.telemetry.models import LateSamples

AT_ONCE = 900
# From the start of a run to the last of its samples.
REACH = timedelta(seconds=MAX_RUN_S + MAX_OFFSET_S)


def note_late_samples() -> None:
    notices = list(
        LateSamples.objects.values_list(
            "id", "source__host__name", "first_ms", "last_ms", "source__host__former_names"
        )[:AT_ONCE]
    )
    if not notices:
        return
    late_s = defaultdict(list)
    for _, name, first_ms, last_ms, former_names in notices:
        for host in (name, *former_names):
            late_s[host].append((first_ms / 1000, last_ms / 1000))
    earliest = datetime.fromtimestamp(min(notice[2] for notice in notices) / 1000, UTC)
    candidates = Run.objects.filter(started_at__gte=earliest - REACH).exclude(hosts=[])
    candidates = candidates.only("hosts", "started_at", "duration_s", "series_end_s", "clock_offsets")
    touched = [
        run.pk
        for run in candidates.iterator()
        if any(_overlaps(run, *span) for host in run.hosts for span in late_s.get(host, ()))
    ]
    with transaction.atomic():
        for run_id in touched:
            Run.objects.filter(pk=run_id).update(telemetry_due_at=timezone.now(), revision=F("revision") + 1)
        LateSamples.objects.filter(pk__in=[notice[0] for notice in notices]).delete()


def _overlaps(run: Run, first_s: float, last_s: float) -> bool:
    assert run.started_at
    slack_s = MARGIN_S + max(map(abs, run.clock_offsets.values()), default=0)
    start_s = run.started_at.timestamp()
    end_s = start_s + max(run.duration_s or 0, run.series_end_s or 0)
    return bool(first_s <= end_s + slack_s and last_s >= start_s - slack_s)
