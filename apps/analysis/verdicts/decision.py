"""From a difference and its uncertainty to a verdict, alike for a cell and for the mean of many."""

import math

from apps.analysis.verdicts.model import CellSample, Verdict

# Keeps an interval finite: a factor of a million.
MAX_HALF_WIDTH = math.log(1e6)


def decide(
    difference: float, half_width: float, margin: float, threshold: float, lower_is_better: bool
) -> tuple[Verdict, float, float, float]:
    """Returns the verdict, the ratio and the ends of its interval.

    The first three arguments are logarithms.
    """
    ratio, low, high = (math.exp(difference + side * min(half_width, MAX_HALF_WIDTH)) for side in (0, -1, 1))
    verdict: Verdict = "inconclusive"
    if abs(difference) > max(margin, half_width) and abs(ratio - 1) > threshold:
        verdict = "regression" if (difference > 0) == lower_is_better else "improvement"
    elif low >= 1 - threshold and high <= 1 + threshold:
        verdict = "unchanged"
    return verdict, ratio, low, high


def rounding_error(sample: CellSample) -> float:
    """Returns the standard error that the tool's rounding adds, which repeats do not average away."""
    return sample.resolution / math.sqrt(6)
