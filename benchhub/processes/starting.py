"""A quicker start."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def paused_collector() -> Iterator[None]:
    """Imports make many objects and little garbage, so collecting among them is wasted."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
