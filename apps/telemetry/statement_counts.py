"""Reads a server's statement statistics before and after a benchmark, on a worker."""

import time
from contextlib import closing
from dataclasses import asdict
from typing import Any

from apps.collectors.model import PollFailed
from apps.collectors.statements import Counts, NotCounted, statement_costs
from apps.telemetry.addresses import Address
from apps.telemetry.models import StatementCount
from apps.telemetry.polling.outcomes import attempt

State = StatementCount.State


def perform(count_id: int) -> None:
    """Takes the reading that the count waits for.

    Safe to repeat: of two readings, the first to end is kept.
    """
    asked = StatementCount.objects.filter(pk=count_id, state__in=StatementCount.ASKED)
    if (count := asked.select_related("source").first()) is None:
        return
    updates = attempt(lambda: _read(count))
    if isinstance(updates, PollFailed):
        # Not its detail, since the server's error may quote a statement.
        updates = _given_up(count, f"they could not be read ({updates.kind}).")
    asked.filter(state=count.state).update(**updates)


def _read(count: StatementCount) -> dict[str, Any]:
    try:
        with closing(Address.unsealed(count.source.sealed).open_probe()) as probe:
            now = probe.read_statements()
        if count.state == State.STARTING:
            return {"state": State.COUNTING, "before": asdict(now.counts), "began_s": time.time()}
        statements, hint = statement_costs(Counts(**count.before), now)
    except NotCounted as error:
        return _given_up(count, str(error))
    return {"state": State.DONE, "before": {}, "statements": statements, "hint": hint}


def _given_up(count: StatementCount, hint: str) -> dict[str, Any]:
    return {"state": State.OFF if count.state == State.STARTING else State.LOST, "before": {}, "hint": hint}
