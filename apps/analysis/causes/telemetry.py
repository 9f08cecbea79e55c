"""All of a run's telemetry, with what is worked out once for every finding."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from apps.analysis.arrays.intervals import Intervals
from apps.analysis.causes.model import EventKind, Readings
from apps.analysis.causes.source import SourceSamples
from apps.analysis.causes.windows import RunTimeline
from apps.analysis.model import RunTrace


class ServerEvent(NamedTuple):
    """An event, with the server that it happened on."""

    start_s: float
    end_s: float
    kind: EventKind
    text: str
    host: str
    instance: str


class Events:
    def __init__(self, readings: Sequence[Readings]) -> None:
        self._all = sorted(
            ServerEvent(*event, one.host, _instance(one, readings))
            for one in readings
            for event in one.events
        )
        self._starts_s = np.array([one.start_s for one in self._all])
        self._reach_s = np.maximum.accumulate([one.end_s for one in self._all])

    def __len__(self) -> int:
        return len(self._all)

    def between(self, start_s: float, end_s: float, kinds: Collection[EventKind]) -> list[ServerEvent]:
        """Returns the events of those kinds that overlap the span, the longest overlap first."""
        first, stop = np.searchsorted(self._reach_s, start_s), np.searchsorted(self._starts_s, end_s, "right")
        found = [one for one in self._all[first:stop] if one.kind in kinds and one.end_s >= start_s]
        return sorted(found, key=lambda one: max(one.start_s, start_s) - min(one.end_s, end_s))


def _instance(log: Readings, readings: Sequence[Readings]) -> str:
    """Returns the instance that the events belong to.

    A log belongs to its host's only polled server, whatever the log is called.
    """
    polled = {one.instance for one in readings if one.host == log.host and one.instance and one.metrics}
    return polled.pop() if len(polled) == 1 and not log.metrics else log.instance


# A server whose work tracks the throughput this much worse than another's is not the one measured.
CORRELATION_GAP = 0.25


class RunTelemetry:
    def __init__(
        self, readings: Sequence[Readings], intervals: Intervals, timeline: RunTimeline, trace: RunTrace
    ) -> None:
        self.trace, self.concurrency = trace, trace.concurrency
        self.events = Events(readings)
        self.sources = [
            SourceSamples(one, timeline)
            for one in readings
            if len(one.t_s) and (one.metrics or one.unanswered)
        ]
        correlation = {
            one: value for one in self.sources if (value := one.correlation(intervals)) is not None
        }
        best = max(correlation.values(), default=0)
        self.unrelated_servers = {
            source for source, value in correlation.items() if value < best - CORRELATION_GAP
        }
