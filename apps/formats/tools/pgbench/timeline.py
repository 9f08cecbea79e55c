"""A pgbench run's intervals, from its progress lines or from its log files."""

from dataclasses import dataclass, field
from datetime import UTC, datetime

from apps.formats.model import Column, Measure
from apps.formats.scanning.intervals import IntervalBuffer, start_of_excerpt_s, total_work, usual_step_s
from apps.formats.scanning.notes import Notes
from apps.formats.tools.pgbench import progress

# Unix times beyond the year 2286 are damage, and far enough beyond it `datetime` refuses them.
LAST_EPOCH_S = 10**10


@dataclass
class PgbenchIntervals:
    source: str  # "progress", "transactions" or "aggregates"
    series: dict[str, Column]
    start_s: float = 0.0
    started_at: datetime | None = None
    notes: Notes = field(default_factory=Notes)

    # Known only from log files.
    latency_ms: dict[str, float] = field(default_factory=dict)
    measures: dict[str, Measure] = field(default_factory=dict)
    histogram: tuple[tuple[float, int], ...] = ()
    clients: int | None = None
    sampled: bool = False
    # A seventh column of a transaction log is lag or retries. Both readings, by column name.
    undecided: dict[str, Column] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.end_s = float(self.series["t_s"][-1])
        self.step_s = usual_step_s(self.series["t_s"]) or self.end_s - self.start_s
        self.transactions = total_work(self.series, self.start_s)


def from_progress(processes: list[IntervalBuffer], step_s: float | None, saw_start: bool) -> PgbenchIntervals:
    """Builds the intervals from progress lines.

    `step_s` is the command line's `-P`, and `saw_start` says that no lines can be missing.
    """
    notes = Notes()
    parts = [intervals.series() for intervals in processes]
    series = parts[0]
    step_s = step_s or usual_step_s(series["t_s"])
    start_s, started_at = 0.0, None
    if series["t_s"][0] >= progress.EPOCH_FROM_S:
        if step_s is None:
            notes.warn("One timestamped progress line does not show the interval; it is taken to be 1 s.")
        origin_s = float(series["t_s"][0]) - max(round(step_s or 1), 1)
        started_at = datetime.fromtimestamp(origin_s, UTC) if 0 < origin_s < LAST_EPOCH_S else None
        for part in parts:
            part["t_s"] = (part["t_s"] - origin_s).round(3)
    elif not saw_start:
        start_s = start_of_excerpt_s(series["t_s"], step_s, notes)
    if len(parts) > 1:
        series = progress.add_up(parts)
    progress.blank_idle_latencies(series)
    return PgbenchIntervals("progress", series, start_s, started_at, notes)
