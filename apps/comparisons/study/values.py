"""Reads one measure from a cell's runs, and averages it."""

import math
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from apps.comparisons.study.measures import STALL_TIME, measure_of
from apps.comparisons.study.results import StudyRun
from apps.formats.series.operations import split_operation_measure
from apps.formats.tools import facts_of


def mean_of(values: Iterable[tuple[Hashable, float]], measure: str = "") -> float:
    """Returns the geometric mean of (batch, value) pairs, in which each batch counts once.

    The ratio of two such means is the mean of the ratios. Where a value is zero, as stall time mostly is, the
    arithmetic mean takes its place.
    """
    by_occasion = defaultdict(list)
    for occasion, value in values:
        by_occasion[occasion].append(value)
    groups = list(by_occasion.values())
    if measure == STALL_TIME or min(map(min, groups)) <= 0 or len({*groups[0]}) == len(groups) == 1:
        return fmean(map(fmean, groups))
    return math.exp(fmean(fmean([*map(math.log, group)]) for group in groups))


@dataclass(frozen=True)
class Gauge:
    """Reads one measure from runs, skipping those that state it in another unit."""

    measure: str
    unit: str
    lower_is_better: bool

    @classmethod
    def of(cls, measure: str, runs: Iterable[StudyRun]) -> "Gauge | None":
        """Returns a gauge in the unit of the first run that has the measure; None if no run has it."""
        for run in runs:
            if measured := measure_of(run, measure):
                return cls(measure, measured.unit, measured.lower_is_better)
        return None

    def read(self, run: StudyRun) -> float | None:
        measured = measure_of(run, self.measure)
        return measured.value if measured and measured.unit == self.unit and measured.value >= 0 else None

    def mean(self, runs: Sequence[StudyRun]) -> float | None:
        values = [(run.occasion, value) for run in runs if (value := self.read(run)) is not None]
        return mean_of(values, self.measure) if values else None

    def resolution(self, tool: str, typical: float, values: Collection[float] = ()) -> float:
        """Returns the step, as a share, to which the tool rounds the measure.

        `values` may show that the step is coarser.
        """
        statistic, given = split_operation_measure(self.measure)[1], facts_of(tool).latencies
        if not statistic.startswith("latency_"):
            return 0.0
        if not statistic.startswith("latency_p"):
            return min(given.printed_ms / typical, 1.0)
        if (coarse := given.coarse_percentiles_ms) and {typical, *values} <= {*coarse[1:]}:
            return math.log(typical / coarse[coarse.index(typical) - 1])
        is_whole = given.may_be_whole_ms and values and all(value == round(value) for value in values)
        return min(max((1 if is_whole else given.printed_ms) / typical, given.percentile_step), 1.0)
