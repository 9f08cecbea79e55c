"""Everything that is known about one window, by host and by database server."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from apps.analysis.causes.contrast import MetricChange, WindowContrast
from apps.analysis.causes.model import Chart, EventKind
from apps.analysis.causes.source import WORK
from apps.analysis.causes.telemetry import RunTelemetry, ServerEvent
from apps.analysis.causes.windows import CaseWindow
from apps.formats.configuration.settings import UNKNOWN
from apps.formats.model import Column

# A share of the usual throughput. Below it, work has stopped and not merely slowed.
STANDSTILL = 0.01
# Less work than this may be the polls' own.
BUSY_PER_S = 20


@dataclass(frozen=True)
class HostOrServer:
    """A host or one database server, seen through all of its sources."""

    host: str
    instance: str
    contrasts: tuple[WindowContrast, ...]
    # False for a database server that the benchmark does not appear to use.
    measured: bool = True

    def change(self, *names: str) -> MetricChange | None:
        """Returns the change in the first of these metrics that is known."""
        changes = (contrast.change(name) for name in names for contrast in self.contrasts)
        return next(filter(None, changes), None)

    def around(self, name: str, before_s: float = 0, after_s: float = 0) -> Column:
        series = (contrast.around(name, before_s, after_s)[1] for contrast in self.contrasts)
        return next((values for values in series if len(values)), np.empty(0))

    def total(self, name: str, before_s: float = 0, after_s: float = 0) -> float | None:
        totals = (contrast.total(name, before_s, after_s) for contrast in self.contrasts)
        return next((total for total in totals if total is not None), None)

    def charts(self, *names: str) -> tuple[Chart, ...]:
        """Returns the charts of those of the metrics that it has."""
        charts = (c.chart(name) for name in names for c in self.contrasts if name in c.source.rows)
        return tuple(dict.fromkeys(charts))

    def subjects(self, quantity: str) -> list[str]:
        """Returns the disks or interfaces that have this metric, such as `sda` for `disk.busy_pct:sda`."""
        prefix = f"{quantity}:"
        names = (name for contrast in self.contrasts for name in contrast.source.names)
        return sorted({name.removeprefix(prefix) for name in names if name.startswith(prefix)})

    def variable(self, name: str) -> str | None:
        values = (contrast.source.readings.variables.get(name) for contrast in self.contrasts)
        return next((value for value in values if value and value != UNKNOWN), None)

    @property
    def stopped(self) -> bool:
        """Whether the server did no work for the whole of some poll."""
        works = [work for name in WORK if (work := self.change(name)) and work.usual >= BUSY_PER_S]
        # A long and noisy window has an empty second now and then.
        return any(work.least <= STANDSTILL * work.usual and work.middle < work.usual / 2 for work in works)

    @property
    def work_kept(self) -> float | None:
        """The server's work for all of its clients, as a share of the usual."""
        works = filter(None, map(self.change, WORK))
        return max((work.during / work.usual for work in works if work.usual > 0), default=None)

    @property
    def idle(self) -> bool:
        """Whether the server answered and had nothing to do. On MySQL, the poll's own thread is running."""
        running, active = self.change("mysql.threads_running"), self.change("pg.sessions.active")
        nobody = running.during < 1.5 if running else bool(active and active.during < 0.5)
        return nobody and self.stopped


class Case:
    """The telemetry of one window, which each cause's module examines.

    With `overlays` it stands for a whole pattern, and `window` is that of a typical finding.
    """

    def __init__(
        self,
        window: CaseWindow,
        telemetry: RunTelemetry,
        overlays: Sequence[WindowContrast] = (),
        recurs: bool = False,
    ) -> None:
        self.window, self.telemetry, self.is_pattern = window, telemetry, bool(overlays)
        self.recurs = recurs  # its findings have steady time between them
        self.contrasts = list(overlays) or [WindowContrast(source, window) for source in telemetry.sources]
        groups: dict[tuple[bool, str, str], list[WindowContrast]] = {}
        for contrast in self.contrasts:
            readings = contrast.source.readings
            # One uploaded table may hold the metrics of both.
            groups.setdefault((False, readings.host, ""), []).append(contrast)
            if contrast.source.is_database:
                groups.setdefault((True, readings.host, readings.instance), []).append(contrast)
        self.hosts: dict[str, HostOrServer] = {}
        self.databases: list[HostOrServer] = []
        for (is_database, host, instance), contrasts in groups.items():
            if is_database:
                measured = not any(contrast.source in telemetry.unrelated_servers for contrast in contrasts)
                self.databases.append(HostOrServer(host, instance, tuple(contrasts), measured))
            else:
                self.hosts[host] = HostOrServer(host, "", tuple(contrasts))

    def measured(self) -> Iterator[HostOrServer]:
        return (database for database in self.databases if database.measured)

    def events(self, *kinds: EventKind, lead_s: float = 0) -> list[ServerEvent]:
        """Returns the events of those kinds that overlap the window, the longest overlap first."""
        if self.is_pattern:
            return []
        return self.telemetry.events.between(self.window.start_s - lead_s, self.window.end_s, kinds)

    def per_work(self, change: MetricChange, database: HostOrServer) -> float:
        """Returns how many times the usual the metric is, for each of the server's transactions."""
        kept = database.work_kept
        return change.ratio / max(self.window.kept if kept is None else kept, STANDSTILL)

    @cached_property
    def standstill(self) -> bool:
        emptied = self.window.depth >= 1 - STANDSTILL and self.window.kept < 0.5
        return emptied or any(database.stopped for database in self.measured())

    @cached_property
    def servers_idle(self) -> bool:
        """Whether every measured server was idle. Then nothing that makes a server wait can be the cause."""
        idle = [database.idle for database in self.measured()]
        return bool(idle) and all(idle)
