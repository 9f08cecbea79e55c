"""Lays windows out along a stretch of days, one lane for each host."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from apps.downtime.models import Window
from apps.formats.ordering import natural_key

# For each span in days: the hours between ticks.
SPANS = {1: 3, 7: 24, 28: 96}
NARROWEST_BAR_PCT = 0.4
MAX_LANES = 60


@dataclass(frozen=True)
class Bar:
    window: Window
    left_pct: float
    width_pct: float


@dataclass(frozen=True)
class Tick:
    left_pct: float
    label: str


@dataclass(frozen=True)
class DowntimeTimeline:
    first_day: date
    days: int
    zone: tzinfo

    def _after(self, hours: int) -> datetime:
        """Returns the time that many hours in, by the local clock, so that ticks stay on midnight."""
        return datetime.combine(self.first_day, time(), self.zone) + timedelta(hours=hours)

    @property
    def start(self) -> datetime:
        return self._after(0).astimezone(UTC)

    @property
    def end(self) -> datetime:
        return self._after(24 * self.days).astimezone(UTC)

    @property
    def earlier_day(self) -> date:
        return self.first_day - timedelta(days=self.days)

    @property
    def later_day(self) -> date:
        return self.first_day + timedelta(days=self.days)

    def position_pct(self, moment: datetime) -> float:
        return round(100 * min(max((moment - self.start) / (self.end - self.start), 0), 1), 2)

    def ticks(self) -> list[Tick]:
        moments = [self._after(hours) for hours in range(0, 24 * self.days, SPANS[self.days])]
        form = {1: "%H:%M", 7: "%a %d"}.get(self.days, "%d %b")
        return [Tick(self.position_pct(moment), moment.strftime(form)) for moment in moments]

    def lanes(self, windows: Iterable[Window], only_host: str | None) -> list[tuple[str, list[Bar]]]:
        """Returns each host's name and bars. Long windows come first, so that short ones are drawn on top."""
        lanes = defaultdict(list)
        for window in sorted(windows, key=lambda window: window.start - window.end):
            for target in window.targets.all():
                end = min(window.end, target.removed_at or window.end)
                if end > window.start and only_host in (None, target.current_name):
                    left_pct = min(self.position_pct(window.start), 100 - NARROWEST_BAR_PCT)
                    width_pct = max(round(self.position_pct(end) - left_pct, 2), NARROWEST_BAR_PCT)
                    lanes[target.current_name].append(Bar(window, left_pct, width_pct))
        return sorted(lanes.items(), key=lambda lane: natural_key(lane[0]))
