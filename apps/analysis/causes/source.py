"""One source's readings, with what is worked out once for the whole run."""

import re
from functools import cached_property

import numpy as np

from apps.analysis.arrays.intervals import Intervals
from apps.analysis.arrays.medians import median_of
from apps.analysis.causes.model import Readings
from apps.analysis.causes.windows import RunTimeline
from apps.formats.model import Column

# A rate covers the time since the sample before. Anything else is as of its moment.
RATE = re.compile(
    r"(.*_per_s|(cpu|pressure)\.\w+_pct|\w+\.cpu_pct|disk\.(busy_pct|queue_length|\w+_latency_ms)"
    r"|.*\.paused_pct)(:.*)?"
)
ABSURD = 1e30
WORK = ("mysql.commits_per_s", "mysql.queries_per_s", "pg.commits_per_s")
SERVER_CPU = ("mysql.cpu_pct", "pg.cpu_pct")


class SourceSamples:
    def __init__(self, readings: Readings, timeline: RunTimeline) -> None:
        self.readings = readings
        self.names = list(readings.metrics)
        self.rows = {name: row for row, name in enumerate(self.names)}
        self.columns = [np.asarray(column, dtype=np.float64) for column in readings.metrics.values()]
        self.t_s = np.asarray(readings.t_s, dtype=np.float64)
        self._drop_failed_polls()
        self.is_rate = np.array([bool(RATE.fullmatch(name)) for name in self.names], dtype=np.bool_)
        self.interval_s = median_of(np.diff(self.t_s)) if len(self.t_s) > 1 else 1.0
        self.since_s = np.concatenate((self.t_s[:1] - self.interval_s, self.t_s[:-1]))
        self.steady = np.flatnonzero(timeline.steady(self.since_s, self.t_s))
        self.steady_t_s = self.t_s[self.steady]
        self.unanswered = np.array(sorted(readings.unanswered), dtype=np.float64).reshape(-1, 2)
        self.is_database = bool(readings.instance) or any(
            name.startswith(("mysql.", "pg.")) and name not in SERVER_CPU for name in self.names
        )

    def _drop_failed_polls(self) -> None:
        """Drops the rows with no value, which must not pass for answers."""
        answered = np.zeros(len(self.t_s), dtype=np.bool_)
        for column in self.columns:
            answered |= np.isfinite(column)
            if answered.all():
                return
        self.t_s, self.columns = self.t_s[answered], [column[answered] for column in self.columns]

    @cached_property
    def scales(self) -> Column:
        """The largest value of each metric in the whole run."""
        return np.array([np.abs(column).max(initial=0, where=np.isfinite(column)) for column in self.columns])

    def correlation(self, intervals: Intervals) -> float | None:
        """Returns the correlation of the server's work with the benchmark's throughput."""
        work, observed_s = np.subtract(intervals.until(self.t_s), intervals.until(self.since_s))
        correlations = []
        for name in self.rows.keys() & WORK:
            own = self.columns[self.rows[name]]
            known = (np.abs(own) < ABSURD) & (observed_s > 0)
            own, throughput = own[known], work[known] / observed_s[known]
            if len(own) > 3 and own.std() > 0 and throughput.std() > 0:
                correlations.append(float(np.corrcoef(own, throughput)[0, 1]))
        return max(correlations, default=None)
