"""Splits long writes into many short transactions, since SQLite has one writer at a time."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TypeVar

from django.db import connection, transaction

Item = TypeVar("Item")

HOLD_S = 0.25
# SQLite has no queue of writers: one that waits tries again every 0.1 s.
PAUSE_S = 0.11
ROWS_AT_ONCE = 100


def batches(items: Sequence[Item], size: int = ROWS_AT_ONCE) -> Iterator[Sequence[Item]]:
    return (items[start : start + size] for start in range(0, len(items), size))


@contextmanager
def short_transactions(on_begin: Callable[[], object] = lambda: None) -> Iterator[Callable[[], None]]:
    """Yields a function to call wherever the work may be committed. Quick work stays one transaction."""
    stack, began = ExitStack(), 0.0

    def begin() -> None:
        nonlocal began
        stack.enter_context(transaction.atomic())
        began = time.monotonic()
        on_begin()

    def checkpoint() -> None:
        if time.monotonic() - began > HOLD_S:
            stack.close()
            time.sleep(PAUSE_S if connection.vendor == "sqlite" else 0)
            begin()

    with stack:
        begin()
        yield checkpoint
