"""Decides when a source is polled next."""

import math

from apps.collectors.model import PollFailed

# A server that stalls under a benchmark must be seen again the moment it is back.
FAILURES_BEFORE_BACKOFF = 2
MAX_BACKOFF_S = 30
# Repeated bad logins get an address banned, and only an edit mends them, which starts afresh.
MAX_LOGIN_BACKOFF_S = 300
GOLDEN_RATIO = (1 + math.sqrt(5)) / 2


def next_poll_s(host_id: int, interval_s: float, began_s: float, now_s: float) -> float:
    """Returns the epoch time of the next poll.

    A host's sources are read at the same moments, so that they can be summed. Hosts are spread evenly.
    """
    phase_s = host_id * GOLDEN_RATIO % 1 * interval_s
    earliest_s = max(began_s + min(0.4 * interval_s, 1), now_s)
    return phase_s + math.ceil((earliest_s - phase_s) / interval_s) * interval_s


def backoff_s(interval_s: float, failures: int, last: PollFailed) -> float:
    """Returns the least time from a failure to the next attempt."""
    if failures <= FAILURES_BEFORE_BACKOFF:
        return 0
    longest_s = MAX_LOGIN_BACKOFF_S if last.kind == "password" else MAX_BACKOFF_S
    return float(min(interval_s * 2 ** min(failures - FAILURES_BEFORE_BACKOFF, 10), longest_s))
