"""The small chart beside an experiment's conclusion. Lengths are in percent of its size."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from apps.analysis.arrays.downsample import kept_rows
from apps.analysis.verdicts.wording import signed
from apps.comparisons.grouping import grouped
from apps.comparisons.study.cells import sort_into_cells
from apps.comparisons.study.results import StudyRun
from apps.comparisons.study.steps import step_of
from apps.comparisons.study.study import Study
from apps.comparisons.study.values import Gauge
from apps.comparisons.verdicts.conclusion_model import Conclusion

MAX_BARS = 4
MAX_POINTS = 120
POINTS_FOR_A_LINE = 3


def thumbnail(study: Study, found: Conclusion) -> dict[str, Any]:
    """Returns the best variants as `bars`, or one variant's `line` over its history, loads or last run."""
    runs = [run for run in study.in_time if run.pk not in study.unusable]
    if study.variants[1:]:
        return {"bars": _bars(found)}
    if not runs or not found.measure or not (gauge := Gauge.of(found.measure, runs)):
        return {}
    fullest = max(sort_into_cells(runs).values(), key=len)
    in_steps = grouped(fullest, step_of)
    last = runs[-1]
    alike = sorted(
        (run for run in runs if run.workload == last.workload), key=lambda run: run.concurrency or 0
    )
    for along, groups in (
        ("history", in_steps),
        ("concurrency", grouped(alike, lambda run: run.concurrency)),
    ):
        values = [mean for own in groups.values() if (mean := gauge.mean(own)) is not None]
        if len(values) >= POINTS_FOR_A_LINE:
            return _line(values[-MAX_POINTS:], f"{found.title} over {along}")
    return _run_line(study, last)


def _bars(found: Conclusion) -> list[dict[str, Any]]:
    ranked = [one for one in found.ranking if one.ratio and not one.copy_of]
    best = [one.variant for one in ranked if one.variant != found.baseline][: MAX_BARS - 1]
    shown = [one for one in ranked if one.variant in (*best, found.baseline)]
    longest = max((one.ratio or 1 for one in shown), default=1)
    return [
        {
            "variant": one.variant,
            "length": round(100 * (one.ratio or 1) / longest, 1),
            "change": "baseline" if one.variant == found.baseline else signed(one.ratio or 1),
            "verdict": one.verdict,
        }
        for one in shown
    ]


def _run_line(study: Study, run: StudyRun) -> dict[str, Any]:
    series = study.throughputs([run]).get(run.pk) if run.intervals >= POINTS_FOR_A_LINE else None
    if not series:
        return {}
    values = series["throughput"][kept_rows(series["t_s"], series["throughput"], MAX_POINTS)]
    return _line(values[np.isfinite(values)].tolist(), "throughput over time")


def _line(values: Sequence[float], title: str) -> dict[str, Any]:
    top, last = max(values, default=0) or 1, max(len(values) - 1, 1)
    points = (f"{100 * at / last:.1f},{100 - 100 * value / top:.1f}" for at, value in enumerate(values))
    return {"line": " ".join(points), "title": title}
