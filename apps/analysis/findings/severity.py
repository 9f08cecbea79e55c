"""Grades how badly a run stalled, and words the flags and counts that show the grade."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

from apps.analysis.quantities import duration, percent

Severity = Literal["none", "minor", "serious"]

# Stalls are minor up to one bad second in all, or while they stay under both a share and a sum.
BAD_SECOND_S = 1.5
MINOR_SHARE = 0.01
MINOR_S = 10


def grade(has_stalls: bool, stalled_s: float, share: float) -> Severity:
    """Grades a run's stalls.

    `stalled_s` and `share` are of the steady window, so stalls outside it are minor.
    """
    if not has_stalls:
        return "none"
    is_minor = stalled_s < BAD_SECOND_S or (share < MINOR_SHARE and stalled_s < MINOR_S)
    return "minor" if is_minor else "serious"


def severity_of(stability: Mapping[str, Any] | None) -> str:
    """Returns the stored grade. Until a run is analysed again after an upgrade, any stall is serious."""
    return (
        str(stability.get("severity", "serious" if stability["stalls"] else "none")) if stability else "none"
    )


def stall_flag(stability: Mapping[str, Any] | None) -> str:
    """Returns `1 s stall` or `154 stalls, 5.8%`; nothing for a run without any."""
    if not stability or severity_of(stability) == "none":
        return ""
    count, share = stability["stalls"], percent(stability["stalled_share"])
    if count == 1:
        return f"{duration(stability['longest_stall_s'])} stall"
    return f"{count:,} stalls, {share}" if count else "stalled outside the steady state"


def count_stalled(stabilities: Iterable[Mapping[str, Any] | None]) -> tuple[int, int]:
    """Returns how many of the runs have serious stalls, and how many only minor ones."""
    grades = list(map(severity_of, stabilities))
    return grades.count("serious"), grades.count("minor")


def stalled_runs(serious: int, minor: int, among: str, names: str = "") -> str:
    """Returns a sentence such as `2 of 8 runs stalled. 1 more had only minor stalls.`"""
    if not serious:
        return f"{minor:,} of {among} had minor stalls, and none had worse." if minor else ""
    more = f" {minor:,} more had only minor stalls." if minor else ""
    return f"{serious:,} of {among} stalled{names and f': {names}'}.{more}"
