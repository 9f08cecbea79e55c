"""Puts recordings on a run's time axis."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from apps.analysis.causes.model import Readings
from apps.recordings.clocks import find_clocks
from apps.recordings.model import MARGIN_S, Recording, RecordingClock, RecordingSummary
from apps.recordings.run_context import RunContext
from apps.recordings.spacing import covered_spans, interval_of

UNNAMED_HOST = "the host"


@dataclass(frozen=True)
class PlacedRecording:
    """A recording with its clock, and its samples in seconds of the run."""

    recording: Recording
    clock: RecordingClock
    readings: Readings  # those in and around the run
    summary: RecordingSummary

    @property
    def has_readings(self) -> bool:
        return bool(self.readings.metrics or self.readings.unanswered or self.readings.events)

    @property
    def is_doubtful(self) -> bool:
        """Whether its samples may belong to other moments of the run."""
        is_questioned = self.clock.suggested_offset_s is not None and self.clock.basis != "user"
        return self.clock.basis == "assumed" or is_questioned


def place(
    context: RunContext, recordings: Sequence[Recording], clocks: Mapping[str, RecordingClock] | None = None
) -> list[PlacedRecording]:
    """Returns the recordings on the run's time axis. Their clocks are worked out unless they are given."""
    clocks = clocks or find_clocks(context, recordings)
    host = context.hosts[0] if len(context.hosts) == 1 else UNNAMED_HOST
    return [_placed(context, replace(one, host=one.host or host), clocks[one.clock]) for one in recordings]


def _placed(context: RunContext, recording: Recording, clock: RecordingClock) -> PlacedRecording:
    start_s, end_s = context.start_s, context.end_s
    t_s = clock.in_run(recording.t_s).round(3)
    near = (t_s >= start_s - MARGIN_S) & (t_s <= end_s + MARGIN_S) & (clock.basis != "unknown")
    t_s = t_s[near]
    columns = {name: column[near] for name, column in recording.metrics.items()}
    spans = [(round(clock.in_run(a), 3), round(clock.in_run(b), 3)) for a, b in recording.unanswered]
    readings = Readings(
        host=recording.host,
        instance=recording.instance,
        t_s=t_s,
        metrics={name: column for name, column in columns.items() if not np.isnan(column).all()},
        unanswered=tuple((a, b) for a, b in spans if b >= start_s - MARGIN_S and a <= end_s + MARGIN_S),
        variables=recording.variables,
        events=tuple(
            event._replace(start_s=round(a, 3), end_s=round(b, 3))
            for event in (recording.events if clock.basis != "unknown" else ())
            if (b := clock.in_run(event.end_s)) >= start_s - MARGIN_S
            if (a := clock.in_run(event.start_s)) <= end_s + MARGIN_S
        ),
    )
    from_s, until_s = covered_spans(t_s, start_s, end_s)
    is_read = np.any([~np.isnan(column) for column in readings.metrics.values()], axis=0)
    summary = RecordingSummary(
        kind=recording.kind,
        origin=recording.origin,
        clock=clock.name,
        host=recording.host,
        instance=recording.instance,
        samples=int(((t_s >= start_s) & (t_s <= end_s) & is_read).sum()),
        interval_s=interval_of(t_s),
        covered=round(float(((until_s - from_s) * is_read).sum()) / max(end_s - start_s, 1e-9), 3),
        warnings=recording.warnings,
        events=sum(one.end_s >= start_s and one.start_s <= end_s for one in readings.events),
    )
    return PlacedRecording(recording, clock, readings, summary)
