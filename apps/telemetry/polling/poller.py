"""A worker's loop: keeps a watcher on each source of its group, and writes once a second."""

import logging
import threading
import time
from collections import deque

from django.db import Error, InterfaceError, OperationalError, connection, transaction

from apps.telemetry.fast_polling import fast_polled_hosts
from apps.telemetry.models import Source, Stream
from apps.telemetry.polling.leases import LEASE, MOVED_AT_ONCE, SourceGroup, claim_slow_part
from apps.telemetry.polling.outcomes import PollOutcome
from apps.telemetry.polling.recording import record
from apps.telemetry.polling.watcher import Watcher
from apps.telemetry.schedule import COMPACT_EVERY_S
from apps.telemetry.store.compaction import compact_due
from apps.telemetry.store.periods import now_ms

logger = logging.getLogger(__name__)

TICK_S = 1
RENEW_EVERY_S = LEASE.total_seconds() / 4
STUCK_AFTER_S = 120  # a worker whose tick lasts longer gives up its lease
MAX_UNWRITTEN = 10_000  # while the database is away; beyond, the oldest are dropped
WRITTEN_AT_ONCE = 500
SLOW_POLLS_A_TICK = 10
SHUTDOWN_WAIT_S = 2


class Poller:
    def __init__(self, worker: str) -> None:
        self.group = SourceGroup(worker)
        self.watchers: dict[int, Watcher] = {}
        self._unwritten: deque[PollOutcome] = deque(maxlen=MAX_UNWRITTEN)
        self._batch: list[PollOutcome] = []
        self._renew_at = 0.0

    def run(self, stopping: threading.Event) -> None:
        was_down, ended = False, threading.Event()
        for upkeep in (self._keep_lease, self._keep_compacting):
            threading.Thread(target=upkeep, args=(ended,), daemon=True).start()
        try:
            while not stopping.is_set():
                next_tick = time.monotonic() + TICK_S
                try:
                    self.tick()
                    was_down = False
                except Error as error:
                    if not was_down:
                        logger.warning(
                            "The database is unreachable, so samples are kept in memory: %s",
                            type(error).__name__,
                        )
                    was_down = True
                    connection.close()
                stopping.wait(max(0, next_tick - time.monotonic()))
        finally:
            ended.set()
            self.end()

    def _keep_lease(self, ended: threading.Event) -> None:
        """Extends the lease when a tick is late, or an overloaded worker's sources would be polled twice."""
        while not ended.wait(RENEW_EVERY_S / 2):
            is_late = 2 * TICK_S < time.monotonic() - self._renew_at < STUCK_AFTER_S
            # Once polls are being dropped, another worker had better take over.
            if is_late and len(self._unwritten) < MAX_UNWRITTEN:
                try:
                    self.group.extend()
                except Error:
                    connection.close()  # the ticks report it
        connection.close()

    def _keep_compacting(self, ended: threading.Event) -> None:
        while not ended.wait(COMPACT_EVERY_S):
            try:
                self.compact()
            except Error:
                connection.close()  # the ticks report it
            except Exception:
                logger.exception("Samples could not be compacted")
        connection.close()

    def compact(self) -> None:
        """Compacts the group's sources, so that compaction grows with the number of workers."""
        compact_due(now_ms(), budget_s=COMPACT_EVERY_S / 2, sources=self.group.held())

    def tick(self) -> None:
        if time.monotonic() >= self._renew_at:
            self.group.renew()
            self._renew_at = time.monotonic() + RENEW_EVERY_S
            self._shed_surplus()
        self._write()
        self._release_stopped()
        self.group.claim_free()
        self._follow_sources()
        fast_since = fast_polled_hosts()
        for watcher in self.watchers.values():
            watcher.set_fast_polling(fast_since.get(watcher.source.host_id))
        due = [watcher for watcher in self.watchers.values() if watcher.slow_poll_is_due()]
        for watcher in sorted(due, key=lambda watcher: watcher.slow_due_s)[:SLOW_POLLS_A_TICK]:
            if claim_slow_part(watcher.source.pk):
                watcher.begin_slow_poll()

    def end(self) -> None:
        """Hands the group back, so that another worker need not wait for the lease to lapse."""
        for watcher in self.watchers.values():
            watcher.stop()
        deadline = time.monotonic() + SHUTDOWN_WAIT_S
        for watcher in self.watchers.values():
            watcher.has_ended(max(0, deadline - time.monotonic()))
        self._write()
        with transaction.atomic():
            self._release_stopped()
            self.group.end()

    def _write(self) -> None:
        waiting = len(self._unwritten)
        while self._batch or waiting > 0:
            if not self._batch:
                self._batch = [self._unwritten.popleft() for _ in range(min(waiting, WRITTEN_AT_ONCE))]
                waiting -= len(self._batch)
            if not self._try_to_record(self._batch):
                # Singly, so that one reply that cannot be stored does not cost the others.
                for outcome in self._batch:
                    if not self._try_to_record([outcome]):
                        logger.warning("A poll of source %s could not be stored", outcome.source.pk)
            self._batch = []

    @staticmethod
    def _try_to_record(outcomes: list[PollOutcome]) -> bool:
        try:
            record(outcomes)
        except (OperationalError, InterfaceError):
            raise  # the database is away, and the batch waits for it
        except (Error, ValueError, TypeError):
            return False
        return True

    def _shed_surplus(self) -> None:
        movable = [watcher for watcher in self.watchers.values() if not watcher.source.is_local]
        leaving_first = sorted(movable, key=lambda watcher: not watcher.is_stopping)
        for watcher in leaving_first[: max(0, min(self.group.surplus(), MOVED_AT_ONCE))]:
            watcher.stop()

    def _release_stopped(self) -> None:
        for source_id, watcher in list(self.watchers.items()):
            if watcher.has_ended():
                self.group.release(watcher.source, watcher.memory)
                del self.watchers[source_id]

    def _follow_sources(self) -> None:
        revisions = dict(self.group.held().values_list("id", "revision"))
        for source_id, watcher in list(self.watchers.items()):
            if revisions.get(source_id) != watcher.source.revision:
                self.watchers.pop(source_id).stop()
        if new := list(revisions.keys() - self.watchers.keys()):
            sources = list(self.group.held().filter(pk__in=new))
            Source.objects.filter(pk__in=new, memory__isnull=False).update(memory=None)
            sized_ms = dict(
                Stream.objects.filter(source__in=new, slow=True).values_list("source", "latest_ms")
            )
            now_s = time.time()
            for place, source in enumerate(sources):
                first_due_s = now_s + TICK_S * place / MOVED_AT_ONCE  # connections open one after another
                last_s = 0 if source.slow_warnings else (sized_ms.get(source.pk) or 0) / 1000
                slow_due_s = last_s + (source.slow_interval_s or 0)
                self.watchers[source.pk] = Watcher(source, first_due_s, slow_due_s, self._unwritten.append)
