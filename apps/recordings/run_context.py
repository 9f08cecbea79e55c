"""Defines what must be known of a run to put telemetry on its time axis."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from apps.analysis.model import RunTrace


@dataclass(frozen=True)
class RunContext:
    trace: RunTrace
    started_at: datetime | None
    duration_s: float | None
    hosts: Sequence[str] = ()
    offsets_s: Mapping[str, float] = field(default_factory=dict)  # the user's, by clock

    @property
    def start_s(self) -> float:
        return self.trace.start_s

    @property
    def end_s(self) -> float:
        return max([self.duration_s or 0.0, *self.trace.t_s[-1:].tolist()])
