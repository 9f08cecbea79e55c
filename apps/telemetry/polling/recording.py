"""Stores the outcomes of polls: their samples, and their sources' errors and warnings."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction

from apps.collectors.model import PollFailed, PollSample
from apps.telemetry.health import moment_of
from apps.telemetry.models import Source, UnansweredPoll
from apps.telemetry.polling.outcomes import PollOutcome, warnings_of_slow_part
from apps.telemetry.sightings import add_sightings
from apps.telemetry.store.writing import SourceReading, add_readings
from apps.telemetry.variables import note_variables

# A healthy poll takes milliseconds.
LATE_ANSWER_S = 0.5
# The other failures are answers: a rejected password says nothing of a stall.
UNANSWERED_KINDS = ("timeout", "refused", "disconnected", "unreachable")


@transaction.atomic
def record(outcomes: Sequence[PollOutcome]) -> None:
    readings = [_reading(outcome) for outcome in outcomes]
    add_readings(readings)
    sources = Source.objects.defer("memory", "sealed").in_bulk({outcome.source.pk for outcome in outcomes})
    silent = (_unanswered(outcome) for outcome in outcomes if outcome.source.pk in sources)
    UnansweredPoll.objects.bulk_create(filter(None, silent), ignore_conflicts=True)
    for outcome, reading in zip(outcomes, readings, strict=True):
        if (source := sources.get(outcome.source.pk)) is None:
            continue
        if isinstance(outcome.result, PollSample) and outcome.result.variables:
            note_variables(source.pk, moment_of(reading.t_ms), outcome.result.variables)
        if outcome.sightings:
            add_sightings(source.pk, outcome.sightings)
        # What was wrong before an edit says nothing about the source as it is now.
        state = _state(source, outcome) if source.revision == outcome.source.revision else {}
        if outcome.slow:
            state["slow_claimed_until"] = None
        if updates := {name: value for name, value in state.items() if getattr(source, name) != value}:
            Source.objects.filter(pk=source.pk).update(**updates)
            vars(source).update(updates)


def _reading(outcome: PollOutcome) -> SourceReading:
    source, result = outcome.source, outcome.result
    interval_s = (outcome.slow and source.slow_interval_s) or source.interval_s
    if isinstance(result, PollFailed):
        return SourceReading(source.pk, outcome.began_s, interval_s, {}, outcome.slow)
    return SourceReading(source.pk, result.taken_at, interval_s, result.metrics, outcome.slow)


def _unanswered(outcome: PollOutcome) -> UnansweredPoll | None:
    began_s, ended_s, result = outcome.began_s, outcome.ended_s, outcome.result
    if ended_s is None:
        return None
    if isinstance(result, PollFailed):
        is_unanswered = result.kind in UNANSWERED_KINDS
    else:
        is_unanswered = ended_s - began_s >= LATE_ANSWER_S
    times_ms = {"asked_ms": round(began_s * 1000), "until_ms": round(ended_s * 1000)}
    return UnansweredPoll(source_id=outcome.source.pk, **times_ms) if is_unanswered else None


def _state(source: Source, outcome: PollOutcome) -> dict[str, Any]:
    """Returns the source's health fields as they are after this poll."""
    result, at = outcome.result, moment_of(round(outcome.began_s * 1000))
    if outcome.slow:
        read = {"variables_read_at": at} if isinstance(result, PollSample) and result.variables else {}
        return {"slow_warnings": warnings_of_slow_part(result), **read}
    if isinstance(result, PollSample):
        return {"failing_since": None, "remedy": None, "warnings": list(result.warnings)}
    return {
        "failing_since": source.failing_since or at,
        "last_error": result.detail,
        "last_error_at": at,
        "remedy": result.remedy,
    }
