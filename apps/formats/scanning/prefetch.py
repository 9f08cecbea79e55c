"""Prepares the next blocks in threads while the present one is used. NumPy releases the GIL meanwhile."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

Block = TypeVar("Block")
Result = TypeVar("Result")


def prefetched(work: Callable[[Block], Result], blocks: Iterable[Block], threads: int) -> Iterator[Result]:
    """Yields `work(block)` in order.

    Only a few blocks are held at once, and a single one starts no thread.
    """
    remaining = iter(blocks)
    yield from map(work, islice(remaining, 1))
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[Result]] = deque()
        while True:
            try:
                block = next(remaining, None)
            except Exception:
                # What came before a cut in the data is still good.
                yield from map(Future.result, pending)
                raise
            if block is None:
                break
            pending.append(pool.submit(work, block))
            if len(pending) > threads:
                yield pending.popleft().result()
        yield from map(Future.result, pending)
