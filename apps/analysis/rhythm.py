"""Stalls or dips that recur, in time or in rows, told as one pattern."""

from dataclasses import dataclass

import numpy as np

from apps.analysis import quantities as say
from apps.analysis.beats import Beat, find_beat
from apps.analysis.model import Finding, Kind, Rhythm, Trace
from apps.analysis.stretches import Mask
from apps.formats.model import Column

KINDS: tuple[Kind, ...] = ("stall", "dip")
# This many alike findings are one pattern even when they keep no time.
MANY = 10
# A finding this many times longer than the usual one must not hide among the others.
UNLIKE = 4


@dataclass(frozen=True, eq=False)
class Timing:
    words: str
    members: Mask
    period_s: float | None = None
    period_rows: float | None = None


def find_rhythms(
    findings: list[Finding], trace: Trace, interval_s: float
) -> tuple[list[Finding], list[Rhythm]]:
    """The findings, which must be in time order, with each pointing at its rhythm; and the rhythms."""
    places = np.flatnonzero([f.kind in KINDS and not f.dismissed and f.recovered for f in findings])
    falls = [findings[at] for at in places]
    kinds = np.array([fall.kind for fall in falls], dtype=str)
    starts_s = np.array([fall.start_s for fall in falls])
    lengths_s = np.array([fall.end_s for fall in falls]) - starts_s
    # One cause can fall now above and now below half of the level.
    joint = _timing(starts_s, trace, interval_s) if len(set(kinds)) > 1 else None

    result, rhythms = list(findings), list[Rhythm]()
    for kind, other in (KINDS, KINDS[::-1]):
        left = kinds == kind
        while left.sum() >= 3:
            timing = _timing(starts_s[left], trace, interval_s)
            if (
                joint
                and not timing
                and min(joint.members[left].sum(), joint.members[kinds == other].sum()) >= 3
            ):
                words = f"taking turns with {other}s, {joint.words}"
                timing = Timing(words, joint.members[left], joint.period_s, joint.period_rows)
            alike = lengths_s[left] <= UNLIKE * np.median(lengths_s[left])
            members = np.flatnonzero(left)[alike & timing.members if timing else alike]
            if len(members) < (3 if timing else MANY):
                break
            for at in places[members].tolist():
                # Faster than `dataclasses.replace`, and there can be tens of thousands.
                result[at] = Finding(**{**vars(result[at]), "rhythm": len(rhythms)})
            rhythms.append(_rhythm(kind, timing, lengths_s[members]))
            left[members] = False
    return result, rhythms


def _rhythm(kind: Kind, timing: Timing | None, lengths_s: Column) -> Rhythm:
    length_s = float(np.median(lengths_s))
    text = f"{timing.words if timing else 'at irregular times'}, about {say.duration(length_s)} each"
    periods = (timing.period_s, timing.period_rows) if timing else (None, None)
    return Rhythm(kind, len(lengths_s), *periods, length_s, text)


def _timing(starts_s: Column, trace: Trace, interval_s: float) -> Timing | None:
    if len(starts_s) < 3:
        return None
    in_time = find_beat(starts_s, interval_s)
    if trace.rows is not None and (known := np.isfinite(trace.rows)).sum() > 1:
        rows = np.interp(starts_s, trace.t_s[known], trace.rows[known])
        rows_a_line = float(np.median(np.diff(trace.rows[known])))
        in_rows = find_beat(rows, rows_a_line) if (np.diff(rows) > 0).all() and rows_a_line > 0 else None
        if in_rows and (not in_time or _rank(in_rows) > _rank(in_time)):
            words = _words(in_rows, rows, say.rows(in_rows.period))
            return Timing(words, in_rows.members, period_rows=in_rows.period)
    if not in_time:
        return None
    return Timing(_words(in_time, starts_s, say.duration(in_time.period)), in_time.members, in_time.period)


def _rank(beat: Beat) -> tuple[bool, int, float]:
    return beat.strict, int(beat.members.sum()), -beat.error


def _words(beat: Beat, places: Column, period: str) -> str:
    """Qualified where the count would otherwise not fit the period."""
    if not beat.strict:
        return f"roughly every {period}"
    gaps = np.diff(places[beat.members]) / beat.period
    if np.mean(gaps < 0.5) > 0.2:
        return f"in clusters every {period}"
    return f"every {period} with gaps" if np.mean(gaps > 1.5) > 0.2 else f"every {period}"
