"""Stalls or dips that recur, in time or in rows, told as one pattern."""

import math
from dataclasses import dataclass

import numpy as np

from apps.analysis import quantities
from apps.analysis.model import Finding, Kind, Rhythm, Trace
from apps.analysis.stretches import Index, Mask
from apps.formats.model import Column

# How far a beat may stray, as a share of the period.
JITTER = 0.1
# The accepted chance that events at random times pass for a rhythm.
FALSE_RHYTHM = 0.01
# This many alike findings are one pattern even when they keep no time.
MANY = 10
# The period is sought among this many events, and then applied to all.
SAMPLE = 500


@dataclass(frozen=True, eq=False)
class Beat:
    period: float
    members: Mask
    # The mean error of a beat, as a share of the period.
    error: float


def find_rhythms(
    findings: list[Finding], trace: Trace, interval_s: float
) -> tuple[list[Finding], list[Rhythm]]:
    """The rhythms, and the findings with each pointing at its own."""
    result, rhythms = list(findings), list[Rhythm]()
    kinds: tuple[Kind, ...] = ("stall", "dip")
    for kind in kinds:
        places = np.flatnonzero([f.kind == kind and not f.dismissed and f.recovered for f in findings])
        starts_s = np.array([findings[at].start_s for at in places])
        lengths_s = np.array([findings[at].end_s for at in places]) - starts_s
        while len(places) >= 3 and (found := _pattern(kind, starts_s, lengths_s, trace, interval_s)):
            rhythm, members = found
            for at in places[members].tolist():
                result[at] = Finding(**{**vars(result[at]), "rhythm": len(rhythms)})
            rhythms.append(rhythm)
            places, starts_s, lengths_s = places[~members], starts_s[~members], lengths_s[~members]
    return result, rhythms


def _pattern(
    kind: Kind, starts_s: Column, lengths_s: Column, trace: Trace, interval_s: float
) -> tuple[Rhythm, Mask] | None:
    # One that is far longer than the rest must not hide among them.
    alike = lengths_s <= 4 * np.median(lengths_s)
    in_time = _beat(starts_s, interval_s)
    in_rows = _beat_in_rows(starts_s, trace)
    period_s = period_rows = None
    if in_rows and (not in_time or _rank(in_rows) > _rank(in_time)):
        members, period_rows = in_rows.members & alike, in_rows.period
        when = f"every {quantities.rows(period_rows)}"
    elif in_time:
        members, period_s = in_time.members & alike, in_time.period
        when = f"every {quantities.duration(period_s)}"
    else:
        members, when = alike, "at irregular times"
    if members.sum() < (3 if in_time or in_rows else MANY):
        return None
    length_s = float(np.median(lengths_s[members]))
    text = f"{when}, about {quantities.duration(length_s)} each"
    return Rhythm(kind, int(members.sum()), period_s, period_rows, length_s, text), members


def _rank(beat: Beat) -> tuple[int, float]:
    return int(beat.members.sum()), -beat.error


def _beat_in_rows(starts_s: Column, trace: Trace) -> Beat | None:
    if trace.rows is None or (known := np.isfinite(trace.rows)).sum() < 2:
        return None
    rows = trace.rows[known]
    places = np.interp(starts_s, trace.t_s[known], rows)
    return _beat(places, float(np.median(np.diff(rows)))) if (np.diff(places) > 0).all() else None


def _beat(places: Column, resolution: float) -> Beat | None:
    """The period after which most events have a successor, if chance would not do as well."""
    sample = places[:SAMPLE] if len(places) <= 2 * SAMPLE else places[len(places) // 2 :][:SAMPLE]
    spans = np.concatenate([sample[skip:] - sample[:-skip] for skip in (1, 2, 3)])
    periods = np.unique(np.quantile(spans, np.linspace(0, 1, 60), method="nearest"))
    periods = periods[periods >= 2 * resolution]
    if not len(periods):
        return None
    evidence = np.array([_evidence(sample, period, resolution) for period in periods])
    if evidence.max() < -math.log(FALSE_RHYTHM) + math.log(max(len(sample) - 3, 1)):
        return None
    # Multiples of the period fit as well as the period does.
    period = float(periods[np.argmax(evidence >= 0.7 * evidence.max())])
    for _ in range(2):
        successors, errors = _successors(places, period)
        kept = np.abs(errors) <= _tolerance(period, resolution)
        period += float(errors[kept].mean()) if kept.any() else 0.0
    if not kept.any():
        return None
    members = kept.copy()
    members[successors[kept]] = True
    error = float(np.abs(errors[kept]).mean()) / period
    # A beat may be missed, or be too shallow to count.
    for beats in (2, 3):
        successors, errors = _successors(places, beats * period)
        linked = (np.abs(errors) <= _tolerance(period, resolution)) & (members | members[successors])
        members[successors[linked]] = True
        members |= linked
    return Beat(period, members, error)


def _tolerance(period: float, resolution: float) -> float:
    return min(max(JITTER * period, resolution), period / 4) * (1 + 1e-9)


def _successors(places: Column, period: float) -> tuple[Index, Column]:
    """For each event, the one nearest to a period later, and how far off it is."""
    due = places + period
    after = np.minimum(np.searchsorted(places, due), len(places) - 1)
    nearest = np.where(np.abs(places[after - 1] - due) < np.abs(places[after] - due), after - 1, after)
    return nearest, places[nearest] - due


def _evidence(places: Column, period: float, resolution: float) -> float:
    """The binomial log-likelihood ratio of the beats kept, against events at random times."""
    tolerance = _tolerance(period, resolution)
    errors = np.abs(_successors(places, period)[1][places + period <= places[-1] + tolerance])
    kept = errors <= tolerance
    if kept.sum() < 2 or kept.sum() < 0.4 * (len(places) - 1):
        return 0.0
    density = (len(places) - 1) / (places[-1] - places[0])
    # Beats that keep better time than they must are the stronger evidence.
    window = 2 * float(errors[kept].max()) + resolution
    luck, share = 1 - math.exp(-density * window), float(kept.mean())
    if share <= luck:
        return 0.0
    missed = (1 - share) * math.log((1 - share) / (1 - luck)) if share < 1 else 0.0
    return len(errors) * (share * math.log(share / luck) + missed)
