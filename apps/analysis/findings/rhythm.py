"""Finds stalls, dips or latency episodes that recur, in time or in rows, and describes the pattern."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from apps.analysis import quantities
from apps.analysis.arrays.medians import median_of
from apps.analysis.arrays.stretches import Index, Mask
from apps.analysis.findings.chance import binomial_evidence
from apps.analysis.model import Finding, Kind, Rhythm, RunTrace
from apps.formats.model import Column

# Kinds that may share a period: one cause can fall now above and now below half of the level.
FAMILIES: tuple[tuple[Kind, ...], ...] = (("stall", "dip"), ("latency",))
# This many alike findings are one pattern even when they have no period.
MIN_IRREGULAR = 10
# A finding this many times longer than the usual one must not hide among the others.
MAX_LENGTH_RATIO = 4

# How far an event may stray, as a share of the period.
JITTER = 0.1
# The accepted chance that events at random times show a period.
FALSE_PERIOD = 0.05
# Gaps between random events have a coefficient of variation of 1. Below LOOSE, this many are regular.
LOOSE = 0.35
LOOSE_GAPS = 7
# The period is sought among this many events, and then applied to all.
SAMPLE_SIZE = 500


@dataclass(frozen=True, eq=False)
class Periodicity:
    """The period of recurring events, and which of them follow it."""

    period: float
    members: Mask
    # The mean error of an event, as a share of the period.
    error: float
    strict: bool = True


@dataclass(frozen=True, eq=False)
class Timing:
    words: str
    members: Mask
    period_s: float | None = None
    period_rows: float | None = None


def find_rhythms(
    findings: list[Finding], trace: RunTrace, interval_s: float
) -> tuple[list[Finding], list[Rhythm]]:
    """Returns the findings, each pointing at its rhythm, and the rhythms. `findings` are in time order."""
    result, rhythms = list(findings), list[Rhythm]()
    for family in FAMILIES:
        positions = np.flatnonzero([f.kind in family and not f.dismissed and f.recovered for f in findings])
        for rhythm, members in _rhythms_among([findings[at] for at in positions], family, trace, interval_s):
            for at in positions[members].tolist():
                # Faster than `dataclasses.replace`, and there can be tens of thousands.
                result[at] = Finding(**{**vars(result[at]), "rhythm": len(rhythms)})
            rhythms.append(rhythm)
    return result, rhythms


def _rhythms_among(
    findings: list[Finding], family: tuple[Kind, ...], trace: RunTrace, interval_s: float
) -> Iterator[tuple[Rhythm, Index]]:
    """Yields each rhythm with the positions of its findings."""
    kinds = np.array([finding.kind for finding in findings], dtype=str)
    starts_s = np.array([finding.start_s for finding in findings])
    lengths_s = np.array([finding.end_s for finding in findings]) - starts_s
    joint = _timing(starts_s, trace, interval_s) if len(set(kinds)) > 1 else None
    for kind, other in zip(family, family[::-1], strict=True):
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
            alike = lengths_s[left] <= MAX_LENGTH_RATIO * median_of(lengths_s[left])
            if timing:
                # One that outlasts the period does not follow it, wherever it begins.
                alike &= timing.members & (lengths_s[left] < (timing.period_s or np.inf))
            members = np.flatnonzero(left)[alike]
            if len(members) < (3 if timing else MIN_IRREGULAR):
                break
            yield _rhythm(kind, timing, lengths_s[members]), members
            left[members] = False


def _rhythm(kind: Kind, timing: Timing | None, lengths_s: Column) -> Rhythm:
    length_s = median_of(lengths_s)
    periods = (timing.period_s, timing.period_rows) if timing else (None, None)
    length = f"about {quantities.duration(length_s)} each"
    if periods[0] and quantities.duration(periods[0]) == quantities.duration(length_s):
        length = "each until just before the next"
    text = f"{timing.words if timing else 'at irregular times'}, {length}"
    return Rhythm(kind, len(lengths_s), *periods, length_s, text)


def _timing(starts_s: Column, trace: RunTrace, interval_s: float) -> Timing | None:
    """Returns the period of the events in seconds or in rows, whichever fits better; None without one."""
    if len(starts_s) < 3:
        return None
    in_time = find_periodicity(starts_s, interval_s)
    if trace.rows is not None and (known := np.isfinite(trace.rows)).sum() > 1:
        rows = np.interp(starts_s, trace.t_s[known], trace.rows[known])
        rows_a_line = median_of(np.diff(trace.rows[known]))
        in_rows = (
            find_periodicity(rows, rows_a_line) if (np.diff(rows) > 0).all() and rows_a_line > 0 else None
        )
        if in_rows and (not in_time or _rank(in_rows) > _rank(in_time)):
            words = _words(in_rows, rows, quantities.rows(in_rows.period))
            return Timing(words, in_rows.members, period_rows=in_rows.period)
    if not in_time:
        return None
    return Timing(
        _words(in_time, starts_s, quantities.duration(in_time.period)), in_time.members, in_time.period
    )


def _rank(periodicity: Periodicity) -> tuple[bool, int, float]:
    return periodicity.strict, int(periodicity.members.sum()), -periodicity.error


def _words(periodicity: Periodicity, positions: Column, period: str) -> str:
    """Describes the period, with a qualifier where the count of findings would not otherwise fit it."""
    if not periodicity.strict:
        return f"roughly every {period}"
    gaps = np.diff(positions[periodicity.members]) / periodicity.period
    if np.mean(gaps < 0.5) > 0.2:
        return f"in clusters every {period}"
    return f"every {period} with gaps" if np.mean(gaps > 1.5) > 0.2 else f"every {period}"


def find_periodicity(positions: Column, resolution: float) -> Periodicity | None:
    """Returns the period with which the events recur, or None.

    Events may stray, go missing or come in clusters. `positions` rise strictly, in seconds or in rows, and
    are known to within `resolution`.
    """
    strict, loose = _strict_periodicity(positions, resolution), _loose_periodicity(positions)
    if strict and (not loose or (strict.members.mean() >= 0.9 and strict.period < 1.5 * loose.period)):
        return strict
    return loose


def _loose_periodicity(positions: Column) -> Periodicity | None:
    gaps = np.diff(positions)
    if len(gaps) < LOOSE_GAPS or gaps.std() > LOOSE * gaps.mean():
        return None
    return Periodicity(
        float(gaps.mean()), np.ones(len(positions), dtype=np.bool_), float(gaps.std() / gaps.mean()), False
    )


def _strict_periodicity(positions: Column, resolution: float) -> Periodicity | None:
    """Finds the period after which most events have a successor, if that is beyond chance."""
    sample = positions[max(len(positions) - SAMPLE_SIZE, 0) // 2 :][:SAMPLE_SIZE]
    spans = np.concatenate([sample[skip:] - sample[:-skip] for skip in (1, 2, 3)])
    periods = np.unique(np.quantile(spans, np.linspace(0, 1, 60), method="nearest"))
    periods = periods[periods >= 2 * resolution]
    evidence = np.array([_evidence(sample, period, resolution) for period in periods])
    # Each further event offers further periods to try.
    if evidence.max(initial=0) < math.log(max(len(sample) - 3, 1) ** 2 / FALSE_PERIOD):
        return None
    period = _fundamental(sample, periods, evidence, resolution)
    tolerance = _tolerance(period, resolution)
    for _ in range(2):
        successors, errors = _successors(positions, period)
        kept = np.abs(errors) <= tolerance
        period += float(errors[kept].mean())
    members = kept.copy()
    members[successors[kept]] = True
    error = float(np.abs(errors[kept] - errors[kept].mean()).mean()) / period
    # An event may be missed, or be too shallow to count.
    for multiple in (2, 3):
        successors, errors = _successors(positions, multiple * period)
        linked = (np.abs(errors) <= tolerance) & (members | members[successors])
        members[successors[linked]] = True
        members |= linked
    return Periodicity(period, members, error)


def _fundamental(positions: Column, periods: Column, evidence: Column, resolution: float) -> float:
    """Returns the shortest period that mostly has an event, since its multiples fit equally well."""
    best = periods[evidence.argmax()]
    multiples = np.round(best / periods).clip(1)
    divides = np.abs(best / multiples - periods) <= np.maximum(JITTER * periods, resolution) / 2
    filled = len(positions) * periods >= (positions[-1] - positions[0]) / 2
    fits = (divides & filled & (evidence >= evidence.max() / 4)) | (evidence >= 0.7 * evidence.max())
    return float(periods[fits.argmax()])


def _tolerance(period: float, resolution: float) -> float:
    return min(max(JITTER * period, resolution), period / 4) * (1 + 1e-9)


def _successors(positions: Column, period: float) -> tuple[Index, Column]:
    """Returns, for each event, the event nearest to one period later, and how far off it is."""
    due = positions + period
    after = np.minimum(np.searchsorted(positions, due), len(positions) - 1)
    nearest = np.where(np.abs(positions[after - 1] - due) < np.abs(positions[after] - due), after - 1, after)
    return nearest, positions[nearest] - due


def _evidence(positions: Column, period: float, resolution: float) -> float:
    """Returns the binomial log-likelihood ratio of this period, against events at random times."""
    tolerance = _tolerance(period, resolution)
    errors = np.abs(_successors(positions, period)[1][positions + period <= positions[-1] + tolerance])
    kept = errors <= tolerance
    if kept.sum() < 2 or kept.sum() < 0.4 * (len(positions) - 1):
        return 0.0
    density = (len(positions) - 1) / (positions[-1] - positions[0])
    # Events that are more punctual than required are stronger evidence.
    window = 2 * float(errors[kept].max()) + resolution
    # The period was taken from one of the gaps, which therefore proves nothing.
    return binomial_evidence(int(kept.sum()) - 1, len(errors) - 1, 1 - math.exp(-density * window))
