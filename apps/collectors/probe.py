"""Polls one source again and again, and remembers enough to turn its counters into rates."""

import math
import re
import time
from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any

from apps.collectors.culprits import CulpritSighting
from apps.collectors.model import PollFailed, PollSample
from apps.collectors.rates import CounterSnapshot, rates_since
from apps.collectors.reading import UNREADABLE, DatabaseReader, RawReading, Reader
from apps.collectors.statements import StatementReader, Statistics

MAX_MESSAGE_LENGTH = 600
# Listing very many waits is work for the server, so the next search waits this many times as long.
CULPRITS_PAUSE_FACTOR = 20


class Probe:
    """Polls one source, from one thread at a time. Connects on first use, and again after a failure."""

    def __init__(
        self, reader: Reader, secrets: tuple[str, ...] = (), memory: Mapping[str, Any] | None = None
    ) -> None:
        self._reader = reader
        self._secrets = secrets
        self._is_connected = False
        self._has_long_statement = False
        self._next_culprits_at = 0.0
        try:
            self._before = CounterSnapshot(**memory) if memory else None
        except TypeError:  # written by another version
            self._before = None

    def poll(self) -> PollSample:
        """Reads the counters and gauges.

        Rates are absent at first, and after a restart, a reset or a failure.
        """
        before, self._before = self._before, None
        self._has_long_statement = False
        asked_at = time.time()
        reading = self._read(self._reader.read)
        answered_at = time.time()
        self._has_long_statement = reading.has_long_statement
        rates, self._before = rates_since(before, reading, asked_at, answered_at)
        return self._sample(answered_at, reading, rates)

    def look_for_culprits(self) -> list[CulpritSighting]:
        """Returns the culprit sessions, if the last poll saw a long statement. On failure, none."""
        began_at, reader = time.monotonic(), self._reader
        if not (self._has_long_statement and began_at >= self._next_culprits_at):
            return []
        assert isinstance(reader, DatabaseReader)
        try:
            return reader.read_culprits()
        except (PollFailed, *UNREADABLE):  # not logged, since the error may quote a statement
            self.close()
            return []
        finally:
            self._next_culprits_at = began_at + CULPRITS_PAUSE_FACTOR * (time.monotonic() - began_at)

    def poll_slow(self) -> PollSample:
        """Reads sizes and server variables."""
        reading = self._read(self._reader.read_slow)
        return self._sample(time.time(), reading, {})

    def read_statements(self) -> Statistics:
        """Reads a database's statement statistics.

        Raises NotCounted, or PollFailed with a detail that may quote a statement.
        """
        assert isinstance(self._reader, StatementReader)
        return self._reader.read_statements()

    def memory(self) -> dict[str, Any]:
        """Returns the last counters as JSON, from which another probe can carry on."""
        return asdict(self._before) if self._before else {}

    def close(self) -> None:
        self._is_connected = False
        self._reader.close()

    def _read(self, read: Callable[[], RawReading]) -> RawReading:
        was_connected = self._is_connected
        try:
            reading = read()
        except PollFailed as error:
            failure = error
        except UNREADABLE as error:
            failure = PollFailed("reply", f"The source's reply cannot be read ({type(error).__name__}).")
        else:
            self._is_connected = True
            return reading
        self.close()
        if was_connected and failure.kind == "disconnected":
            # Servers and firewalls drop idle connections, which is no fault of the source.
            return self._read(read)
        # Raised out here so that it does not carry the driver's exception along.
        raise PollFailed(failure.kind, masked(failure.detail, self._secrets), failure.remedy)

    def _sample(self, taken_at: float, reading: RawReading, rates: dict[str, float]) -> PollSample:
        metrics = {
            name: float(value) for name, value in (reading.gauges | rates).items() if math.isfinite(value)
        }
        warnings = tuple(dict.fromkeys(masked(text, self._secrets) for text in reading.warnings))
        return PollSample(taken_at, metrics, reading.variables, warnings)


def masked(text: str, secrets: tuple[str, ...]) -> str:
    """Hides secrets in a message and shortens it. A server's error may quote what it was sent."""
    for secret in sorted(secrets, key=len, reverse=True):
        # A short one is masked only as a word, or the holes in other words would spell it.
        pattern = re.escape(secret) if len(secret) >= 8 else rf"(?<!\w){re.escape(secret)}(?!\w)"
        text = re.sub(pattern, "***", text)
    return text[:MAX_MESSAGE_LENGTH]
