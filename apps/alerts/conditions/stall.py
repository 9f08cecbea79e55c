"""New runs with a stall: one alert for an upload, so that a sweep of 400 files sends one message."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import timedelta

from django.db.models import Max
from django.utils import timezone

from apps.alerts.conditions.model import Condition, Firing, Healthy, Observations
from apps.alerts.models import Rule
from apps.analysis import quantities
from apps.analysis.findings.severity import count_stalled, severity_of
from apps.hosts.models import hosts_by_name
from apps.runs.models import Run

FIRES_FOR = timedelta(days=7)
CELL = ("experiment_id", "variant", "workload", "concurrency")


def observe(rule: Rule, firing: Collection[str]) -> Observations:
    recent = Run.objects.filter(created_at__gte=max(rule.created_at, timezone.now() - FIRES_FOR))
    if rule.experiment:
        recent = recent.filter(experiment__slug=rule.experiment)
    by_upload = defaultdict(list)
    for run in recent.filter(stalled=True).select_related("experiment").order_by("id"):
        if _longest_stall_s(run) >= rule.duration_s:
            by_upload[run.upload_id].append(run)
    if not by_upload:
        return
    stall_free = (
        recent.filter(judged=True, complete=True, stalled=False).values_list(*CELL).annotate(Max("upload"))
    )
    last_stall_free_upload = {row[:-1]: row[-1] for row in stall_free}
    for upload_id, runs in by_upload.items():
        cells = [tuple(getattr(run, name) for name in CELL) for run in runs]
        if all(last_stall_free_upload.get(cell, 0) > upload_id for cell in cells):
            yield str(upload_id), Healthy("Later runs of the same variants have no stall.")
        else:
            yield str(upload_id), _firing(runs)


def _longest_stall_s(run: Run) -> float:
    stalls = (finding for finding in run.findings if finding["kind"] == "stall" and not finding["dismissed"])
    return float(max((stall["end_s"] - stall["start_s"] for stall in stalls), default=0))


def _firing(runs: Sequence[Run]) -> Firing:
    worst = max(runs, key=lambda run: (severity_of(run.stability) == "serious", _longest_stall_s(run)))
    serious, minor = count_stalled(run.stability for run in runs if run is not worst)
    others = "".join(
        f" {quantities.counted(count, 'other run')} of the upload {what}."
        for count, what in ((serious, "stalled too"), (minor, "had minor stalls"))
        if count
    )
    given = {host for run in runs for host in run.hosts}
    known = hosts_by_name(given)  # downtime goes by a host's present name
    hosts = tuple(sorted({known[name].name if name in known else name for name in given}))
    return Firing(
        f"{worst.experiment.slug}: {worst}", f"{worst.summary}{others}", worst.get_absolute_url(), hosts
    )


def describe(rule: Rule) -> str:
    length = f" for {quantities.duration(rule.duration_s)} or longer" if rule.duration_s else ""
    return f"A new run stalls{length}, in {rule.experiment or 'any experiment'}"


CONDITION = Condition(observe, describe, fields=("experiment", "duration_s"))
