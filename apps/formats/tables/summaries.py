"""Recognises a table that only restates the logs beside it, whose runs would then count twice."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from decimal import Decimal
from functools import cached_property
from statistics import fmean, median

import numpy as np

from apps.formats.files.paths import folder_of, name_of
from apps.formats.model import ParsedRun
from apps.formats.names.label_kinds import is_setting
from apps.formats.names.run_naming import name_runs
from apps.formats.options import ReadOptions

_SUMMARY_NAME = re.compile(r"summar|averages?|means?(?![a-z])|medians?|aggregate|(?<![a-z])avg", re.I)
_RESTATED_SHARE = 0.75
# A script that leaves out the warm-up gets a slightly different mean.
_NAMED_TOLERANCE = 0.02
_FINEST_STEP = 0.01  # as the tools print their values
# Fewer digits in all, as in one rate of 950, may agree by chance.
_MIN_DIGITS = 4

ValuesByMeasure = dict[tuple[str, int | None], list[float]]  # by measure and concurrency; None is any


class LogResults:
    """The results in the logs of the same upload, with which a table is compared."""

    def __init__(self, runs: Sequence[ParsedRun] = (), options: ReadOptions | None = None) -> None:
        self.has_runs = bool(runs)
        self._runs = runs
        self._pattern = options.pattern if options else None

    def is_summarised_by(self, path: str, runs: Sequence[ParsedRun]) -> bool:
        """Returns whether most of a table's values are those of a log, or the mean or median of some."""
        if not self.has_runs:
            return False
        stated = {("rate", run.concurrency, run.throughput) for run in runs if run.throughput} or {
            ("latency", run.concurrency, value) for run in runs for value in _latencies_ms(run)
        }
        is_named = bool(_SUMMARY_NAME.search(name_of(path)))
        restated = [
            value
            for measure, concurrency, value in stated
            if _is_among(value, self._values.get((measure, concurrency), []), is_named)
        ]
        digits = sum(len(Decimal(f"{value:.15g}").normalize().as_tuple().digits) for value in restated)
        is_beyond_chance = digits >= _MIN_DIGITS or len(restated) > 2 or (is_named and bool(restated))
        return is_beyond_chance and len(restated) >= _RESTATED_SHARE * len(stated)

    @cached_property
    def _values(self) -> ValuesByMeasure:
        groups: dict[tuple[str, str, int | None, Hashable], list[float]] = defaultdict(list)
        placed = name_runs(self._runs, ReadOptions(pattern=self._pattern)).placed
        for number, run in enumerate(item.run for item in placed):
            for measure, name, value in _values_of(run):
                for group in (number, *_groups_of(run)):
                    groups[measure, name, run.concurrency, group].append(value)
                groups[measure, name, None, run.variant].append(value)
        known: ValuesByMeasure = defaultdict(list)
        for (measure, _, concurrency, _), values in groups.items():
            for key in {concurrency, None}:
                known[measure, key] += {fmean(values), median(values)}
        return {key: sorted(values) for key, values in known.items()}


def _groups_of(run: ParsedRun) -> Iterator[Hashable]:
    """Yields a key for each set of runs that someone might average this one with."""
    settings = frozenset(pair for pair in run.labels.items() if is_setting(*pair))
    yield "cell", run.variant, run.workload, settings
    yield "variant", run.variant
    yield "folder", folder_of(run.paths[0]), run.workload


def _values_of(run: ParsedRun) -> Iterator[tuple[str, str, float]]:
    if run.throughput:
        yield "rate", "throughput", run.throughput
    if "qps" in run.measures:
        yield "rate", "qps", run.measures["qps"].value
    if run.series is not None and (rates := run.series["throughput"])[np.isfinite(rates)].size:
        yield "rate", "intervals", float(np.nanmean(rates))
    for statistic, value in run.latency_ms.items():
        yield "latency", statistic, value


def _latencies_ms(run: ParsedRun) -> list[float]:
    return [*run.latency_ms.values()] or [one.value for one in run.measures.values() if one.unit == "ms"]


def _is_among(value: float, known: Sequence[float], is_named: bool) -> bool:
    """Returns whether one of the sorted values gives the value, when rounded or cut to as many decimals."""
    step = max(10.0 ** -len(f"{value:.6f}".rstrip("0").partition(".")[2]), _FINEST_STEP)
    slack = _NAMED_TOLERANCE * value if is_named else 0
    at = bisect_left(known, value - max(step / 2, slack) - 1e-9)
    return at < len(known) and known[at] < value + max(step, slack)
