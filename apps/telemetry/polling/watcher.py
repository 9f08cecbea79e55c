"""Polls one source on a thread of its own, so that one that hangs delays no other. Uses no database."""

import copy
import threading
import time
from collections.abc import Callable
from datetime import datetime
from typing import Any

from apps.collectors.culprits import CulpritSighting
from apps.collectors.model import PollFailed, PollSample
from apps.collectors.registry import Probe
from apps.telemetry.addresses import Address
from apps.telemetry.fast_polling import shortest_interval_s
from apps.telemetry.models import Source
from apps.telemetry.polling.clock import backoff_s, next_poll_s
from apps.telemetry.polling.limiter import PollLimiter
from apps.telemetry.polling.outcomes import PollOutcome, attempt, slow_outcome
from apps.telemetry.store.traces import GAP_INTERVALS

limiter = PollLimiter()  # one for the process, like the interpreter


class Watcher:
    def __init__(
        self, source: Source, first_due_s: float, slow_due_s: float, report: Callable[[PollOutcome], None]
    ) -> None:
        self.source = source
        self.memory: dict[str, Any] | None = None  # for the next lease, once the thread has ended
        self._report = report
        self.slow_due_s = slow_due_s
        self._probe: Probe | None = None
        self._settling_s = source.interval_s
        self._answered_s: float | None = None  # None unless the last poll succeeded
        self._usual_interval_s = source.interval_s
        self._fast_since: datetime | None = None
        self._stopping = threading.Event()
        self._woken = threading.Event()
        self._thread = threading.Thread(target=self._run, args=(first_due_s,), daemon=True)
        self._slow_thread = threading.Thread()
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._woken.set()

    def set_fast_polling(self, begun_at: datetime | None) -> None:
        """Switches to fast polling, or back to the usual interval if `begun_at` is None."""
        if begun_at == self._fast_since:
            return
        self._fast_since = begun_at
        source = copy.copy(self.source)  # outcomes that wait to be written keep their interval
        source.interval_s = shortest_interval_s(source.kind) if begun_at else self._usual_interval_s
        self.source = source
        if begun_at:
            self.slow_due_s = 0
            self._woken.set()

    @property
    def is_stopping(self) -> bool:
        return self._stopping.is_set()

    def has_ended(self, wait_s: float = 0) -> bool:
        self._thread.join(wait_s)
        return not self._thread.is_alive()

    def slow_poll_is_due(self) -> bool:
        is_free = self._answered_s is not None and not self._slow_thread.is_alive() and not self.is_stopping
        return is_free and self.source.slow_interval_s is not None and time.time() >= self.slow_due_s

    def begin_slow_poll(self) -> None:
        now_s, interval_s = time.time(), self.source.slow_interval_s or 0
        self.slow_due_s = next_poll_s(self.source.host_id, interval_s, now_s, now_s + 0.4 * interval_s)
        self._slow_thread = threading.Thread(target=self._poll_slow, daemon=True)
        self._slow_thread.start()

    def _run(self, due_s: float) -> None:
        source, inherited = self.source, self.source.memory
        failures = 0
        # Older counters would give a rate that spans missed polls.
        if inherited and due_s - inherited["t"] < GAP_INTERVALS * source.interval_s:
            self._answered_s = inherited["t"]
            due_s = next_poll_s(source.host_id, source.interval_s, inherited["t"], inherited["t"])
        while self._waited_until(due_s):
            source = self.source
            with limiter.slot():
                if self.is_stopping:
                    break
                began_s, had_answered = time.time(), self._answered_s is not None
                result = attempt(self._poll)
            self._answered_s = result.taken_at if isinstance(result, PollSample) else None
            now_s = time.time()
            self._report(PollOutcome(source, began_s, result, ended_s=now_s, sightings=self._culprits()))
            due_s = next_poll_s(source.host_id, source.interval_s, began_s, now_s)
            failures = failures + 1 if isinstance(result, PollFailed) else 0
            if isinstance(result, PollFailed):
                due_s = max(due_s, now_s + backoff_s(source.interval_s, failures, result))
            elif not had_answered:
                due_s = min(due_s, now_s + self._settling_s)  # rates need a second poll, so it comes soon
        if self._probe is not None:
            if self._answered_s is not None:
                self.memory = {"t": self._answered_s, "probe": self._probe.memory()}
            self._probe.close()

    def _waited_until(self, due_s: float) -> bool:
        """Sleeps until the poll is due, or sooner if fast polling begins. Returns False once stopped."""
        while not self.is_stopping and self._woken.wait(max(0, due_s - time.time())):
            self._woken.clear()
            source = self.source
            due_s = min(
                due_s, next_poll_s(source.host_id, source.interval_s, self._answered_s or 0, time.time())
            )
        return not self.is_stopping

    def _poll(self) -> PollSample:
        if self._probe is None:
            address = Address.unsealed(self.source.sealed)
            self._settling_s = address.describe().min_interval_s
            inherited = self.source.memory if self._answered_s is not None else None
            self._probe = address.open_probe(inherited["probe"] if inherited else None)
        return self._probe.poll()

    def _culprits(self) -> tuple[CulpritSighting, ...]:
        """Returns the culprit sessions. They are looked for only while a benchmark runs."""
        return tuple(self._probe.look_for_culprits()) if self._probe and self._fast_since else ()

    def _poll_slow(self) -> None:
        with limiter.slot():
            self._report(slow_outcome(self.source))
