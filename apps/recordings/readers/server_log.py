"""Gathers the events of a database server's log. No text of the log itself is kept: it may hold anything."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from apps.analysis.causes.model import Event, EventKind
from apps.analysis.quantities import number
from apps.formats.files.documents import NonResultKind, NotAResult
from apps.recordings.model import Recording
from apps.recordings.readers.stamps import Stamp, following, split_stamp

# The steps of a shutdown, a crash or a start.
Step = Literal["stopping", "stopped", "crashed", "starting", "recovering", "ready"]
OTHER_CLOCK = "The lines before a change in how the log writes its times are left out."
DECIMAL = r"\d{1,12}(?:\.\d{1,9})?"


@dataclass
class Outage:
    start_s: float
    first: Step
    latest_s: float
    is_crash: bool = False


class LogTimeline:
    """Collects a log's events, and the span of time that the log covers."""

    def __init__(self) -> None:
        self.events: list[Event] = []
        self.first_s = self.last_s = 0.0
        self._latest: Stamp | None = None
        self._outage: Outage | None = None
        self._warnings: tuple[str, ...] = ()

    @property
    def has_times(self) -> bool:
        return self._latest is not None

    def time_of(self, prefix: str) -> float | None:
        """Returns the time at the start of a line, and takes it into the log's span."""
        stamp = split_stamp(" ".join(prefix.split()))[0]  # MariaDB pads the hour with a space
        if stamp is None:
            return None
        if self._latest and stamp.base != self._latest.base:
            self.events, self._latest, self._outage, self._warnings = [], None, None, (OTHER_CLOCK,)
        if self._latest is None:
            self.first_s = self.last_s = stamp.seconds
        self._latest = following(self._latest, stamp)
        at_s = self._latest.seconds
        self.first_s, self.last_s = min(self.first_s, at_s), max(self.last_s, at_s)
        return at_s

    def add(self, start_s: float, end_s: float, kind: EventKind, text: str) -> None:
        self.events.append(Event(round(min(start_s, end_s), 3), round(end_s, 3), kind, text))

    def step(self, at_s: float, step: Step) -> None:
        """Makes one event of the time from the first sign of an outage until the server is ready."""
        outage = self._outage = self._outage or Outage(at_s, step, at_s)
        outage.is_crash |= step in ("crashed", "recovering")
        outage.latest_s = at_s
        if step != "ready":
            return
        if outage.first in ("starting", "recovering", "ready"):
            what = "started after a crash" if outage.is_crash else "started"
        else:
            what = "crashed and recovered" if outage.is_crash else "was restarted"
        took = f", which took {seconds(at_s - outage.start_s)}" if at_s > outage.start_s else ""
        self.add(outage.start_s, at_s, "restart", f"The server {what}{took}.")
        self._outage = None

    def recording(self, server: str, settings: str) -> Recording:
        """Returns the events as a recording. If there are none, the error advises setting `settings`."""
        # It ends with its last sign: the server may well have come back in lines that were cut out.
        if outage := self._outage:
            what = {"stopping": "was shut down", "stopped": "was shut down", "crashed": "crashed"}
            text = f"The server {what.get(outage.first, 'began to start')}."
            self.add(outage.start_s, outage.latest_s, "restart", text)
        if self._latest is None or not self.events:
            lacking = "events that BenchHub reads" if self._latest else "times"
            raise NotAResult(
                f"is a database server's log with no {lacking}. Set {settings}", NonResultKind.SERVER_LOG
            )
        return Recording(
            f"{server}-log",
            origin="",
            clock="",
            time_base=self._latest.base,
            t_s=np.array([self.first_s, max(self.last_s, self.first_s + 1)]).round(3),
            metrics={},
            instance=server,
            warnings=self._warnings,
            events=tuple(sorted(self.events)),
        )


def seconds(length_s: float) -> str:
    return f"{number(length_s)} s"
