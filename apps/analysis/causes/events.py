"""The events of a run's servers, found by time."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from apps.analysis.causes.model import EventKind, Readings


class Sighting(NamedTuple):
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
            Sighting(*event, one.host, _instance(one, readings)) for one in readings for event in one.events
        )
        self._starts_s = np.array([one.start_s for one in self._all])
        self._reach_s = np.maximum.accumulate([one.end_s for one in self._all])

    def __len__(self) -> int:
        return len(self._all)

    def between(self, start_s: float, end_s: float, kinds: Collection[EventKind]) -> list[Sighting]:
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
