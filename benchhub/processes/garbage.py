"""Less time in Python's garbage collector."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

# The default of 700 has a page of 1,000 runs collect hundreds of times.
OBJECTS_BETWEEN_COLLECTIONS = 50_000


@contextmanager
def paused_collector() -> Iterator[None]:
    """Imports make many objects and little garbage, so collecting among them is wasted."""
    gc.disable()
    try:
        yield
    finally:
        gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
        gc.enable()
