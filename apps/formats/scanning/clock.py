"""Works out when a run began, from the timestamps that a CI system or logger put on its lines."""

from datetime import datetime, timedelta

from apps.formats.scanning.dates import split_timestamp
from apps.formats.scanning.notes import Notes

_MAX_ELAPSED_S = 1e10  # a damaged line could put the start before the year 1


class StartClock:
    """Collects a run's timestamps.

    Buffering only ever delays a line, so the earliest start that any line implies is the best.
    """

    def __init__(self) -> None:
        self._marks: dict[str, tuple[str, float]] = {}

    def mark(self, event: str, prefix: str, elapsed_s: float) -> None:
        """Records that a line with this prefix was printed `elapsed_s` into the run."""
        if prefix:
            self._marks[event] = (prefix, elapsed_s)

    def mark_interval(self, prefix: str, elapsed_s: float) -> None:
        self.mark("last" if "first" in self._marks else "first", prefix, elapsed_s)

    def absorb(self, other: "StartClock") -> None:
        self._marks = other._marks | self._marks

    def started_at(self, notes: Notes) -> datetime | None:
        stamps = [(split_timestamp(prefix)[0], elapsed_s) for prefix, elapsed_s in self._marks.values()]
        starts = [
            (moment - timedelta(seconds=elapsed_s), stamp.has_zone)
            for stamp, elapsed_s in stamps
            if stamp and (moment := stamp.moment()) and elapsed_s < _MAX_ELAPSED_S
        ]
        if not starts:
            if any(stamp for stamp, _ in stamps):
                notes.warn("The timestamps on the lines hold no full date, so they give no start time.")
            return None
        start, zone_known = min(starts)
        if not zone_known:
            notes.warn("The timestamps on the lines name no known time zone; the start time assumes UTC.")
        return start
