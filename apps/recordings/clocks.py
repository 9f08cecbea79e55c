"""Works out the offset between each clock of a run's telemetry and the run."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from apps.formats.tables.time_column import DAY_S
from apps.recordings.fitting.overlap import Fit
from apps.recordings.fitting.search import fit_to_neighbour, fit_to_throughput
from apps.recordings.model import MAX_OFFSET_S, Basis, Recording, RecordingClock
from apps.recordings.run_context import RunContext

# Zones are whole or half hours from UTC. The nearest comes first, and wins a tie.
ZONES_S = np.array(sorted(range(-14 * 3600, 12 * 3600 + 1, 1800), key=abs), dtype=float)
WALL_CLOCKS = ("epoch", "local", "day")
UNSURE = ("assumed", "unknown")
LENGTH_TOLERANCE = 0.2
WITHIN_A_ZONE_S = 900

Groups = Mapping[str, Sequence[Recording]]


def find_clocks(context: RunContext, recordings: Sequence[Recording]) -> dict[str, RecordingClock]:
    """Returns each clock by its name, with the best offset that the evidence gives."""
    groups: dict[str, list[Recording]] = defaultdict(list)
    for recording in recordings:
        groups[recording.clock].append(recording)
    clocks = {
        name: _fitted_to_throughput(context, _from_timestamps(context, group), group)
        for name, group in groups.items()
    }
    borrowed = {name: _from_shared_times(clock, clocks, groups) for name, clock in clocks.items()}
    matched = {name: _from_shared_metrics(clock, borrowed, groups) for name, clock in borrowed.items()}
    return {name: _from_equal_length(clock, matched, groups) for name, clock in matched.items()}


def _extent(group: Sequence[Recording]) -> tuple[float, float]:
    return min(float(one.t_s[0]) for one in group), max(float(one.t_s[-1]) for one in group)


def _from_timestamps(context: RunContext, group: Sequence[Recording]) -> RecordingClock:
    """Returns the clock that the samples' timestamps imply, guessing their zone if they name none."""
    name, base, is_shared = group[0].clock, group[0].time_base, group[0].is_shared
    first_s, last_s = _extent(group)
    if base == "run" and not is_shared:
        return RecordingClock(name, 0.0, 0.0, "stated")
    if context.started_at is None or base not in WALL_CLOCKS:
        zero_s = first_s if base in WALL_CLOCKS or abs(first_s) > MAX_OFFSET_S else 0.0
        return RecordingClock(name, zero_s, 0.0, "unknown" if is_shared else "assumed")
    zero_s = context.started_at.timestamp()
    if base == "epoch":
        return RecordingClock(name, zero_s, 0.0, "stated")
    if base == "day":
        zero_s += round(((first_s + last_s) / 2 - zero_s) / DAY_S) * DAY_S
    overlaps_s = np.minimum(last_s - zero_s + ZONES_S, context.end_s) - np.maximum(
        first_s - zero_s + ZONES_S, context.start_s
    )
    best = int(np.argmax(overlaps_s.round()))
    if overlaps_s[best] <= 0:
        return RecordingClock(name, zero_s, 0.0, "unknown")
    is_clear = (overlaps_s >= 0.95 * overlaps_s[best]).sum() == 1
    return RecordingClock(name, zero_s, float(ZONES_S[best]), "zone" if is_clear else "assumed")


def _fitted_to_throughput(
    context: RunContext, clock: RecordingClock, group: Sequence[Recording]
) -> RecordingClock:
    """Applies the user's offset, and fits the telemetry to the throughput.

    A fit replaces a guessed offset. Any other offset stays, and the fit is only suggested.
    """
    if clock.name in context.offsets_s:
        clock = replace(clock, offset_s=context.offsets_s[clock.name], basis="user")
    fit = fit_to_throughput(context.trace, group)
    if fit is None or (fitted := _with_fit(clock, fit, "fitted")) is None:
        return clock
    if clock.basis in UNSURE:
        return fitted
    is_off = abs(fitted.offset_s - clock.offset_s) >= fit.within_s
    return replace(clock, drift=fitted.drift, suggested_offset_s=fitted.offset_s if is_off else None)


def _with_fit(clock: RecordingClock, fit: Fit, basis: Basis) -> RecordingClock | None:
    """Returns the clock with the fit's offset and drift, or None if that offset is too large."""
    offset_s = round(fit.shift_s + clock.zero_s * (1 + fit.drift), 1) + 0.0
    moved = replace(clock, offset_s=offset_s, drift=round(fit.drift, 7), basis=basis)
    return moved if abs(offset_s) <= MAX_OFFSET_S else None


def _from_shared_times(
    clock: RecordingClock, clocks: Mapping[str, RecordingClock], groups: Groups
) -> RecordingClock:
    """Gives an uncertain clock the offset of a placed file of its host whose timestamps overlap its own."""
    own = groups[clock.name]
    if clock.basis not in UNSURE or own[0].time_base not in WALL_CLOCKS:
        return clock
    first_s, last_s = _extent(own)
    for other in clocks.values():
        theirs = groups[other.name]
        if other.basis in UNSURE or theirs[0].time_base not in WALL_CLOCKS or theirs[0].host != own[0].host:
            continue
        from_s, until_s = _extent(theirs)
        days_s = (
            round((first_s - from_s) / DAY_S) * DAY_S * ("day" in (own[0].time_base, theirs[0].time_base))
        )
        # A long file without a zone overlaps a zoned one in whichever zone it was written.
        is_mixed = (own[0].time_base == "epoch") != (theirs[0].time_base == "epoch")
        if is_mixed and max(abs(first_s - from_s - days_s), abs(last_s - until_s - days_s)) > WITHIN_A_ZONE_S:
            continue
        if first_s < until_s + days_s and from_s + days_s < last_s:
            return replace(clock, offset_s=round(other.in_run(clock.zero_s - days_s), 3), basis="shared")
    return clock


def _from_shared_metrics(
    clock: RecordingClock, clocks: Mapping[str, RecordingClock], groups: Groups
) -> RecordingClock:
    """Places an uncertain clock by the metrics that it shares with a placed recording of its host."""
    placed = (other for other in clocks.values() if other.basis not in UNSURE)
    for other in placed if clock.basis in UNSURE else ():
        for neighbour in groups[other.name] if other.suggested_offset_s is None else ():
            fit = fit_to_neighbour(neighbour, other, groups[clock.name])
            if fit and (moved := _with_fit(clock, fit, "shared")):
                return moved
    return clock


def _from_equal_length(
    clock: RecordingClock, clocks: Mapping[str, RecordingClock], groups: Groups
) -> RecordingClock:
    """Aligns an assumed clock with a placed file of the same length: one script probably started both."""
    if clock.basis != "assumed" or clock.offset_s:
        return clock
    first_s, last_s = _extent(groups[clock.name])
    for other in clocks.values():
        from_s, until_s = _extent(groups[other.name])
        is_as_long = abs((until_s - from_s) - (last_s - first_s)) <= LENGTH_TOLERANCE * (last_s - first_s)
        if is_as_long and other.basis not in UNSURE and groups[other.name][0].is_file:
            return replace(clock, offset_s=round(other.in_run(from_s) - first_s + clock.zero_s, 1))
    return clock
