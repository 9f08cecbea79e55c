"""Works out how each clock of a run's telemetry stands to the run."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from apps.recordings.model import Clock, Recording
from apps.recordings.subject import Subject


def find_clocks(subject: Subject, recordings: Sequence[Recording]) -> dict[str, Clock]:
    groups: dict[str, list[Recording]] = defaultdict(list)
    for recording in recordings:
        groups[recording.clock].append(recording)
    clocks = {name: _clock(subject, group) for name, group in groups.items()}
    for name in clocks.keys() & subject.offsets_s.keys():
        clocks[name] = replace(clocks[name], offset_s=subject.offsets_s[name], basis="user")
    return clocks


def _clock(subject: Subject, group: Sequence[Recording]) -> Clock:
    name = group[0].clock
    if subject.started_at is None:
        return Clock(name, min(float(one.t_s[0]) for one in group), 0.0, "unknown")
    return Clock(name, subject.started_at.timestamp(), 0.0, "stated")
