"""Marks as a ratio to a baseline, a speed-up or an efficiency, and their geometric means."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import geometric_mean

import numpy as np

from apps.comparisons.comparability import listed
from apps.comparisons.dimensions import MEASURE, VARIANT, dimension_title, named
from apps.comparisons.figures.layout import Dimensions, FigureLayout
from apps.comparisons.figures.marks import Mark
from apps.comparisons.figures.model import NothingToDrawError
from apps.comparisons.figures.view import View
from apps.comparisons.grouping import grouped
from apps.comparisons.study.results import StudyRun
from apps.comparisons.study.values import Gauge


def base_of(
    view: View, marks: Sequence[Mark], dimensions: Dimensions, layout: FigureLayout, baseline: str
) -> dict[str, str]:
    """Returns the baseline's value in each of its dimensions.

    A mark is set against the one that differs from it in nothing else.
    """
    varying = [key for key in reversed(layout.placed) if len(dimensions.values(key)) > 1]
    sweep = layout.x if layout.x in varying and dimensions.numbers(layout.x) else None
    base = {key: value for key, value in view.base if key in layout.placed}
    if view.show == "efficiency":
        if sweep is None or min((dimensions.numbers(sweep) or {}).values()) <= 0:
            raise NothingToDrawError(
                "Efficiency needs an x of positive numbers, such as nodes or concurrency."
            )
        base = {sweep: base.get(sweep, "")}
    if not base and varying:
        order = [sweep if view.show == "speedup" else None, VARIANT, layout.series]
        base = {next((key for key in order if key in varying and key != MEASURE), varying[0]): ""}
    if not base:
        raise NothingToDrawError("There is only one result, so nothing can be relative to it.")
    for key, value in base.items():
        if value and value not in dimensions.values(key):
            raise NothingToDrawError(f"No run has {named(key, value)}. Choose another baseline.")
    return {key: value or _default(key, marks, dimensions, baseline) for key, value in base.items()}


def _default(key: str, marks: Sequence[Mark], dimensions: Dimensions, baseline: str) -> str:
    """Returns the baseline variant, or else the first of the values that most marks can be set against."""
    if key == VARIANT and baseline in dimensions.values(key):
        return baseline
    counts = grouped(marks, lambda mark: mark.at[key])
    own = [
        value
        for value, alike in counts.items()
        if any(run.side == baseline for mark in alike for run in mark.runs)
    ]
    if len(own) == 1:  # the dimension stands for the variant
        return own[0]
    return max(dimensions.values(key), key=lambda value: len(counts[value]))


def relative(
    marks: Sequence[Mark],
    base: Mapping[str, str],
    show: str,
    numbers: Mapping[str, float],
    partners: Mapping[int, Sequence[StudyRun]],
) -> tuple[list[Mark], list[str]]:
    """Returns the marks relative to their baselines, and a warning about those that have none.

    A mark whose runs have `partners` is set against those, as its verdict is.
    """
    by_place = {(mark.scale, mark.setup, tuple(mark.at.values())): mark for mark in marks}
    kept, lacking = [], []
    for mark in marks:
        reference = by_place.get((mark.scale, mark.setup, tuple({**mark.at, **base}.values())))
        level = _of_partners(mark, partners) or (reference.absolute if reference else 0)
        inverted = show != "ratio" and mark.scale.lower_is_better
        if level <= 0 or (inverted and min(mark.values) <= 0):
            lacking.append(", ".join(named(key, value) for key, value in mark.at.items()))
            continue
        growth = numbers[mark.x] / numbers[reference.x] if reference and show == "efficiency" else 1
        kept.append(_scaled(mark, level, inverted, growth))
    if not kept:
        raise NothingToDrawError("The baseline is zero or missing everywhere. Choose another.")
    named_places = listed(f"“{place}”" for place in lacking)
    return kept, [
        f"Not drawn, because the baseline is missing or a value is zero: {named_places}."
    ] if lacking else []


def _of_partners(mark: Mark, partners: Mapping[int, Sequence[StudyRun]]) -> float | None:
    if not (mark.measure and all(run.pk in partners for run in mark.runs)):
        return None
    runs = {other.pk: other for run in mark.runs for other in partners[run.pk]}
    return Gauge(mark.measure, mark.scale.unit, mark.scale.lower_is_better).mean([*runs.values()])


def _scaled(mark: Mark, reference: float, inverted: bool, growth: float) -> Mark:
    def shown(value: float) -> float:
        return (reference / value if inverted else value / reference) / growth

    pool = mark.intervals
    if pool is not None:
        pool = (reference / pool[pool > 0] if inverted else pool / reference) / growth
    return replace(mark, value=shown(mark.absolute), values=list(map(shown, mark.values)), intervals=pool)


def base_title(base: Mapping[str, str]) -> str:
    return ", ".join(
        value if named(key, value) == value else f"{dimension_title(key)} = {value}"
        for key, value in base.items()
    )


def geometric_means(
    marks: Sequence[Mark], by: str, over: Sequence[str], are_ratios: bool
) -> dict[str, tuple[float, int]]:
    """Returns, for each value of `by`, the mean and the number of results that it covers.

    Values are averaged over the results that all have. Ratios to one of them are averaged wherever there is
    one, as in a verdict, so that a third side cannot move them.
    """
    sides = {
        name: {(mark.scale, mark.setup, *(mark.at[key] for key in over)): mark.value for mark in members}
        for name, members in grouped(marks, lambda mark: mark.at[by] if by else "").items()
    }
    common = set.intersection(*map(set, sides.values()))
    covered = {
        name: [value for place, value in side.items() if (value if are_ratios else place in common)]
        for name, side in sides.items()
    }
    return {name: (_mean(values), len(values)) for name, values in covered.items() if values}


def _mean(values: Sequence[float]) -> float:
    return geometric_mean(values) if min(values) > 0 else 0.0


def heats(values: Sequence[float], lower_is_better: bool, is_relative: bool) -> list[float]:
    """Returns each value's shade in a heat map: from 0 to 1, or from -1 to 1 for ratios. Higher is better."""
    sign = -1 if lower_is_better else 1
    if is_relative:
        logs = np.log(np.maximum(values, 1e-3))
        # A few percent stay pale, even where nothing differs more.
        return list((sign * logs / max(np.abs(logs).max(), math.log(1.25))).tolist())
    low, high = min(values), max(values)
    # The scale spans a fifth of the top at least, so that noise does not look like a pattern.
    width = max(high - low, abs(high) / 5) or 1
    return [1 - (value - low if lower_is_better else high - value) / width for value in values]
