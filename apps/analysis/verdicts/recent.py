"""Which part of a cell's history still holds, and so can be a baseline."""

from collections.abc import Collection, Sequence
from statistics import fmean

from apps.analysis.verdicts.change_points import MIN_AFTER, MIN_BEFORE, ends_in_a_jump, find_changes

# In steps, which are commits or nights: how far back noise is learnt, and how far a baseline reaches.
HISTORY_STEPS = 60
BASELINE_STEPS = 20
# As results come in, the place of a change may move this many steps.
MAX_CUT_DRIFT = 2
# A leap is this large in logarithms (five times the usual batch effect), and this many ranges of the results.
LEAP = 0.15
LEAP_IN_RANGES = 3


def cuts_in(levels: Sequence[float], resolution: float = 0.0, dismissed: Collection[int] = ()) -> list[int]:
    """Returns the change points, and the last step if it has jumped.

    Otherwise a change would be blamed on the step after it.
    """
    cuts = [
        cut
        for cut in find_changes(levels, resolution=resolution)
        if all(abs(cut - place) > MAX_CUT_DRIFT for place in dismissed)
    ]
    if ends_in_a_jump(levels[max(cuts, default=0) :], resolution):
        cuts.append(len(levels) - 1)
    return cuts


def ends_in_a_leap(steps: Sequence[Sequence[float]]) -> bool:
    """Whether the last of too few steps for `cuts_in` is plainly another level. Takes logarithms."""
    if not 1 < len(steps) < MIN_BEFORE + MIN_AFTER:
        return False
    earlier, last = [result for step in steps[:-1] for result in step], steps[-1]
    widest = max(max(earlier) - min(earlier), max(last) - min(last))
    is_known = len(earlier) > 1  # one result has no range
    return is_known and abs(fmean(last) - fmean(earlier)) > max(LEAP, LEAP_IN_RANGES * widest)


def baseline_start(steps: int, cuts: Sequence[int]) -> int:
    return max(0, steps - BASELINE_STEPS, *cuts)
