"""What a sweep over a number shows: its cliff, and how far it meets a target."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from statistics import median

from apps.analysis.quantities import number, percent
from apps.comparisons.comparability import listed
from apps.comparisons.figures.marks import Mark

# A cliff loses this share in one step, and is this many times steeper than the way up to it.
CLIFF_LOSS = 0.25
STEEPER = 2


def cliff(line: Sequence[Mark], numbers: Mapping[str, float]) -> tuple[Mark, Mark] | None:
    """Returns the steepest step for the worse, if it stands out, clears the repeats' spread and lasts."""
    if len(line) < 3 or min(mark.value for mark in line) < 0:
        return None
    sign = -1 if line[0].scale.lower_is_better else 1
    floor = max(mark.value for mark in line) / 1e6 or 1
    levels = [sign * math.log(max(mark.value, floor)) for mark in line]
    xs = [numbers[mark.x] for mark in line]
    widths = [b - a for a, b in pairwise(map(math.log, xs) if min(xs) > 0 else xs)]
    losses = [a - b for a, b in pairwise(levels)]
    slopes = [loss / width if width else 0 for loss, width in zip(losses, widths, strict=True)]
    large = [at for at, loss in enumerate(losses) if loss >= -math.log(1 - CLIFF_LOSS)]
    if not large:
        return None
    at = max(large, key=slopes.__getitem__)
    before, after = line[at], line[at + 1]
    stands_out = slopes[at] >= STEEPER * median(slopes[:at] or slopes[1:])
    clear = min(sign * value for value in before.values) > max(sign * value for value in after.values)
    lasts = max(levels[at + 1 :]) < levels[at] - losses[at] / 2
    # Without repeats, the line's own zigzag shows its noise: any gain that follows a loss.
    first_loss = next(step for step, loss in enumerate(losses) if loss > 0)
    beyond_noise = losses[at] > STEEPER * -min(losses[first_loss:])
    ends_a_spike = at > 0 and levels[at + 1] > levels[at - 1] - losses[at] / 4
    return (before, after) if stands_out and clear and lasts and beyond_noise and not ends_a_spike else None


def cliff_text(before: Mark, after: Mark, x_title: str, measure: str) -> str:
    values = f"from {number(before.value)} to {number(after.value)} {before.scale.unit}".strip()
    change = "rises" if after.value > before.value else f"falls {percent(1 - after.value / before.value)},"
    return f"a cliff between {x_title} {before.x} and {after.x}: {measure} {change} {values}"


def reach(line: Sequence[Mark], target: float, lower_is_better: bool) -> tuple[Mark | None, str]:
    """Returns the largest measured x that meets the target, and those below it that miss.

    Nothing is interpolated.
    """
    meets = [mark.value <= target if lower_is_better else mark.value >= target for mark in line]
    if not any(meets):
        return None, ""
    last = max(at for at, met in enumerate(meets) if met)
    return line[last], listed(mark.x for mark, met in zip(line[:last], meets, strict=False) if not met)
