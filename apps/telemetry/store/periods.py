"""How time is cut into chunks, and how long they are kept."""

import time

from django.conf import settings

HOUR_MS = 3_600_000
DAY_MS = 24 * HOUR_MS

RAW = 0
ROLLUP_STEPS_S = (300, 3600)
# Long enough that a column's header costs little, short enough to rewrite. Each divides the next.
PERIOD_MS = {RAW: 4 * HOUR_MS, 300: 2 * DAY_MS, 3600: 16 * DAY_MS}


def now_ms() -> int:
    return round(time.time() * 1000)


def period_of(t_ms: int, step_s: int = RAW) -> int:
    return t_ms - t_ms % PERIOD_MS[step_s]


def oldest_kept_ms(step_s: int, at_ms: int) -> int:
    """Returns the start of the oldest period that is kept. Periods expire whole."""
    days: int = settings.BENCHHUB_RAW_DAYS if step_s == RAW else settings.BENCHHUB_ROLLUP_DAYS
    return period_of(at_ms - days * DAY_MS, step_s)
