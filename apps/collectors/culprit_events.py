"""Describes a culprit session in a sentence. Kept apart so that the agent need not load NumPy."""

from apps.analysis.causes.model import Event
from apps.analysis.quantities import counted, duration
from apps.collectors.culprits import CulpritSighting


def event_of(seen: CulpritSighting) -> Event:
    text = f"Session {seen.session}" + (f" (user {seen.user})" if seen.user else "")
    if seen.kind == "long-statement":
        text += f" was at work for {duration(round(seen.end_s - seen.start_s))}"
    else:
        held = "probably held" if seen.is_inferred else "held"
        text += f" {held} the lock that {counted(seen.waiters, 'session')} waited for"
    if seen.is_idle:
        text += f", idle after “{seen.statement}”." if seen.statement else ", and was idle."
    else:
        text += f", running “{seen.statement}”." if seen.statement else "."
    return Event(seen.start_s, seen.end_s, seen.kind, text)
