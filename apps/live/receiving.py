"""Takes what a client reports. Every report is safe to repeat."""

import hashlib
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from apps.accounts.actor import Actor
from apps.live import output
from apps.live.host_facts import record_variables
from apps.live.models import LiveRun
from apps.live.statements import begin_counts
from apps.telemetry.fast_polling import renew_fast_polling, start_fast_polling

SILENT_AFTER = timedelta(seconds=15)  # a client reports every second, even with nothing to say
# Clocks drift, and it is the offset at the start that places the run.
CLOCK_SETTLES = timedelta(seconds=30)


def hashed(key: object) -> str:
    return hashlib.sha256(str(key).encode()).hexdigest()


def announce(actor: Actor, given: Mapping[str, Any], received_s: float) -> tuple[LiveRun, bool]:
    """Creates the live run for the client's key, or finds it. Returns it, and whether it is new."""
    now = timezone.now()
    names = ("experiment", "variant", "workload", "concurrency", "batch")
    fields = {name: given[name] for name in names if name in given}
    live, is_new = LiveRun.objects.get_or_create(
        key_hash=hashed(given["key"]),
        defaults={
            "fields": fields
            | {"labels": given.get("labels", {}), "hosts": sorted(set(given.get("hosts", [])))},
            "command_line": given["command_line"],
            "tool_version": given.get("tool_version"),
            "machine": given.get("machine", {}),
            "user": actor.user,
            "token": actor.token,
            "started_by": actor.name,
            "clock_offset_s": received_s - given["sent_s"],
            "heard_at": now,
            "due_at": now + SILENT_AFTER,
        },
    )
    if live.ending is None and not given.get("is_over"):
        start_fast_polling(live.hosts)
        if is_new:
            begin_counts(live)
    return live, is_new


def store_report(live: LiveRun, report: Mapping[str, Any], received_s: float) -> LiveRun:
    """Store a report's new lines and ending, and return the updated run.

    Lines already stored are skipped, and those after a gap are left for the client to send again.
    """
    known = live.lines
    lines = report["lines"][known - report["first_line"] :] if report["first_line"] <= known else []
    parsed = output.read_lines(live, lines)
    with transaction.atomic():
        live = LiveRun.objects.select_for_update().get(pk=live.pk)
        if live.lines != known or live.ending not in (None, LiveRun.Ending.VANISHED):
            return live
        now = timezone.now()
        output.append(live, parsed)
        live.lines += len(lines)
        live.began_s = live.began_s or report.get("began_s") or (lines[0][0] if lines else None)
        if now - live.created_at < CLOCK_SETTLES:  # the quickest request tells the offset best
            live.clock_offset_s = min(live.clock_offset_s, received_s - report["sent_s"])
        live.heard_at, live.missed_at, live.due_at = now, None, now + SILENT_AFTER
        live.ending, live.is_handed_over = None, False
        if "ending" in report and live.lines == report["first_line"] + len(report["lines"]):
            live.ending, live.exit_code = report["ending"], report.get("exit_code")
        if not report.get("is_over"):
            record_variables(live)
            renew_fast_polling(live.hosts)
        live.save()
    return live
