"""From a difference and its uncertainty to a verdict, alike for a cell and for the mean of many."""

import math

from apps.analysis.verdicts.model import Sample, Verdict

# Keeps an interval finite: a factor of a million.
WIDEST = math.log(1e6)


def decide(
    difference: float, half_width: float, margin: float, threshold: float, lower_is_better: bool
) -> tuple[Verdict, float, float, float]:
    """The verdict, the ratio and the ends of its interval, from logarithms."""
    ratio, low, high = (math.exp(difference + side * min(half_width, WIDEST)) for side in (0, -1, 1))
    verdict: Verdict = "inconclusive"
    if abs(difference) > max(margin, half_width) and abs(ratio - 1) > threshold:
        verdict = "regression" if (difference > 0) == lower_is_better else "improvement"
    elif low >= 1 - threshold and high <= 1 + threshold:
        verdict = "unchanged"
    return verdict, ratio, low, high


def rounding_error(sample: Sample) -> float:
    """Repeats do not average rounding away: both sides may be up to half a step out."""
    return sample.resolution / math.sqrt(6)
