"""Carries out a poll on request: the test of an address, or "poll now" of a source."""

import time
from contextlib import closing
from dataclasses import asdict, dataclass, field

from django.db.models import F

from apps.collectors.model import PollFailed, PollSample
from apps.telemetry.addresses import Address
from apps.telemetry.models import Source, Trial
from apps.telemetry.polling.leases import claim_slow_part
from apps.telemetry.polling.outcomes import (
    PollOutcome,
    attempt,
    read_slow_part,
    slow_outcome,
    warnings_of_slow_part,
)
from apps.telemetry.polling.recording import record

SLOW_CLAIM_WAIT_S = 20


@dataclass(frozen=True)
class PollReport:
    ok: bool
    metrics: dict[str, float] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    detail: str | None = None
    cause: str | None = None
    remedy: str | None = None


def perform(trial_id: int) -> None:
    if not Trial.objects.filter(pk=trial_id, started=False).update(started=True):
        return
    for trial in Trial.objects.select_related("source").filter(pk=trial_id):
        report = _poll_source(trial.source) if trial.source else _test_address(trial.sealed)
        Trial.objects.filter(pk=trial_id).update(result=asdict(report))


def _test_address(sealed: bytes | memoryview) -> PollReport:
    result = attempt(lambda: _read_counters(sealed, with_rates=False))
    if isinstance(result, PollFailed) or not Address.unsealed(sealed).describe().has_slow_part:
        return _report(result)
    return _report(result, attempt(lambda: read_slow_part(sealed)))


def _poll_source(source: Source) -> PollReport:
    counters = PollOutcome(
        source, time.time(), attempt(lambda: _read_counters(source.sealed, with_rates=True))
    )
    record([counters])
    if isinstance(counters.result, PollFailed):
        return _report(counters.result)
    if source.failing_since:
        Source.objects.filter(pk=source.pk).update(revision=F("revision") + 1)  # which ends its back-off
        source.revision += 1
    if source.slow_interval_s is None:
        return _report(counters.result)
    deadline = time.monotonic() + SLOW_CLAIM_WAIT_S
    while not claim_slow_part(source.pk):
        if time.monotonic() > deadline:
            return _report(counters.result, PollFailed("timeout", "An earlier poll is still reading them."))
        time.sleep(0.2)
    sizes = slow_outcome(source)
    record([sizes])
    return _report(counters.result, sizes.result)


def _read_counters(sealed: bytes | memoryview, with_rates: bool) -> PollSample:
    address = Address.unsealed(sealed)
    with closing(address.open_probe()) as probe:
        if with_rates:
            probe.poll()
            time.sleep(address.describe().min_interval_s)
        return probe.poll()


def _report(counters: PollSample | PollFailed, sizes: PollSample | PollFailed | None = None) -> PollReport:
    if isinstance(counters, PollFailed):
        return PollReport(False, detail=counters.detail, cause=counters.kind, remedy=counters.remedy)
    metrics = {**counters.metrics, **(sizes.metrics if isinstance(sizes, PollSample) else {})}
    warnings = [*counters.warnings, *(warnings_of_slow_part(sizes) if sizes else [])]
    return PollReport(True, dict(sorted(metrics.items())), list(dict.fromkeys(warnings)))
