"""Polls one source once a second with the product's collector."""

import random
import re
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np

from apps.analysis.causes.model import Readings, Span
from apps.collectors.culprit_events import event_of
from apps.collectors.culprits import CulpritSighting, merged
from apps.collectors.model import PollFailed, PollSample
from apps.collectors.registry import open_probe

HOST = "lab"
INTERVAL_S = 1
# As for the telemetry that is kept with a run.
LATE_S = 0.5
# The others would fill the recording, and name this machine's folders.
KEPT_VARIABLES = re.compile(
    r"vm\..*|sync_binlog|max_binlog_size|innodb_(log_file_size|io_capacity|flush_log_at_trx_commit)"
    r"|max_wal_size|checkpoint_.*|shared_buffers|wsrep_slave_threads|innodb_buffer_pool_size|max_connections"
)


class Watcher(threading.Thread):
    def __init__(self, url: str, instance: str) -> None:
        super().__init__(daemon=True)
        self._instance = instance
        self._probe = open_probe(url)
        variables = self._probe.poll_slow().variables or {}
        self._variables = {name: value for name, value in variables.items() if KEPT_VARIABLES.fullmatch(name)}
        self._samples: list[PollSample] = []
        self._unanswered: list[Span] = []
        self._sightings: list[CulpritSighting] = []
        self._finished = threading.Event()

    def run(self) -> None:
        # Real polls are not in step with the benchmark's intervals.
        phase_s = random.uniform(0, INTERVAL_S)
        while not self._finished.wait((phase_s - time.time()) % INTERVAL_S):
            asked_at = time.time()
            try:
                self._samples.append(self._probe.poll())
                answered = time.time() - asked_at < LATE_S
            except PollFailed:
                answered = False
            if not answered:
                self._unanswered.append((asked_at, time.time()))
            self._sightings += self._probe.look_for_culprits()
        self._probe.close()

    def finish(self) -> None:
        self._finished.set()
        self.join()

    def readings(self, began_at: float) -> Readings:
        samples = self._samples
        names = sorted({name for sample in samples for name in sample.metrics})
        return Readings(
            HOST,
            self._instance,
            np.array([sample.taken_at - began_at for sample in samples]),
            {name: np.array([sample.metrics.get(name, np.nan) for sample in samples]) for name in names},
            tuple((round(asked - began_at, 2), round(end - began_at, 2)) for asked, end in self._unanswered),
            self._variables,
            tuple(
                event._replace(
                    start_s=round(event.start_s - began_at, 2), end_s=round(event.end_s - began_at, 2)
                )
                for event in map(event_of, merged(self._sightings))
            ),
        )


@contextmanager
def watching(database_url: str) -> Iterator[list[Watcher]]:
    """Polls this machine and the database, from a second before the block until its end."""
    watchers = [Watcher("proc://", ""), Watcher(database_url, "db")]
    with ExitStack() as stack:
        for watcher in watchers:
            watcher.start()
            stack.callback(watcher.finish)
        time.sleep(INTERVAL_S)
        yield watchers
